/* Which bits of each object are uninitialised.

   Each byte of the arena has a twin at a fixed distance. The twins of a region whose objects begin
   uninitialised are inverted, so a new object's are right as the kernel gives them: all zero. */
#include "arena.h"

int m_blind;

static u8 inversion(ptr pointer) { return -!!(region_of(pointer) & FRESH); }

u128 m_mask(ptr pointer, u64 size) {
    if (!in_arena(pointer))
        return 0;
    u128 flip = -(u128)!!inversion(pointer);
    ptr twin = pointer + TWINS;
    switch (size) {
    case 1: return (u8)(M_AT(u8, twin) ^ flip);
    case 2: return (u16)(M_AT(u16, twin) ^ flip);
    case 4: return (u32)(M_AT(u32, twin) ^ flip);
    case 8: return (u64)(M_AT(u64, twin) ^ flip);
    default: return M_AT(u128, twin) ^ flip;
    }
}

void m_set_mask(ptr pointer, u64 size, u128 mask) {
    if (!in_arena(pointer))
        return;
    mask ^= -(u128)!!inversion(pointer);
    ptr twin = pointer + TWINS;
    switch (size) {
    case 1: M_AT(u8, twin) = mask; break;
    case 2: M_AT(u16, twin) = mask; break;
    case 4: M_AT(u32, twin) = mask; break;
    case 8: M_AT(u64, twin) = mask; break;
    default: M_AT(u128, twin) = mask;
    }
}

void m_initialise(ptr pointer, u64 size) {
    if (in_arena(pointer))
        memset(pointer + TWINS, inversion(pointer), size);
}

void m_read_masks(ptr masks, ptr source, u64 size) {
    u8 flip = inversion(source);
    for (u64 i = 0; i < size; i++)
        masks[i] = source[TWINS + i] ^ flip;
}

void m_copy_masks(ptr target, ptr source, u64 size) {
    if (!in_arena(source) || !in_arena(target))
        return m_initialise(target, size);
    ptr twin = memmove(target + TWINS, source + TWINS, size);
    if (inversion(source) != inversion(target))
        for (u64 i = 0; i < size; i++)
            twin[i] = ~twin[i];
}

u64 m_initialised(ptr pointer, u64 size) {
    if (m_blind || !in_arena(pointer))
        return size;
    u64 count = 0;
    for (u8 set = inversion(pointer); count < size && (u8)pointer[TWINS + count] == set;)
        count++;
    return count;
}
