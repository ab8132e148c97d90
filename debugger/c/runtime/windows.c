/* The bounds of member arrays: the check, and the windows of the pointers that lie in memory.
   ir.Window says what a window is, and merger/c/memory/windows.py has the same rules on terms. */
#include "internal.h"

/* For the eight bytes at `slot`. It counts only while they still hold `pointer`. */
static struct entry { ptr slot, pointer; u64 window; } *entries;
static u64 capacity, count;

u64 m_window(ptr pointer, u64 size) { return m_locate(pointer).offset << M_WINDOW_BITS | size; }

void m_within(ptr pointer, u64 window, u64 size, u32 site, int write) {
    struct m_place place = m_locate(pointer);
    u64 length = window % (1ul << M_WINDOW_BITS), at = place.offset - ((s64)window >> M_WINDOW_BITS);
    if (place.object && size && (size > length || at > length - size))
        m_fault(write ? "out-of-bounds-write" : "out-of-bounds-read", site, pointer, size, window);
}

/* The entry for an address, or the empty one where it would go. */
static struct entry *find(ptr place) {
    ptr slot = (ptr)((u64)place & -8ul);
    u64 index = (u64)slot * 0x9e3779b97f4a7c15 >> 32;
    while (entries[index % capacity].slot && entries[index % capacity].slot != slot)
        index++;
    return &entries[index % capacity];
}

static int is_live(struct entry *entry) { return entry->window && is_usable(entry->slot, 1, 0); }

static void rebuild(void) {
    struct entry *old = entries;
    u64 old_capacity = capacity;
    count = 0;
    for (u64 i = 0; i < old_capacity; i++)
        count += is_live(&old[i]);
    capacity = 1024 + 4 * count, entries = m_reserve(0, capacity * sizeof *entries);
    for (u64 i = 0; i < old_capacity; i++)
        if (is_live(&old[i]))
            *find(old[i].slot) = old[i];
    if (old)
        munmap(old, old_capacity * sizeof *old);
}

void m_remember(ptr place, ptr pointer, u64 window) {
    if (2 * count >= capacity)
        rebuild();
    struct entry *entry = find(place);
    if (window || entry->slot)
        count += !entry->slot, *entry = (struct entry){(ptr)((u64)place & -8ul), pointer, window};
}

void m_reset_windows(void) {
    if (count)
        memset(entries, 0, capacity * sizeof *entries), count = 0;
}

u64 m_recall(ptr place, ptr pointer) {
    return capacity && m_equal(find(place)->pointer, pointer) ? find(place)->window : 0;
}

void m_copy_windows(ptr target, ptr source, u64 size) {
    if (!count || ((u64)target | (u64)source) % 8)
        return;
    for (u64 done = 0, slots = size / 8; done < slots; done++) {
        u64 at = 8 * (target < source ? done : slots - 1 - done);
        struct entry copied = *find(source + at);
        m_remember(target + at, copied.pointer, copied.window);
    }
}
