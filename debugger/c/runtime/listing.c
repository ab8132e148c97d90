/* Lists the live objects with their bytes, for a region whose paths the engine is about to join. */
#include "internal.h"

static void begin(u32 site, u64 name, const void *address, u64 size) {
    m_begin(M_LISTED, site), m_put(name), m_put((u64)address), m_put(size);
}

static void list(struct m_object *object) {
    ptr bytes = (ptr)object + object->start;
    begin(object->site, object->name, bytes, object->size);
    if (object->size <= M_LARGEST_COPY)
        m_put_contents(bytes, object->size);
    m_commit();
}

void m_list_objects(void) {
    m_each_object(0, list), m_each_object(1, list);
    for (const struct m_function *function = m_functions; function->address; function++)
        begin(M_NO_SITE, function->name, function->address, 0), m_commit();
    begin(M_NO_SITE, M_STDIN, stdin, 0), m_commit();
    m_begin(M_LIST_END, 0), m_put(m_top->stack), m_put((u64)stdout), m_put((u64)stderr), m_commit();
}
