/* Checks for the wrappers of library calls. Reads come before writes, as in the summaries. */
#include "internal.h"

ptr m_readable(ptr pointer, u64 size) {
    return size ? m_read(pointer, size, M_CALL_SITE) : pointer;
}

ptr m_writable(ptr pointer, u64 size) {
    return size ? m_write(pointer, size, M_CALL_SITE) : pointer;
}

ptr m_examined(ptr pointer, u64 size) { return m_readable(pointer, size); }

ptr m_move(ptr target, ptr source, u64 size) {
    m_readable(source, size);
    return memmove(m_writable(target, size), source, size);
}

u64 m_room(ptr pointer) {
    struct m_place place = m_locate(pointer);
    if (!place.object)
        return -1;
    return place.offset < place.object->size ? place.object->size - place.offset : 0;
}
