/* The part of KLEE's interface that merger provides. An installed KLEE's header is found first. */
#ifndef MERGER_KLEE_H
#define MERGER_KLEE_H

#include <stddef.h>
#include <stdint.h>

void klee_make_symbolic(void *target, size_t size, const char *name);
int klee_int(const char *name);
int klee_range(int begin, int end, const char *name);
uintptr_t klee_choose(uintptr_t count);
void klee_assume(uintptr_t holds);

__attribute__((noreturn)) void klee_abort(void);
__attribute__((noreturn)) void klee_silent_exit(int status);
__attribute__((noreturn)) void klee_report_error(const char *file, int line, const char *message,
                                                 const char *suffix);
__attribute__((noreturn)) void __assert_fail(const char *, const char *, unsigned, const char *);
#define klee_assert(claim) \
    ((claim) ? (void)0 : __assert_fail(#claim, __FILE__, __LINE__, __func__))

unsigned klee_is_symbolic(uintptr_t value);
unsigned klee_is_replay(void);
int32_t klee_get_value_i32(int32_t value);
int64_t klee_get_value_i64(int64_t value);
long klee_get_valuel(long value);
long long klee_get_valuell(long long value);
float klee_get_valuef(float value);
double klee_get_valued(double value);

void klee_prefer_cex(void *object, uintptr_t preference);
void klee_posix_prefer_cex(void *object, uintptr_t preference);
void klee_warning(const char *message);
void klee_warning_once(const char *message);
void klee_print_expr(const char *message, ...);
void klee_print_range(const char *name, int value);
void klee_stack_trace(void);
void klee_set_forking(unsigned enabled);
void klee_open_merge(void);
void klee_close_merge(void);

#endif
