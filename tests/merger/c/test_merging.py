"""State that differs between two paths at one key. A merge that ignored it would lose the bug.

A scenario sets its state on both sides of `coin()`, and then passes `meet()`, where paths merge.
Every program runs with the sides in both orders, since only the later path can be pruned.
"""

import pytest

from tests.merger.c.checked import exactly, incomplete, report_on

COMMON = """
#define coin() ((rand() & 1) == SIDE)
static void meet(void) { if (rand() & 1) putchar('.'); }
"""

CONTROL = """
static int depth(int n) { return n ? 1 + depth(n - 1) : 0; }
static int one(void) { return 1; }
static int two(void) { return 2; }
static int flag;
static void set(void) { flag = 1; }
static void keep(void) {}
static void inner(int *outer, int n) {
    int own = 0;
    if (n) inner(&own, n - 1); else if (coin()) *outer = 1;
    meet(); assert(!own); // bug: assertion
}
int main(void) {
    int x = 0, i = 0;
    switch (rand()) {
    case 0: while (i < 3 && coin()) i++;
        meet(); assert(i != 2); break; // bug: assertion
    case 1: for (; i < 2; i++) for (int j = 0; j < 2; j++) if (coin()) { x = 2 * i + j; goto out; }
        out: meet(); assert(x != 2); break; // bug: assertion
    case 2: if (coin()) goto middle;
        top: x += 2; middle: x++; if (++i < 2) goto top;
        meet(); assert(x != 4); break; // bug: assertion
    case 3: x = depth(coin() ? 2 : 3);
        meet(); assert(x != 3); break; // bug: assertion
    case 4: x = (coin() ? one : two)();
        meet(); assert(x != 2); break; // bug: assertion
    case 5: (coin() ? set : keep)();
        meet(); assert(!flag); break; // bug: assertion
    case 6: if (coin()) for (; i < 1000; i++) x += i;
        meet(); assert(x != 499500); break; // bug: assertion
    case 7: x = (coin() ? 1 : 2) + (meet(), one());
        assert(x != 3); break; // bug: assertion
    case 8: inner(&x, 1);
    }
}
"""

MEMORY = """
static char large[10000];
struct box { int *item; };
static void bytewise(void *to, const void *from, int n) {
    while (n--) ((char *)to)[n] = ((const char *)from)[n];
}
int main(void) {
    int small[1], big[4], *p, *q;
    struct box a = {small}, b;
    switch (rand()) {
    case 0: p = malloc(4); if (coin()) free(p);
        meet(); *p = 1; break; // bug: use-after-free
    case 1: p = malloc(coin() ? 4 : 8);
        meet(); p[1] = 1; break; // bug: out-of-bounds-write
    case 2: p = __builtin_alloca(coin() ? 4 : 8);
        meet(); p[1] = 1; break; // bug: out-of-bounds-write
    case 3: { int n = coin() ? 1 : 2, row[n];
        meet(); row[1] = 1; break; } // bug: out-of-bounds-write
    case 4: large[rand() % 10000] = 1;
        meet(); assert(!large[7777]); break; // bug: assertion
    case 5: p = coin() ? small : big; bytewise(&q, &p, sizeof p);
        meet(); q[2] = 1; break; // bug: out-of-bounds-write
    case 6: bytewise(&b, &a, sizeof a);
        meet(); b.item[coin()] = 1; break; // bug: out-of-bounds-write
    case 7: p = (int *)((uintptr_t)(coin() ? small : big) + 4);
        meet(); *p = 1; break; // bug: out-of-bounds-write
    case 8: p = calloc(2, 4); p[1] = coin(); p = realloc(p, coin() ? 8 : 8000);
        meet(); assert(!p[1]); break; // bug: assertion
    case 9: p = calloc(1, rand() % 9000 + 4); memset(p, coin(), 4);
        meet(); assert(!*p); break; // bug: assertion
    }
}
"""

# Each helper's branches are covered first, so that only the bug can keep a guard alive.
GOALS = """
static void copy_if(int wanted, char *(*copy)(char *, const char *), char *to, const char *text) {
    if (wanted) copy(to, text); // bug: out-of-bounds-write
}
int main(void) {
    char small[2], big[8];
    char *(*copy)(char *, const char *) = strcpy;
    FILE *out = stdout;
    int wanted = 0;
    copy_if(0, copy, big, ""), copy_if(1, copy, big, "");
    switch (rand()) {
    case 0: if (coin()) wanted = 1;
        meet(); copy_if(wanted, copy, small, "long"); break;
    case 1: copy(small, coin() ? "long" : ""); break; // bug: out-of-bounds-write
    case 2: if (coin()) out = NULL;
        meet(); fputc('x', out); break; // bug: null-dereference
    case 3: if (coin()) out = (FILE *)8;
        meet(); fflush(out); break; // bug: null-dereference
    }
}
"""

SIDES = pytest.mark.parametrize("side", ["SIDE=0", "SIDE=1"])


@SIDES
@pytest.mark.parametrize("text", [CONTROL, MEMORY, GOALS], ids=["control", "memory", "goals"])
def test_no_bug_is_lost(tmp_path, text, side):
    assert exactly(tmp_path, COMMON + text, defines=(side,)).paths.merged


@pytest.mark.slow
def test_levels_and_modes_agree(tmp_path):
    def run(**options):
        return exactly(tmp_path, COMMON + MEMORY, defines=("SIDE=0",), **options)

    error, context, path = (run(coverage=level) for level in ("error", "context", "path"))
    assert error.branches == context.branches == path.branches
    assert error.paths.total < path.paths.total
    assert run(step=True).paths == error.paths


@SIDES
def test_pointers_compared_as_bytes_are_not_taken_for_their_offsets(tmp_path, side):
    text = """
    int main(void) {
        int x, y, *p = &x, *q = coin() ? &x : &y;
        if (!rand()) p = &x;
        meet();
        assert(memcmp(&p, &q, sizeof p) == 0); // bug: assertion
    }
    """
    incomplete(tmp_path, COMMON + text, "address", defines=(side,))


@SIDES
def test_an_unreachable_place_behind_a_call_stays_a_goal(tmp_path, side):
    text = """
    static void leave_if(int wanted) { if (wanted) exit(0); }
    int main(void) {
        leave_if(0);
        int wanted = coin() ? 1 : 0;
        meet();
        leave_if(wanted); __builtin_unreachable();
    }
    """
    report = report_on(tmp_path, COMMON + text, defines=(side,))
    assert [found.kind for found in report.findings + report.unconfirmed] == ["crash"]


@SIDES
def test_a_scope_that_is_entered_again_has_lost_its_objects(tmp_path, side):
    text = """
    int main(void) {
        int *p;
        { int a = 0; p = &a; if (coin()) goto out;
          back: meet(); return *p; } // bug: use-after-scope
        out: goto back;
    }
    """
    exactly(tmp_path, COMMON + text, defines=(side,))


def test_stepping_through_a_loop_with_two_back_edges(tmp_path):
    text = """
    int main(void) {
        int rounds = 0, hits = 0;
        while (rounds++ < 3) { if (rand() & 1) continue; hits++; }
        assert(hits < 3); // bug: assertion
    }
    """
    assert exactly(tmp_path, text, step=True).paths == exactly(tmp_path, text).paths
