/* Finds the blocks that nothing points to when the program exits, as LeakSanitizer does. */
#include "internal.h"

static struct m_object **pending;
static u64 pending_count;

static void scan(ptr start, ptr end) {
    for (ptr at = (ptr)((u64)(start + 7) & -8ul); at + 8 <= end; at += 8) {
        struct m_place place = m_locate(*(ptr *)at);
        if (place.on_heap && place.object->status == M_ALIVE && !place.object->reached)
            place.object->reached = 1, pending[pending_count++] = place.object;
    }
}

static void scan_object(struct m_object *object) {
    ptr bytes = (ptr)object + object->start;
    if (object->size > M_LARGEST_ACCESS)
        m_give_up(M_TOO_LARGE);
    scan(bytes, bytes + object->size);
}

static void report(struct m_object *object) {
    if (!object->reached && object->blamed != M_NO_SITE)
        m_warn("memory-leak", object->blamed, (ptr)object + object->start, 0, 0);
}

void m_find_leaks(void) {
    pending = pending ? pending : m_reserve(0, 1ul << 32), pending_count = 0;
    m_each_object(0, scan_object);
    if (!m_user_frame()->hidden) /* the variables of the functions that called exit */
        for (struct m_frame *frame = m_top; frame->caller; frame = frame->caller)
            scan((ptr)frame->roots, (ptr)(frame->roots + frame->root_count));
    while (pending_count)
        scan_object(pending[--pending_count]);
    m_each_object(1, report);
}
