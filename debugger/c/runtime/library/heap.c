/* Allocation, the calls that end a run, and what harnesses and monitors call. */
#include "wrappers.h"

ptr m_lib_malloc(u64 size) { return m_allocate(size, 1); }
ptr m_lib_alloca(u64 size) { return m_local(size, 16, M_CALL_SITE, 1); }
ptr m_lib___merger_argument_block(u64 size) { return m_lib_alloca(size); }
ptr m_lib___merger_argv_block(u64 size) { return m_lib_alloca(size); }

ptr m_lib_calloc(u64 count, u64 size) {
    u64 total;
    return m_allocate(__builtin_mul_overflow(count, size, &total) ? -1ul : total, 0);
}

void m_lib_free(ptr block) {
    if (block)
        m_check_freeable(block), m_locate(block).object ? m_release(block) : free(block);
}

ptr m_lib_realloc(ptr block, u64 size) {
    if (!block)
        return m_allocate(size, 1);
    m_check_freeable(block);
    struct m_object *old = m_locate(block).object;
    if (!old)
        return realloc(block, size);
    ptr moved = size ? m_allocate(size, 1) : NULL;
    if (moved)
        m_move(moved, block, size < old->size ? size : old->size);
    if (moved || !size)
        m_release(block);
    return moved;
}

void m_lib_exit(int status) {
    if (m_finds_leaks)
        m_find_leaks();
    m_native ? m_exit(status) : exit(status);
}

void m_lib__exit(int status) { m_exit(status); }
void m_lib__Exit(int status) { m_exit(status); }

void m_lib___assert_fail(void) { m_fault("assertion", M_CALL_SITE, NULL, 0, 0); }
void m_lib_abort(void) { m_fault("crash", M_CALL_SITE, NULL, 6, 0); }

long m_lib___merger_choose(int condition, long then, long otherwise) {
    return condition ? then : otherwise;
}

ptr m_lib___merger_keep(ptr pointer, int condition) { return condition ? pointer : NULL; }

void m_lib___VERIFIER_assume(int holds) {
    if (!holds)
        m_exit(0);
}

void m_lib___merger_guide(unsigned distance) {}
