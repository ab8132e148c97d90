/* Puts the arena back as it was when the globals had been made, for another native run. */
#include "internal.h"

enum { MOST_CLEARED = 256 << 10 }; /* the kernel drops more faster than it can be written */

static struct { u64 used; u32 alive; } marks[REGIONS];
static struct image { struct image *next; ptr bytes; u64 size; char first[]; } *images;

static ptr start_of(u64 region) { return (ptr)(ARENA + (region << REGION_BITS)); }

void m_mark_objects(void) {
    for (u64 number = 0; number < REGIONS; number++) {
        struct m_region *region = &m_regions[number];
        if ((marks[number].used = region->used))
            marks[number].alive = region->alive[region->used >> chunk_bits(number)];
        for (u64 at = 0; at < region->used; at += 1ul << slot_bits(number)) {
            struct m_object *object = (struct m_object *)(start_of(number) + at);
            if (object->read_only)
                continue;
            struct image *image = malloc(sizeof *image + object->size);
            *image = (struct image){images, (ptr)object + object->start, object->size};
            memcpy(image->first, image->bytes, image->size), images = image;
        }
    }
}

static void clear(ptr start, u64 size) {
    u64 kept = size <= MOST_CLEARED ? size : -(u64)start % getpagesize();
    memset(start, 0, kept);
    if (kept < size)
        madvise(start + kept, size - kept, MADV_DONTNEED);
}

u64 m_reset_objects(void) {
    u64 written = 0;
    for (struct image *image = images; image; image = image->next) {
        memcpy(image->bytes, image->first, image->size), memset(image->bytes + TWINS, 0, image->size);
        written += 2 * image->size + 64;
    }
    for (u64 number = 0; number < REGIONS; number++) {
        struct m_region *region = &m_regions[number];
        u64 first = marks[number].used, size = region->used - first, bits = chunk_bits(number);
        if (!size)
            continue;
        clear(start_of(number) + first, size), clear(start_of(number) + first + TWINS, size);
        for (u64 chunk = first >> bits; chunk <= region->used >> bits; chunk++)
            region->alive[chunk] = 0;
        region->alive[first >> bits] = marks[number].alive, region->used = first;
        written += 2 * (size < 4 * MOST_CLEARED ? size : 4 * MOST_CLEARED);
    }
    return written;
}
