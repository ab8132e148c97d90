/* Shared by the stand-ins, which are linked into the unmodified program to feed it a witness.

   A linker script sends the program's calls of NAME to `standin_NAME`. It would do the same to
   calls from here, so those go through REAL. `source_NAME` serves a NAME whose results are input.
   They have no code in common with the models, so that a model's mistake is not confirmed by itself. */
#define _GNU_SOURCE
#include "../../runtime/file_names.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

/* The function that a sanitizer or else the C library has, even if the program has its own. */
void *__real_dlsym(void *handle, const char *name);
#define REAL(name)                                               \
    ({                                                           \
        static __typeof__(name) *found;                          \
        found ? found : (found = __real_dlsym(RTLD_NEXT, #name)); \
    })

extern const struct named *merger_named;
extern char merger_scratch[PATH_MAX];

unsigned long merger_value(void);
/* The next value if the witness lists it under `source`, which is then used up. Or else `usual`. */
long merger_answer(const char *source, long usual);
int merger_is_next(const char *source);
/* Whether the last value or answer came from the witness. */
extern int merger_was_given;
/* The next value is a count, which may be -1, and so many bytes follow it. */
const void *merger_bytes(long *count);
/* Ends a run whose witness has an answer that the real call could not give. It confirms nothing. */
__attribute__((noreturn)) void merger_refuse(const char *what);
void merger_say(const char *text);
void merger_set_breakpoints(unsigned char *const *addresses, size_t count);

void __merger_input_bytes(void *to, size_t count, const char *name);
long __merger_draw(const char *source, long least, long most);
__attribute__((noreturn)) void merger_blocked(void);

#define FAIL_WITH(error, result) (errno = (error), result)
#define FAIL(error) FAIL_WITH(error, -1)
#define SECOND 1000000000l

/* The answer, which must lie in this range. */
long merger_between(const char *source, long least, long most, long usual);
#define HAPPENS(source) merger_between(source, 0, 1, 0)
#define RUNS_OUT(call) (MERGER_FAIL_ALLOCATIONS && HAPPENS(call " fails") && (errno = ENOMEM))
/* The answer, which must be one of the numbers. The first is the usual one. Later zeros are void. */
int merger_one_of(const char *source, const int *numbers, size_t count);
#define ONE_OF(source, ...) \
    merger_one_of(source, (int[]){__VA_ARGS__}, sizeof(int[]){__VA_ARGS__} / sizeof(int))

/* Reads the bytes, since the kernel would only give EFAULT. */
void merger_touch(const void *bytes, size_t count);
/* Lets valgrind see that the bytes are handed over. */
void merger_hand_over(const void *bytes, size_t count);

void merger_pass_time(struct timespec time);
/* Returns whether a handler cut it short, and leaves the rest in `time`. */
int merger_sleep(struct timespec *time);
int merger_is_interrupted(int can_restart);

/* Whether the witness makes an opened file a pipe or a device, and whether a terminal. */
int merger_may_wait(int descriptor);
int merger_is_terminal(int descriptor);
int __merger_is_socket(int descriptor);
int __merger_new_socket(void);

/* A variadic stand-in, whose last named parameter is `format`. `call` takes the others as `rest`. */
#define VARIADIC(name, call, ...)          \
    int standin_##name(__VA_ARGS__, ...) { \
        va_list rest;                      \
        va_start(rest, format);            \
        int result = call;                 \
        va_end(rest);                      \
        return result;                     \
    }
