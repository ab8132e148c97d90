"""Harnesses that were written for other tools, and functions that have none."""

import re
from pathlib import Path

import pytest

from merger import InputError, Options, check
from merger.frontend.c.harness.lengths import lengths_of
from merger.frontend.c.semantics import types


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def checked(source, name="a.c", **options):
    """The findings are exactly the lines that are marked `// bug: KIND`."""
    Path(name).write_text(source)
    report = check(name, Options(**options))
    marked = enumerate((re.search(r"// bug: (\S+)", line) for line in source.split("\n")), 1)
    assert [(f.line, f.kind) for f in report.findings] == [(n, m[1]) for n, m in marked if m]
    assert {frame.file for f in report.findings for frame in f.stack} <= {name}
    assert not report.unconfirmed
    return report


def test_a_fuzz_target_gets_exactly_its_bytes():
    report = checked(
        """\
static int ready;
int LLVMFuzzerInitialize(int *argc, char ***argv) { return ready = *argc == 1 && !(*argv)[1]; }
int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
    if (size == 2 && data[0] == 'A' && data[1] == 'B')
        return data[2]; // bug: out-of-bounds-read
    return 1 / ready;
}
""",
        stdin_bytes=4,
        checks=("default", "memory-leak", "unsigned-overflow", "lossy-conversion"),
        fail_allocations=True,
    )
    assert report.complete
    assert report.findings[0].input.stdin == b"AB"
    assert "AddressSanitizer" in report.findings[0].confirmation


def test_a_preprocessed_verification_task():
    report = checked(
        """\
extern void abort(void);
extern int __VERIFIER_nondet_int(void);
extern void __VERIFIER_error() __attribute__((__noreturn__));
static void reach_error() {}
void assume_abort_if_not(int holds) { if (!holds) abort(); }
int main() {
    int linux = __VERIFIER_nondet_int();
    assume_abort_if_not(linux > 0);
    __VERIFIER_atomic_begin();
    if (linux == 7) { reach_error(); abort(); } // bug: assertion
    if (linux == 8) __VERIFIER_error(); // bug: assertion
    __VERIFIER_assert(linux != 9); // bug: assertion
    if (linux < 0) reach_error();
}
""",
        name="task.i",
    )
    assert report.complete
    assert [finding.input.values[0].value for finding in report.findings] == [7, 8, 9]
    assert report.findings[0].message == "reach_error is called"


def test_klee():
    report = checked(
        """\
#include <klee/klee.h>
int main(void) {
    unsigned char a[2];
    klee_make_symbolic(a, sizeof a, "a");
    klee_prefer_cex(a, a[0] > 32), klee_warning("w"), klee_print_expr("a", a[0]);
    klee_assume(a[0] > 3);
    int r = klee_range(0, 5, "r");
    klee_assert(a[1] != 77); // bug: assertion
    if (r == 5 || r < 0 || a[0] == 2) klee_abort();
    if (r == 4) klee_abort(); // bug: crash
    if (r == 3) klee_report_error(__FILE__, __LINE__, "bad", "err"); // bug: assertion
    if (r == 2) klee_silent_exit(0);
    return 10 / (r - 2);
}
"""
    )
    assert report.complete


def test_an_entry_gets_every_kind_of_value():
    report = checked(
        """\
#include <assert.h>
int elsewhere(void);
int unreached(void) { return elsewhere(); }
enum color { RED = 1, BLUE = 7 };
struct mixed { float x; short y; unsigned u : 3; int i : 7; };
struct big { long a[2]; char name[3]; };
static inline struct big f(struct mixed m, struct big b, enum color c, _Bool q, double d,
                           const char *s, const short *items, unsigned long count, int *out) {
    assert((c == RED) | (c == BLUE));
    if (count != 2) return b;
    if ((m.x == 2) & (m.y == -2) & (m.u == 5) & (m.i == -9) & (b.a[0] == 1) & (b.a[1] == 4) &
        (b.name[0] == 'n') & !b.name[1] & (c == BLUE) & q & (d == 0.5) & (*out == 6) &
        (items[0] == 3) & (items[1] == 8) && s[0] == 'z' && !s[1])
        *out = s[2]; // bug: out-of-bounds-read
    return b;
}
""",
        entry="f",
        max_length=2,
    )
    assert report.complete
    assert report.findings[0].call == (
        'f(m = {.x = 2.0, .y = -2, .u = 5, .i = -9}, b = {.a = {1, 4}, .name = "n"}, c = BLUE, '
        'q = true, d = 0.5, s = "z", items = {3, 8}, count = 2, out = &6)'
    )
    assert "AddressSanitizer" in report.findings[0].confirmation
    assert "`items` points to exactly `count` elements, from 0 to 2" in report.assumptions


def test_linked_structs_may_be_freed_and_are_no_leak():
    report = checked(
        """\
#include <assert.h>
#include <stdlib.h>
struct node { struct node *next, *prev; void (*visit)(void); };
void *f(struct node *list) {
    int length = 0;
    for (struct node *at = list; at; at = at->next, length++)
        assert(!at->next || at->next->prev == at);
    assert(length >= 1 && length <= 2);
    if (length == 2) {
        free(list->next);
        return list->next->prev; // bug: use-after-free
    }
    return malloc(1);
}
""",
        entry="f",
        max_depth=2,
        checks=("default", "memory-leak"),
    )
    (gap,) = report.incomplete_because
    assert "`visit` in struct node is always NULL" in gap
    assert report.bounds["max_depth"] == 2


def test_a_pointer_and_its_end_share_a_block():
    report = checked(
        """\
int f(const int *at, const int *end) {
    if (end - at == 1 && *at == 4) return *end; // bug: out-of-bounds-read
    return at < end ? end[-1] : 0;
}
""",
        entry="f",
        max_length=2,
    )
    assert report.complete
    assert report.findings[0].call == "f(at = {4}, end = (its end))"


@pytest.mark.parametrize("parameter", ["void (*p)(int)", "struct hidden *p", "void *p"])
def test_a_parameter_that_cannot_be_made_up_is_refused(parameter):
    Path("a.c").write_text(f"struct hidden;\nvoid f({parameter}) {{}}\n")
    with pytest.raises(InputError, match=r"a\.c:2:.*`p` of 'f' cannot be an input"):
        check("a.c", Options(entry="f"))


@pytest.mark.parametrize(
    ("parameters", "pairs"),
    [
        ("char*s int:n", {"s": "n"}),
        ("int:n char*s", {}),
        ("int:n int*a", {"a": "n"}),
        ("int*to int*from size:n", {"to": "n", "from": "n"}),
        ("char*name int*a size:k2", {"a": "k2"}),
        ("int*a size:index", {}),
        ("char*s int:flags", {}),
        ("char*key char*value int:value_len int:keylen", {"key": "keylen", "value": "value_len"}),
    ],
)
def test_which_number_is_a_length(parameters, pairs):
    known = {"char": types.Integer("char", 1, True), "int": types.INT, "size": types.SIZE}
    fields = [
        types.Field(name, types.Pointer(known[base]) if mark == "*" else known[base], 0, 0)
        for base, mark, name in re.findall(r"(\w+)([*:])(\w+)", parameters)
    ]
    assert {fields[p].name: fields[n].name for p, n in lengths_of(fields).items()} == pairs


def test_a_fuzz_target_may_neither_change_nor_free_its_data():
    report = checked(
        """\
#include <stdlib.h>
#include <string.h>
int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
    if (size == 1) *(char *)data = 0; // bug: crash
    if (size == 2) memset((char *)data, 0, size); // bug: crash
    if (size == 3) free((char *)data); // bug: invalid-free
    return 0;
}
""",
        stdin_bytes=3,
    )
    assert report.complete


def test_memory_is_input_with_or_without_a_name():
    report = checked(
        """\
void __VERIFIER_nondet_memory(void *, unsigned long);
void klee_make_symbolic(void *, unsigned long, const char *);
int main(void) {
    unsigned char a[2], b;
    __VERIFIER_nondet_memory(a, 2), klee_make_symbolic(&b, 1, 0);
    return 1 / (a[1] != 7 || b != 9); // bug: division-by-zero
}
"""
    )
    assert report.complete


def test_a_pointer_may_be_null_if_it_is_tested_and_may_equal_another():
    report = checked(
        """\
#include <assert.h>
struct box { int n; char *label; };
int f(struct box *a, struct box *b, struct box *restrict c, int *out) {
    assert(a);
    if (!out) return *out; // bug: null-dereference
    if (!b->label) return *b->label; // bug: null-dereference
    a->n = 1, c->n = 0;
    *out = 1 / a->n, b->n = 0;
    return 1 / a->n; // bug: division-by-zero
}
""",
        entry="f",
        max_length=0,
    )
    assert report.complete
    calls = [finding.call for finding in report.findings]
    assert ("out = NULL" in calls[0], ".label = NULL" in calls[1], "b = a" in calls[2]) == (1, 1, 1)


def test_state_that_another_call_may_have_changed_is_a_gap():
    report = checked(
        """\
#include <string.h>
static int sizes[2] = {1, 2}, parts = 1, last, lent[1];
static char word[] = "ab";
int limit = 3;
void split(int n) { parts = n; memset(lent, n, 1); }
static int share(int n) { return n / parts; }
int f(_Bool big) { last = big; return share(sizes[big]) + limit + strlen(word) + *lent; }
""",
        entry="f",
    )
    assert [gap.split("`")[1] for gap in report.incomplete_because] == ["lent", "limit", "parts"]
