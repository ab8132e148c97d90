/* Where objects lie, and the common case of each check, which hot functions have inline. Each
   m_quick_NAME does what m_NAME does. It follows runtime.h, and includes nothing either.

   An object has a slot whose size is a power of two, in a region that holds slots of that size
   only, so an address names its object by two shifts. A region's number is its size class, plus
   HEAP for the heap, plus FRESH if its objects begin uninitialised.

   Each byte of the arena has a twin at a fixed distance, which says which of its bits are
   uninitialised. The twins of a FRESH region are inverted, so a new object's are right as the
   kernel gives them: all zero. */
enum { REGION_BITS = 38, SMALLEST_BITS = 6, CLASSES = 32, HEAP = 32, FRESH = 64, REGIONS = 128 };
#define ARENA 0x100000000000ul
/* At a round distance, a byte and its twin would evict each other from the processor's cache. */
#define TWINS (((u64)REGIONS << REGION_BITS) + (45ul << 21))
#define STRAY 0x4000000000000000ul
#define M_INLINE static inline __attribute__((always_inline))
#define M_LIKELY(condition) __builtin_expect(!!(condition), 1)

/* Starts each object's slot. All zero once a dead object's memory has been given back. */
struct m_object {
    u32 seal; /* comes first, so that an overrun of the slot before breaks it */
    u32 site;
    u64 name;
    union {
        struct m_object *next_local;
        u32 blamed; /* for a block, the user's call that made it */
    };
    u64 start : 16, status : 2, read_only : 1, reached : 1, is_const : 1, : 3, size : 40;
};

extern struct m_frame *m_top;

M_INLINE u64 region_of(ptr pointer) { return ((u64)pointer >> REGION_BITS) - (ARENA >> REGION_BITS); }
M_INLINE int in_arena(ptr pointer) { return region_of(pointer) < REGIONS; }
M_INLINE u64 slot_mask(ptr pointer) { return -1ul << SMALLEST_BITS << region_of(pointer) % CLASSES; }
M_INLINE struct m_object *slot_of(ptr pointer) { return (void *)((u64)pointer & slot_mask(pointer)); }

/* All ones in a FRESH region. Those are the arena's upper half, which begins at twice ARENA. */
M_INLINE s64 inversion(ptr pointer) { return (s64)((u64)pointer << __builtin_clzl(2 * ARENA)) >> 63; }

/* For addresses outside the arena, the answer is of no matter. */
M_INLINE int in_one_slot(ptr a, ptr b) { return !(((u64)a ^ (u64)b) & slot_mask(a)); }

M_INLINE int is_usable(ptr pointer, u64 size, int write) {
    if (!M_LIKELY(in_arena(pointer)))
        return 0;
    struct m_object *object = slot_of(pointer);
    u64 offset = pointer - (ptr)object - object->start;
    return M_LIKELY(object->status == M_ALIVE && !(write && object->read_only)) &&
           M_LIKELY(size <= object->size) && M_LIKELY(offset <= object->size - size);
}

/* The object that one access met last. No address is used twice, so only its death outdates this. */
struct m_recent { ptr first; u64 places; struct m_object *object; };

M_INLINE ptr m_access(struct m_recent *recent, ptr pointer, u64 size, u32 site, int write, int mortal) {
    if (M_LIKELY((u64)pointer - (u64)recent->first < recent->places))
        if (!mortal || M_LIKELY(recent->object->status == M_ALIVE))
            return pointer;
    if (is_usable(pointer, size, write)) {
        struct m_object *object = recent->object = slot_of(pointer);
        recent->first = (ptr)object + object->start, recent->places = object->size - size + 1;
    } else {
        (write ? m_write : m_read)(pointer, size, site);
    }
    return pointer;
}

M_INLINE ptr m_quick_offset(ptr pointer, u64 bytes) {
    ptr moved = (ptr)((u64)pointer + bytes);
    if (M_LIKELY((u64)pointer < STRAY))
        if (M_LIKELY(in_one_slot(pointer, moved)))
            return moved;
    return m_offset(pointer, bytes);
}

M_INLINE int m_quick_equal(ptr left, ptr right) {
    return M_LIKELY(!((u64)left & (u64)right & STRAY)) ? left == right : m_equal(left, right);
}

M_INLINE s64 m_quick_distance(ptr left, ptr right, u32 site) {
    int plain = M_LIKELY(in_one_slot(left, right)) && M_LIKELY(in_arena(left));
    return plain ? (s64)((u64)left - (u64)right) : m_distance(left, right, site);
}

M_INLINE u128 m_quick_mask(ptr pointer, u64 size) {
    if (!M_LIKELY(in_arena(pointer)))
        return 0;
    s64 flip = inversion(pointer);
    ptr twin = pointer + TWINS;
    switch (size) {
    case 1: return (u8)(M_AT(u8, twin) ^ flip);
    case 2: return (u16)(M_AT(u16, twin) ^ flip);
    case 4: return (u32)(M_AT(u32, twin) ^ flip);
    case 8: return M_AT(u64, twin) ^ flip;
    default: return M_AT(u128, twin) ^ (s128)flip;
    }
}

M_INLINE void m_quick_set_mask(ptr pointer, u64 size, u128 mask) {
    if (!M_LIKELY(in_arena(pointer)))
        return;
    s64 flip = inversion(pointer);
    ptr twin = pointer + TWINS;
    switch (size) {
    case 1: M_AT(u8, twin) = (u8)mask ^ flip; break;
    case 2: M_AT(u16, twin) = (u16)mask ^ flip; break;
    case 4: M_AT(u32, twin) = (u32)mask ^ flip; break;
    case 8: M_AT(u64, twin) = (u64)mask ^ flip; break;
    default: M_AT(u128, twin) = mask ^ (s128)flip;
    }
}

M_INLINE int m_quick_decide(u32 side, int taken) {
    if (!M_LIKELY(m_hits[side += !taken]++))
        m_cover(side);
    return taken;
}

M_INLINE void m_quick_enter(struct m_frame *frame, u64 *counts, u32 depth_of_loops, int hidden) {
    struct m_frame *caller = m_top;
    frame->caller = caller, frame->locals = 0, frame->counts = counts, frame->stack = caller->stack;
    frame->site = M_NO_SITE, frame->entries = 0, frame->nth = caller->entries++;
    frame->depth_of_loops = depth_of_loops;
    frame->keyed = frame->announced = 0, frame->hidden = hidden;
    m_top = frame;
}

M_INLINE void m_quick_leave(struct m_frame *frame) {
    if (M_LIKELY(!frame->locals))
        m_top = frame->caller;
    else
        m_leave(frame);
}

/* A local that no pointer outlives, in a function that is not recursive, has one object for the
   whole run. It is in no frame's list, and stays alive. */
M_INLINE ptr m_reuse(ptr *kept, u64 size, u32 alignment, u32 site, int fresh) {
    if (!M_LIKELY(*kept))
        *kept = m_lasting(size, alignment, site, fresh);
    ptr bytes = *kept;
    u64 pattern = fresh ? m_unwritten : 0;
    if (size > 64)
        return __builtin_memset(bytes + TWINS, 0, size), __builtin_memset(bytes, pattern, size);
    for (u64 at = 0; at < size; at += 8) /* a slot's size is a multiple of 8 */
        M_AT(u64, bytes + at) = pattern, M_AT(u64, bytes + TWINS + at) = 0;
    return bytes;
}
