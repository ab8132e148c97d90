/* What models are made of, beside one another. */
#pragma once
#include "libc.h"

/* Choices that add no path: `condition ? then : otherwise`, and `condition ? pointer : NULL`. */
long __merger_choose(int condition, long then, long otherwise);
void *__merger_keep(const void *pointer, int condition);
#define WHEN(condition, then, otherwise) __merger_choose(condition, (long)(then), (long)(otherwise))
#define ONLY_IF(condition, value) __merger_choose(condition, value, 0)
#define LESSER(a, b) ((size_t)WHEN((size_t)(a) < (size_t)(b), a, b))
#define SET_ERRNO(error) (errno = (int)__merger_choose(error, error, errno))
#define FAIL(error, result) (errno = (error), result)
/* Returns its argument, on a path of its own for each value. */
size_t __merger_each_value(size_t value);

/* Each direct call of a function of the library gets a copy of it. For a large function that is
   too costly, so it is called through this pointer. */
#define SHARE(function) static __typeof__(function) *const shared_##function = function

/* Each leaves the search incomplete. The first also ends the path. */
__attribute__((noreturn)) void __merger_beyond(const char *reason);
void __merger_gap(const char *reason);
void __VERIFIER_assume(int holds);

/* The bytes must exist. For the second they must also be initialised. */
void __merger_check_read(const void *bytes, size_t count);
void __merger_check_set(const void *bytes, size_t count);
void __merger_widen(wchar_t *target, const char *source, size_t count);

static inline char *copy_of(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(__real_malloc(size), text, size);
}

/* Input. A witness lists each under `source`. If it leaves one out, that is the usual one. */

long __merger_draw(const char *source, long least, long most);
#define HAPPENS(source) __merger_draw(source, 0, 1)
#define ANY_WORD(source) __merger_draw(source, -__LONG_MAX__ - 1, __LONG_MAX__)
#if MERGER_FAIL_ALLOCATIONS
#define FAILS(call) HAPPENS(call " fails")
#else
#define FAILS(call) 0
#endif
/* From `least` to `most`, or else `usual`. None is negative, and any may depend on input. */
size_t __merger_answer(const char *source, size_t least, size_t most, size_t usual);

typedef unsigned __int128 set;
#define BIT(number) ((set)1 << (number))
/* A number below 128 whose bit is set, or else `usual`. */
int __merger_one_of(const char *source, size_t low_bits, size_t high_bits, int usual);
#define ONE_OF(source, usual, others) \
    __merger_one_of(source, (size_t)(others), (size_t)((set)(others) >> 64), usual)

/* Whether `value` is the same on every run of this path. */
int __merger_is_fixed(const char *source, size_t value);
void __merger_input_bytes(void *to, size_t count, const char *source);
/* Stores the argument ('a'), variable ('v') or file ('f') called `name`, and zeros up to `most`.
   Returns its length, or -1 if there is none. A run must ask for a name only once. */
long __merger_named_input(char *to, size_t most, int kind, const char *name);

/* Descriptors and waiting */

enum { MOST_DESCRIPTORS = 64 };
enum { O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE, O_NONBLOCK = 04000 };
enum kind { UNUSED, STANDARD, SOCKET, REGULAR };

int __merger_new_descriptor(enum kind kind);
enum kind __merger_kind_of(int descriptor);
int __merger_is_open(int descriptor);
int __merger_is_socket(int descriptor);
/* For a descriptor above 2. The first is for an open one that is no socket. */
int __merger_may_wait(int descriptor);
int __merger_is_terminal(int descriptor);

struct moment { long seconds, part; };
enum { SECOND = 1000000000 };

/* So much time has surely gone by. */
void __merger_advance_clocks(size_t seconds, size_t nanoseconds);
/* Returns whether a signal's handler cut the sleep short, and leaves the rest in `time`. */
int __merger_sleep(struct moment *time);
/* For a call that waits without a time limit. SA_RESTART counts only if it `can_restart`. */
int __merger_is_interrupted(int can_restart);
void __merger_raise_sigpipe(void);
