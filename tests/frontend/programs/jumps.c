#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include "show.h"

static jmp_buf top;
static struct handler { int depth; jmp_buf buffer; struct handler *outer; } *handlers;

static int fail(int code) { longjmp(top, code); }
static int descend(int depth) { char room[8] = {depth}; return depth ? descend(depth - 1) + *room : fail(7); }
static _Noreturn void throw(int code) { _longjmp(handlers->buffer, code); }

/* Each activation catches only what is meant for it. */
static int nested(int depth) {
    struct handler own = {depth, .outer = handlers};
    handlers = &own;
    int code = _setjmp(own.buffer);
    if (!code)
        return depth ? nested(depth - 1) : (throw(2), 0);
    handlers = own.outer;
    SHOW(10 * depth + code);
    if (depth < 2)
        throw(code + 1);
    return code;
}

static int compare(const void *a, const void *b) { return fail(*(const int *)a + *(const int *)b); }

static void back_and_forth(void) {
    static jmp_buf first, second;
    if (setjmp(first))
        longjmp(second, 5);
    switch (setjmp(second)) {
    case 0: longjmp(first, 1);
    case 5: TEXT("back");
    }
}

int main(void) {
    volatile int round = 0;
    int kept = 3, pair[] = {20, 22};
    {
        int inner[2] = {0}, code = setjmp(top);
        inner[1] = code;
        SHOW(inner[1]), SHOW(kept);
    }
    int (*indirect)(int) = descend;
    switch (round++) {
    case 0: { int sized[round + 1]; sized[0] = 0; kept = fail(*sized); }
    case 1: kept = indirect(3);
    case 2: qsort(pair, 2, sizeof *pair, compare);
    }
    SHOW(nested(3));
    back_and_forth();

    sigjmp_buf original, copy;
    if (!sigsetjmp(original, 1)) {
        memcpy(copy, original, sizeof copy);
        memset(original, 0, sizeof original);
        siglongjmp(copy, -1);
    }
    TEXT("copied");
}
