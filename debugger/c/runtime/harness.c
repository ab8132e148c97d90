/* What verification harnesses and monitors call. */
#include "internal.h"

void m_lib___VERIFIER_assume(int holds) {
    if (!holds)
        _exit(0);
}

void m_lib___merger_guide(unsigned distance) {}
