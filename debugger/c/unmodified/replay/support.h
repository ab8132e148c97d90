/* Shared by the stand-ins, which are linked into the unmodified program to feed it a witness.

   A linker script sends the program's calls of NAME to `standin_NAME`. It would do the same to
   calls from here, so those go through REAL. `source_NAME` serves a NAME whose results are input. */
#define _GNU_SOURCE
#include "../../runtime/named.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
