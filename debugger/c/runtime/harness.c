/* What verification harnesses and monitors call. */
#include "internal.h"

void m_lib___VERIFIER_assume(int holds) {
    if (!holds)
        _exit(0);
}

ptr m_lib___merger_fuzz_data(ptr text, u64 size) {
    ptr data = m_move(m_local(size, 16, M_CALL_SITE, 1), text, size);
    m_locate(data).object->read_only = 1;
    return data;
}

void m_lib___merger_guide(unsigned distance) {}
