#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include "show.h"

#define LARGER(a, b) ({ __auto_type x = (a); __typeof__(b) y = (b); x > y ? x : y; })

typedef int name;
struct triple { long a, b, c; };

static int classify(long value) {
    int result = 0;
    switch (value) {
        int skipped[2];
    case -1: result++; __attribute__((fallthrough));
    default: result += 10; break;
    case 1 ... 3: skipped[1] = 20; return skipped[1];
    case 1L << 40: { char inner[1] = {30}; result = *inner; break; }
    case 5: switch (result) case 0: result = 40;
    case 6: ;
    }
    return result;
}

static int unrolled(int count) {
    int steps = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { steps++;
    case 2: steps++;
    case 1: steps++; } while (--rounds);
    }
    return steps;
}

static void jumps(void) {
    int sum = 0;
    for (int i = 0, j = 9; i < j; i++, j--) {
        int cell[1] = {i};
        if (i == 1) continue;
        while (1) { int deep[1] = {j}; sum += *deep; break; }
        if (*cell == 3) goto name;
    }
name:
    goto middle;
    while (sum < 100) {
        int kept[1];
    middle:
        *kept = sum;
        sum += *kept;
    }
    do { if (sum++ & 1) continue; sum += 2; } while (sum < 110);
    { int *earlier = 0; back: if (earlier) SHOW(*earlier); int later = 5; if (!earlier) { earlier = &later; goto back; } }
    SHOW(sum); SHOW(({ __label__ out; int n = 1; goto out; n = 2; out: n; }));
    for (;;) SHOW(({ if (sum++ > 112) break; sum; }));
    switch (2) { case 1: SHOW(1); case 2: SHOW(2); default: SHOW(3); }
    { name name = 4; SHOW(name); } { enum { name = 6 }; SHOW(name); }
    SHOW(sum ?: 1); SHOW(sum - sum ?: 2); SHOW(LARGER(2, 3.5) * 2); SHOW(({ sum++; sum; }) - ({ sum = 2; }));
    assert(sum == 2 && "two");
}

old_style(letter, ratio, count) char letter; float ratio; { return letter + ratio * count; }
static counter() { static calls = 10; return calls++; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int (*pick(int which))(int) { return which ? factorial : abs; }
static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }
static int through_memory(volatile int a, short b) { short *p = &b; return a + ++*p; }
int renamed(int) __asm__("abs");

static void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

static long next(va_list *arguments) { return va_arg(*arguments, struct triple).c; }

static long mixed(int first, ...) {
    va_list arguments, again;
    va_start(arguments, first);
    va_copy(again, arguments);
    long sum = first + va_arg(arguments, int);
    sum += va_arg(arguments, long double);
    sum += next(&arguments);
    sum += va_arg(arguments, double);
    return sum + va_arg(again, int);
}

static void functions(void) {
    SHOW(old_style(300, 1.5, 4)); SHOW(counter()); SHOW(counter()); SHOW(defined_later(2));
    SHOW(pick(1)(5)); SHOW((**pick(0))(-5)); SHOW(pick(0) == abs); SHOW(through_memory(1, 2));
    SHOW(renamed(-4)); TEXT(__PRETTY_FUNCTION__);
    int values[] = {2, 9, 4};
    qsort(values, 3, sizeof *values, descending);
    BYTES(values);
    static unsigned long (*measure)(const char *) = strlen;
    SHOW(measure("abc"));
    void (*speak)(const char *, ...) = say;
    say("nothing\n");
    speak("%d %s %.1f %Lg %c\n", 1, "two", 3.0f, 4.0L, '5');
    SHOW(mixed(1, (char)2, 30.0L, (struct triple){.c = 400}, 5000.f));
}

int defined_later(int n) { return n + 1; }

int main(int argc, char **argv) {
    for (long value = -2; value < 7; value++) SHOW(classify(value));
    SHOW(classify(1L << 40)); SHOW(unrolled(7)); SHOW(argc); SHOW(!argv[1]);
    jumps();
    functions();
    exit(7);
}
