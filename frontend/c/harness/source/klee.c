/* What KLEE's harnesses call. klee_int is a source of values, so it has a row instead. */
int klee_int(const char *name);

__attribute__((weak)) void klee_make_symbolic(void *target, size_t size, const char *name) {
    __merger_input_bytes(target, size, name ? name : "unnamed");
}

__attribute__((weak)) void klee_assume(unsigned long holds) { __VERIFIER_assume(holds != 0); }

__attribute__((weak)) int klee_range(int begin, int end, const char *name) {
    int value = klee_int(name);
    __VERIFIER_assume((begin <= value) & (value < end));
    return value;
}

__attribute__((weak)) unsigned long klee_choose(unsigned long count) {
    unsigned long value;
    __merger_input_bytes(&value, sizeof value, "klee_choose");
    __VERIFIER_assume(value < count);
    return value;
}

/* The header makes this a macro; the function serves a harness that does without the header. */
__attribute__((weak)) void klee_assert(int holds) {
    if (!holds)
        __assert_fail("klee_assert", "", 0, "");
}

__attribute__((weak)) void klee_report_error(const char *file, int line, const char *message,
                                             const char *suffix) {
    __assert_fail("klee_report_error", "", 0, "");
}

__attribute__((weak)) void klee_abort(void) { abort(); }
__attribute__((weak)) void klee_silent_exit(int status) { _exit(0); }

/* Every run is concrete, as in KLEE's own replay. */
__attribute__((weak)) unsigned klee_is_symbolic(unsigned long value) { return 0; }
__attribute__((weak)) unsigned klee_is_replay(void) { return 1; }
__attribute__((weak)) int klee_get_value_i32(int value) { return value; }
__attribute__((weak)) long klee_get_value_i64(long value) { return value; }
__attribute__((weak)) long klee_get_valuel(long value) { return value; }
__attribute__((weak)) long long klee_get_valuell(long long value) { return value; }
__attribute__((weak)) float klee_get_valuef(float value) { return value; }
__attribute__((weak)) double klee_get_valued(double value) { return value; }

/* These steer KLEE's search or its log, and mean nothing to the program. */
__attribute__((weak)) void klee_prefer_cex(void *object, unsigned long preference) {}
__attribute__((weak)) void klee_posix_prefer_cex(void *object, unsigned long preference) {}
__attribute__((weak)) void klee_warning(const char *message) {}
__attribute__((weak)) void klee_warning_once(const char *message) {}
__attribute__((weak)) void klee_print_expr(const char *message, ...) {}
__attribute__((weak)) void klee_print_range(const char *name, int value) {}
__attribute__((weak)) void klee_stack_trace(void) {}
__attribute__((weak)) void klee_set_forking(unsigned enabled) {}
__attribute__((weak)) void klee_open_merge(void) {}
__attribute__((weak)) void klee_close_merge(void) {}
