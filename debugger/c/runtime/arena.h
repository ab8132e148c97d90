/* Where objects lie.

   An object has a slot whose size is a power of two, in a region that holds slots of that size
   only, so an address names its object by two shifts. A region's number is its size class, plus
   HEAP for the heap, plus FRESH if its objects begin uninitialised. */
#include "internal.h"

enum { REGION_BITS = 38, CHUNK_BITS = 20, SMALLEST_BITS = 6 };
enum { CLASSES = 32, HEAP = 32, FRESH = 64, REGIONS = 128 };
#define ARENA 0x100000000000ul
#define TWINS ((u64)REGIONS << REGION_BITS)

/* `alive` counts the objects in each chunk. */
extern struct m_region { u64 used; u32 *alive; } m_regions[REGIONS];

static inline u64 region_of(ptr pointer) { return ((u64)pointer - ARENA) >> REGION_BITS; }
static inline int in_arena(ptr pointer) { return region_of(pointer) < REGIONS; }
static inline int slot_bits(u64 region) { return region % CLASSES + SMALLEST_BITS; }

static inline int chunk_bits(u64 region) {
    return slot_bits(region) + 6 > CHUNK_BITS ? slot_bits(region) + 6 : CHUNK_BITS;
}

void *m_reserve(u64 address, u64 size);
