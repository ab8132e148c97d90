/* Checks for the wrappers of library calls. Reads come before writes, as in the summaries. */
#include "wrappers.h"

u32 m_formatted;

static ptr within_limit(ptr pointer, u64 size) {
    if (size > M_LARGEST_ACCESS)
        m_give_up(M_TOO_LARGE);
    return pointer;
}

ptr m_readable(ptr pointer, u64 size) { return size ? m_read(pointer, size, M_CALL_SITE) : pointer; }

/* An uninitialised byte inside the object comes before an overrun. */
ptr m_examined(ptr pointer, u64 size) {
    if (size <= M_LARGEST_ACCESS && is_usable(pointer, size, 0) && m_initialised(pointer, size) == size)
        return pointer;
    u64 room = m_room(m_readable(pointer, size > 0)), inside = size < room ? size : room;
    u64 set = m_initialised(within_limit(pointer, room == -1ul ? 0 : inside), inside);
    if (set < inside)
        m_fault("uninitialized-read", M_CALL_SITE, pointer + set, 0, 0);
    return m_readable(pointer, size);
}

ptr m_writable(ptr pointer, u64 size) {
    if (size)
        m_initialise(within_limit(m_write(pointer, size, M_CALL_SITE), size), size);
    return pointer;
}

ptr m_move(ptr target, ptr source, u64 size) {
    if (size) {
        m_readable(source, size), within_limit(m_write(target, size, M_CALL_SITE), size);
        m_copy_masks(target, source, size), m_copy_windows(target, source, size);
        memmove(target, source, size);
    }
    return target;
}

u64 m_room(ptr pointer) {
    struct m_place place = m_locate(pointer);
    if (!place.object)
        return -1;
    return place.offset < place.object->size ? place.object->size - place.offset : 0;
}
