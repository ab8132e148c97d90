/* What verification harnesses call. */
#include "internal.h"

void m_lib___VERIFIER_assume(int holds) {
    if (!holds)
        _exit(0);
}
