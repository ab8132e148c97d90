/* What SV-COMP's tasks call. A task's own definition wins over a weak one. */
void reach_error(void) { __assert_fail("reach_error", "", 0, ""); }
void __VERIFIER_error(void) { __assert_fail("__VERIFIER_error", "", 0, ""); }

/* Tasks use it to drop the runs that break an assumption. The sanitizers keep the real one. */
__attribute__((weak, visibility("hidden"))) void abort(void) {
    __VERIFIER_assume(0);
    _exit(0);
}

__attribute__((weak)) void __VERIFIER_assert(int holds) {
    if (!holds)
        __assert_fail("__VERIFIER_assert", "", 0, "");
}

__attribute__((weak)) void assume_abort_if_not(int holds) { __VERIFIER_assume(holds); }
__attribute__((weak)) void __VERIFIER_atomic_begin(void) {}
__attribute__((weak)) void __VERIFIER_atomic_end(void) {}
