/* Which bits of each object are uninitialised. quick.h says where that is kept. */
#include "internal.h"

M_STATE int m_blind, m_doubts;

u128 m_mask(ptr pointer, u64 size) { return m_quick_mask(pointer, size); }
void m_set_mask(ptr pointer, u64 size, u128 mask) { m_quick_set_mask(pointer, size, mask); }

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
    if ((m_blind && m_doubts) || !in_arena(pointer))
        return size;
    u64 count = 0;
    for (u8 set = inversion(pointer); count < size && (u8)pointer[TWINS + count] == set;)
        count++;
    return count;
}
