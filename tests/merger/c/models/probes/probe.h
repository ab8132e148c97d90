/* A probe tries for one outcome that a row in frontend/c/library/source states.
   test_outcomes.py runs it against glibc, with REAL defined, and against the models. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JOINED(a, b) a##b
#define NUMBERED(line) JOINED(probe_, line)

/* Returns whether the outcome came about. `function` is any of its row's. */
#define PROBE(function, outcome) static int NUMBERED(__LINE__)(void)

/* For an exact outcome: all that the probe prints must be the same on both sides. */
#define SHOW(value) printf("%s = %ld\n", #value, (long)(value))
/* The same for a call, with the errno that it leaves. */
#define SHOW_CALL(call) (errno = 0, SHOW(call), SHOW(errno))

#ifdef REAL
/* Makes the real world bring the outcome about. The search has to think of it unaided. */
#define STAGE(...) __VA_ARGS__
/* For an outcome that a test cannot bring about. `source` says where it is documented. */
#define UNSTAGED(source) exit(77)
/* For an outcome that this signal shows. */
#define EXPECT_SIGNAL(number) signal(number, came_about)
static void came_about(int number) { _exit(0); }
#else
#define STAGE(...)
#define UNSTAGED(source)
#endif
