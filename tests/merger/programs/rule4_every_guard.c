// Each bug lies behind a different kind of refutation on the first paths.
#include "sources.h"

static void concrete_decision(void) {
    int open = toss() ? 1 : 0;
    FORK();
    if (open)
        assert(0); // bug
}

static void infeasible_branch(void) {
    unsigned limit = toss() ? 20 : 10;
    FORK();
    unsigned size = number();
    if (size > 15 && size < limit)
        assert(0); // bug
}

static void refuted_bug(void) {
    char row[8];
    unsigned mask = toss() ? 15 : 7;
    FORK();
    row[number() & mask] = 0; // bug
}

static void other_object(void) {
    char wide[8], narrow[2], *text = toss() ? narrow : wide;
    FORK();
    text[2] = 0; // bug
}

static void past_a_certain_bug(void) {
    int divisor = toss() ? 5 : 0;
    FORK();
    int share = 10 / divisor; // bug
    assert(share != 2); // bug
}

static void failed_assumption(void) {
    int allowed = toss() ? 1 : 0;
    FORK();
    __VERIFIER_assume(allowed);
    assert(0); // bug
}

static void pruned_path(void) {
    int level = 0;
    if (toss()) {
        level = toss() ? 1 : 0;
        FORK();
    }
    FORK();
    assert(level == 0); // bug
}

int main(void) {
    switch (number()) {
    case 0: concrete_decision(); break;
    case 1: infeasible_branch(); break;
    case 2: refuted_bug(); break;
    case 3: other_object(); break;
    case 4: past_a_certain_bug(); break;
    case 5: failed_assumption(); break;
    case 6: pruned_path(); break;
    }
}
