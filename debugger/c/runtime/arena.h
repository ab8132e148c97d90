/* The regions of the arena, which quick.h describes. Memory is given back a chunk at a time. */
#include "internal.h"

enum { CHUNK_BITS = 21 }; /* a huge page */

/* `alive` counts the objects in each chunk. */
extern struct m_region { u64 used, mapped; u32 *alive; } m_regions[REGIONS];

static inline int slot_bits(u64 region) { return region % CLASSES + SMALLEST_BITS; }

static inline int chunk_bits(u64 region) {
    return slot_bits(region) + 6 > CHUNK_BITS ? slot_bits(region) + 6 : CHUNK_BITS;
}

void *m_reserve(u64 address, u64 size);
