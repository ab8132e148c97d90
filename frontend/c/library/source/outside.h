/* The answers of the outside world. A witness may leave one out, and then it is the usual one. */
#include "system.h"

typedef unsigned __int128 set;
#define BIT(number) ((set)1 << (number))

/* From `least` to `most`, or else `usual`. None is negative, and any may depend on input. */
size_t __merger_answer(const char *source, size_t least, size_t most, size_t usual);
/* A number below 128 whose bit is set, or else `usual`. */
int __merger_one_of(const char *source, size_t low_bits, size_t high_bits, int usual);
#define ONE_OF(source, usual, others) \
    __merger_one_of(source, (size_t)(others), (size_t)((set)(others) >> 64), usual)
#define HAPPENS(source) __merger_draw(source, 0, 1)

/* Leaves the search incomplete, and the path goes on. */
void __merger_gap(const char *reason);
void __VERIFIER_assume(int holds);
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

#define WHEN(condition, then, otherwise) __merger_choose(condition, (long)(then), (long)(otherwise))
