/* Every object of the program, and the checks on pointers.

   Addresses are never used twice, so a dangling pointer stays one. A pointer that strays from its
   slot becomes a ticket for a table entry, which keeps its object; every other pointer is a real
   address that libc can use. */
#include "internal.h"

enum { KEPT_CHUNKS = 8, PAGE_BITS = 12 };
#define SEAL 0xa5c1e7f3u
#define MOST_STRAYS (is_rationed ? 1ul << 20 : 1ul << 26)

struct m_region m_regions[REGIONS];
static struct m_place *strays;
M_STATE static u64 stray_count;
static int is_rationed; /* as under `ulimit -v`: the arena is then mapped as it fills */

static int is_stray(ptr pointer) { return (u64)pointer - STRAY < stray_count; }
static int class_of(ptr pointer) { return slot_bits(region_of(pointer)); }

static void *map(u64 address, u64 size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    return mmap((void *)address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

void *m_reserve(u64 address, u64 size) {
    void *memory = map(address, size);
    if (memory == MAP_FAILED)
        m_give_up(M_NO_ADDRESS_SPACE);
    return memory;
}

/* `kind` is a sum of HEAP and FRESH. Without a `name`, it gets one that holds for this run only. */
static struct m_object *create(u64 size, u64 alignment, int kind, u64 name, u32 site) {
    if (size > M_LARGEST_OBJECT || alignment > 4096)
        m_give_up(M_TOO_LARGE);
    u64 start = alignment > sizeof(struct m_object) ? alignment : sizeof(struct m_object);
    int class = 64 - __builtin_clzl(start + size); /* leaves room for one past the end */
    u64 number = class - SMALLEST_BITS + kind, base = ARENA + (number << REGION_BITS);
    struct m_region *region = &m_regions[number];
    if (!region->alive) {
        static u32 (*counts)[1 << (REGION_BITS - CHUNK_BITS)];
        if (!counts) {
            is_rationed = map(ARENA, 2 * TWINS) == MAP_FAILED;
            counts = m_reserve(0, REGIONS * sizeof *counts);
        }
        region->alive = counts[number];
    }
    if (region->used >> REGION_BITS)
        m_give_up(M_TOO_LARGE);
    if (is_rationed && region->used == region->mapped) {
        u64 more = 1ul << (class > CHUNK_BITS ? class : CHUNK_BITS);
        m_reserve(base + region->used, more), m_reserve(base + region->used + TWINS, more);
        region->mapped += more;
    }
    struct m_object *object = (struct m_object *)(base + region->used);
    if (region->used == 1ul << CHUNK_BITS && class <= PAGE_BITS) { /* so many will come */
        u64 rest = (1ul << REGION_BITS) - region->used;
        madvise(object, rest, MADV_HUGEPAGE), madvise((ptr)object + TWINS, rest, MADV_HUGEPAGE);
    }
    region->alive[region->used >> chunk_bits(number)]++;
    region->used += 1ul << class;
    name = name ? name : (u64)object | 1ul << 63;
    *object = (struct m_object){SEAL, site, name, .size = size, .start = start, .status = M_ALIVE};
    return object;
}

static u64 name_at(u32 site) { return m_unseen[site] || m_native ? 0 : m_key(site) | 1ul << 63; }

ptr m_global(const struct m_global *global) {
    struct m_object *object = create(global->size, global->alignment, 0, global->name, M_NO_SITE);
    object->read_only = global->read_only;
    return memcpy((ptr)object + object->start, global->data, global->length);
}

static ptr unwritten(struct m_object *object) {
    ptr bytes = (ptr)object + object->start;
    int marked = m_unwritten && region_of(bytes) & FRESH && object->size <= M_LARGEST_COPY;
    return marked ? memset(bytes, (u8)m_unwritten, object->size) : bytes;
}

ptr m_local(u64 size, u32 alignment, u32 site, int fresh) {
    if (size > M_LARGEST_ACCESS)
        m_give_up(M_TOO_LARGE);
    struct m_object *object = create(size, alignment, fresh * FRESH, name_at(site), site);
    object->next_local = m_top->locals, m_top->locals = object;
    return unwritten(object);
}

void m_make_const(ptr local) { slot_of(local)->read_only = slot_of(local)->is_const = 1; }

ptr m_lasting(u64 size, u32 alignment, u32 site, int fresh) {
    return unwritten(create(size, alignment, fresh * FRESH, 0, site));
}

ptr m_allocate(u64 size, int fresh) {
    if (size > M_LARGEST_OBJECT)
        return NULL;
    u32 site = M_CALL_SITE;
    struct m_object *object = create(size, 16, HEAP + fresh * FRESH, name_at(site), site);
    struct m_frame *user = m_user_frame();
    object->blamed = user->hidden ? M_NO_SITE : user->site >> 1;
    return unwritten(object);
}

static void give_back(ptr start, u64 size) {
    madvise(start, size, MADV_DONTNEED), madvise(start + TWINS, size, MADV_DONTNEED);
}

/* Gives a dead chunk's memory back a while later, so that a recent death can still be explained. */
static void forget(ptr chunk, u64 size) {
    M_STATE static struct { ptr chunk; u64 size; } kept[KEPT_CHUNKS];
    M_STATE static u64 count;
    u64 oldest = count++ % KEPT_CHUNKS;
    if (kept[oldest].chunk)
        give_back(kept[oldest].chunk, kept[oldest].size);
    kept[oldest].chunk = chunk, kept[oldest].size = size;
}

void m_release(ptr pointer) {
    struct m_object *object = m_locate(pointer).object;
    if (!object || object->status != M_ALIVE)
        return;
    object->status = M_DEAD;
    int class = class_of(pointer), bits = chunk_bits(region_of(pointer));
    struct m_region *region = &m_regions[region_of(pointer)];
    if (!(region_of(pointer) & HEAP)) {
        struct m_object **link = &m_top->locals;
        while (*link != object)
            link = &(*link)->next_local;
        *link = object->next_local;
    }
    if (class > 17)
        give_back((ptr)object + 65536, (1ul << class) - 65536);
    u64 chunk = ((u64)object & ((1ul << REGION_BITS) - 1)) >> bits;
    if (--region->alive[chunk] == 0 && region->used >> bits > chunk)
        forget((ptr)((u64)object >> bits << bits), 1ul << bits);
}

inline __attribute__((always_inline)) struct m_place m_locate(ptr pointer) {
    if (is_stray(pointer))
        return strays[(u64)pointer - STRAY];
    u64 number = region_of(pointer), within = (u64)pointer & ((1ul << REGION_BITS) - 1);
    if (!in_arena(pointer) || within >= m_regions[number].used)
        return (struct m_place){NULL, (u64)pointer, 0};
    struct m_object *object = slot_of(pointer);
    if (object->seal != SEAL && m_regions[number].alive[within >> chunk_bits(number)])
        m_give_up(M_OVERWRITTEN);
    return (struct m_place){object, pointer - (ptr)object - object->start, !!(number & HEAP)};
}

void m_each_object(int on_heap, void (*visit)(struct m_object *)) {
    for (u64 number = 0; number < REGIONS; number++) {
        struct m_region *region = &m_regions[number];
        if (!!(number & HEAP) != on_heap)
            continue;
        for (u64 at = 0; at < region->used; at += 1ul << slot_bits(number)) {
            struct m_object *object = (struct m_object *)(ARENA + (number << REGION_BITS) + at);
            if (region->alive[at >> chunk_bits(number)] && object->status == M_ALIVE)
                visit(object);
        }
    }
}

ptr m_offset(ptr pointer, u64 bytes) {
    ptr moved = (ptr)((u64)pointer + bytes);
    if (in_arena(pointer) && in_one_slot(pointer, moved))
        return moved;
    struct m_place place = m_locate(pointer);
    if (!place.object)
        return moved;
    place.offset += bytes;
    ptr slot = (ptr)place.object;
    if ((place.object->start + place.offset) >> class_of(slot) == 0)
        return slot + place.object->start + place.offset;
    if (!strays)
        strays = m_reserve(0, MOST_STRAYS * sizeof *strays);
    if (stray_count == MOST_STRAYS)
        m_give_up(M_TOO_LARGE);
    strays[stray_count] = place;
    return (ptr)(STRAY + stray_count++);
}

int m_equal(ptr left, ptr right) {
    if (!is_stray(left) || !is_stray(right))
        return left == right;
    struct m_place a = m_locate(left), b = m_locate(right);
    return a.object == b.object && a.offset == b.offset;
}

s64 m_distance(ptr left, ptr right, u32 site) {
    struct m_place a = m_locate(left), b = m_locate(right);
    if (a.object == b.object)
        return a.offset - b.offset;
    m_note(M_UNRELATED_POINTERS, site);
    return (u64)left - (u64)right;
}

static __attribute__((noinline)) ptr check(ptr pointer, u64 size, u32 site, int write) {
    struct m_place place = m_locate(pointer);
    struct m_object *object = place.object;
    if (!object) {
        if (place.offset < M_NULL_PAGE)
            m_fault("null-dereference", site, pointer, size, write);
        m_top->site = 2 * site; /* for the signal that may follow */
        m_note(M_FOREIGN_MEMORY, site);
    } else if (object->status != M_ALIVE) {
        m_fault(place.on_heap ? "use-after-free" : "use-after-scope", site, pointer, size, write);
    } else if (size > object->size || place.offset > object->size - size) {
        m_fault(write ? "out-of-bounds-write" : "out-of-bounds-read", site, pointer, size, 0);
    } else if (write && object->read_only) {
        m_fault(object->is_const ? "const-write" : "crash", site, pointer, 0, 0);
    }
    return pointer;
}

M_INLINE ptr checked(ptr pointer, u64 size, u32 site, int write) {
    int fine = is_usable(pointer, size, write) && slot_of(pointer)->seal == SEAL;
    return fine ? pointer : check(pointer, size, site, write);
}

ptr m_read(ptr pointer, u64 size, u32 site) { return checked(pointer, size, site, 0); }
ptr m_write(ptr pointer, u64 size, u32 site) { return checked(pointer, size, site, 1); }

void m_check_freeable(ptr pointer) {
    struct m_place place = m_locate(pointer);
    if (!place.object && place.offset >= M_NULL_PAGE)
        return m_note(M_FOREIGN_MEMORY, M_CALL_SITE); /* perhaps from strdup, run for real */
    if (!place.on_heap || (place.offset && place.object->status))
        m_fault("invalid-free", M_CALL_SITE, pointer, 0, 0);
    if (place.object->status != M_ALIVE)
        m_fault("double-free", M_CALL_SITE, pointer, 0, 0);
}

static u64 function_named(ptr pointer) {
    const struct m_function *function = m_functions;
    while (function->address && function->address != pointer)
        function++;
    return function->name;
}

ptr m_callee(ptr pointer, u32 site) {
    if ((u64)pointer < M_NULL_PAGE)
        m_fault("null-dereference", site, pointer, 0, 0);
    if (!function_named(pointer))
        m_note(M_FOREIGN_CALL, site);
    return pointer;
}

void m_put_pointer(ptr pointer) {
    struct m_place place = m_locate(pointer);
    struct m_object *object = place.object;
    if (object) {
        m_put(object->name), m_put(place.offset), m_put(object->size);
        m_put((u64)object->site << 8 | object->status);
        return;
    }
    u64 name = !pointer ? 0 : pointer == (ptr)stdin ? M_STDIN : function_named(pointer);
    m_put(name), m_put(name ? 0 : place.offset), m_put(0), m_put(M_NO_OBJECT);
}
