"""Loops that input keeps going, counters, and stores whose place a guard only partly fixes.

Each scene is a function with both orders of its coin, since the first path makes the formulas.
"""

import pytest

from merger.checking.options import INTERPOLATIONS
from tests.merger.c.checked import exactly, incomplete, report_on

SUPPORT = """
extern _Bool __VERIFIER_nondet_bool(void);
extern unsigned __VERIFIER_nondet_uint(void);
#define any() __VERIFIER_nondet_uint()
#define detour() if (__VERIFIER_nondet_bool()) sink = 1; else sink = 2
static int sink;
"""


def program(*scenes):
    text, calls = SUPPORT, []
    for negation in ("", "!"):
        text += f"#undef coin\n#define coin() ({negation}__VERIFIER_nondet_bool())\n"
        for scene in scenes:
            text += f"static void scene{len(calls)}(void) {{{scene}}}\n"
            calls.append(f"case {len(calls)}: scene{len(calls)}(); break;")
    return f"{text}int main(void) {{ switch (any()) {{ {' '.join(calls)} }} }}\n"


MACHINES = [
    f"""
    {declaration}
    for (;;) {{
        if (coin()) {state} = {state} == 0 ? 1 : {state} == 1 ? 2 : 0;
        detour();
        assert({state} != 3);
    }}"""
    for declaration, state in [
        ("int state = 0;", "state"),
        ("static int state;", "state"),
        ("int states[3] = {0};", "states[1]"),
    ]
]

MACHINES.append("""
    struct { unsigned last, count; } log = {0};
    for (;;) {
        if (coin()) log.last = any(); else if (log.last < 9) log.count = (log.count + 1) % 2;
        assert(log.count < 2);
    }""")

HIDDEN_IN_ROUNDS = [
    """
    unsigned held = 0, rounds = 0;
    while (coin()) {
        assert(held != 9); // bug: assertion
        held = any();
        if (!rounds && held > 4) return;
        rounds = 1;
    }""",
    """
    unsigned older = 0, newer = 0, rounds = 0;
    while (coin()) {
        assert(older == newer); // bug: assertion
        older = newer = any();
        if (rounds) newer = any();
        rounds = 1;
    }""",
    """
    int wraps = 0;
    unsigned char count = 200;
    while (coin()) {
        count += 3;
        wraps |= count < 3;
        assert(!wraps); // bug: assertion
    }""",
    """
    static int depth[2];
    for (unsigned turn = 0; coin(); turn = (turn + 1) % 3) {
        if (turn == 2) depth[1] = (depth[1] + 1) % 8;
        assert(depth[1] != 7); // bug: assertion
    }""",
    """
    unsigned first = any(), held = first;
    if (first > 4) return;
    while (coin()) {
        if (coin()) held = 100;
        detour();
    }
    assert(held != 100); // bug: assertion
    """,
    """
    unsigned first = any(), second = any(), held = first;
    while (coin()) {
        if (coin()) held = second;
        detour();
    }
    assert(held == first); // bug: assertion
    """,
    """
    unsigned limit = any();
    int armed = 0;
    while (coin()) {
        if (coin()) { if (limit > 9) return; }
        detour();
        armed = 1;
    }
    assert(!armed || limit != 50); // bug: assertion
    """,
    """
    int value = 0;
    while (coin()) {
        int fresh;
        if (value) return; // bug: uninitialized-read
        if (coin()) value = fresh;
        detour();
    }""",
    """
    int a = 0, b = 0, *at = &a;
    while (coin()) {
        if (coin()) at = &b;
        detour();
        *at = 1;
    }
    assert(!(a && b)); // bug: assertion
    """,
]

HIDDEN_IN_GUARDS = [
    """
    int cells[4] = {0}, at = 0;
    if (coin()) at = 2;
    detour();
    cells[at] = 1;
    detour();
    assert(!cells[2]); // bug: assertion
    """,
    """
    int cells[4] = {0}, at = 2;
    if (coin()) at = 1;
    detour();
    cells[at] = 1;
    int copy = cells[2];
    detour();
    assert(copy); // bug: assertion
    """,
    """
    unsigned cells[2] = {0}, at = 3;
    if (coin()) at = 4;
    detour();
    ((char *)cells)[at] = 1;
    assert(!cells[1]); // bug: assertion
    """,
    """
    char text[4];
    int at = 1;
    if (coin()) at = 0;
    detour();
    text[at] = 1;
    if (text[1]) sink = 3; // bug: uninitialized-read
    """,
    """
    unsigned char total = 250;
    for (int i = 0; i < 7; i++) if (coin()) total++;
    assert(total != 1); // bug: assertion
    """,
    """
    int up = 0, down = 0;
    for (int i = 0; i < 6; i++) if (coin()) up += 3; else down -= 2;
    assert(up + down != 13); // bug: assertion
    """,
]


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_a_state_machine_in_an_endless_loop_is_proved_clean(tmp_path, interpolation):
    exactly(tmp_path, program(*MACHINES), interpolation=interpolation)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.slow
def test_a_repeated_state_hides_no_other(tmp_path, interpolation):
    exactly(tmp_path, program(*HIDDEN_IN_ROUNDS), interpolation=interpolation)


@pytest.mark.parametrize("interpolation", ["wp", "auto"])
@pytest.mark.slow
def test_a_weak_guard_hides_no_bug(tmp_path, interpolation):
    exactly(tmp_path, program(*HIDDEN_IN_GUARDS), interpolation=interpolation)


def test_an_assertion_that_input_cannot_affect_is_no_end_of_the_loop(tmp_path):
    scene = "int tick = 0; for (;;) { detour(); tick = !tick; assert(tick < 2); }"
    exactly(tmp_path, program(scene), time_limit=20)


def test_a_counter_takes_linearly_many_paths(tmp_path):
    def paths(rounds):
        counting = f"for (int i = 0; i < {rounds}; i++) if (coin()) total += i + 1;"
        scene = f"int total = 0; {counting} assert(total <= 1000);"
        return exactly(tmp_path, program(scene)).paths.total

    assert paths(14) <= 2 * paths(7) <= 80


def test_a_merge_hides_no_leak(tmp_path):
    overwritten = """
    static char *kept[2];
    int at = 1;
    kept[0] = malloc(1); // bug: memory-leak
    if (coin()) at = 0;
    detour();
    kept[at] = NULL;
    """
    moved_away = """
    static uintptr_t kept;
    kept = (uintptr_t)malloc(1); // bug: memory-leak
    if (coin()) kept += 1 << 20;
    detour();
    """
    exactly(tmp_path, program(overwritten, moved_away), checks=frozenset({"memory-leak"}))


def test_a_kept_address_that_input_moves_may_leak(tmp_path):
    checks = frozenset({"memory-leak"})
    cursor = "static char *kept; kept = malloc(8); kept += any() % 9;"
    exactly(tmp_path, program(cursor), checks=checks)
    number = """
    static uintptr_t kept;
    kept = (uintptr_t)malloc(8) + (any() == 77) * 4096ul; // bug: memory-leak
    """
    incomplete(tmp_path, program(number), "a kept address", checks=checks)
    large = "static uintptr_t kept[2000]; kept[1] = (uintptr_t)malloc(8) + (any() & 64) * 1000ul;"
    assert report_on(tmp_path, program(large), checks=checks).verdict != "clean"


@pytest.mark.parametrize("other", ["0", "(uintptr_t)&sink"])
def test_an_address_that_input_moves_is_not_proved_to_differ(tmp_path, other):
    scene = f"""
    static char bytes[8];
    assert((uintptr_t)bytes + ((uintptr_t)any() << 32 | any()) != {other});
    """
    incomplete(tmp_path, program(scene), "an address is used as a number")
