"""`--entry` reports the calls that a caller can make, and sets the others apart."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from merger import Options, check
from merger.cli.main import main

RELEASED = Path(__file__).with_name("released")
"""The finding there was saved by the first release, and never changes."""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def checked(source, **options):
    """The lines that are marked `// bug` and `// unproved` are exactly those."""
    Path("a.c").write_text(source)
    report = check("a.c", Options(entry="f", **options))
    lines = list(enumerate(source.split("\n"), 1))
    for mark, listed in ("// bug", report.findings), ("// unproved", report.unproved):
        assert [each.line for each in listed] == [n for n, line in lines if mark in line]
    assert not report.unconfirmed
    return report


def test_lengths_and_cursors_by_pointer():
    report = checked(
        """\
int f(const char **in, unsigned long *inleft, short *out, int *out_len) {
    if (*inleft == 1 && *out_len == 0 && **in == 'x')
        return *out; // bug
    for (int i = 0; *inleft && i < *out_len; --*inleft)
        out[i++] = *(*in)++;
    return 0;
}
""",
        max_length=2,
    )
    assert report.complete
    assert report.findings[0].call == 'f(in = &"x", inleft = &1, out = {}, out_len = &0)'


def test_a_bug_that_needs_a_used_state_is_found_and_replays(capsys):
    Path("a.c").write_text("""\
#include <stdlib.h>
struct stack { int top, room, *items; };
static inline struct stack *stack_new(int room) {
    if (room != 2) return NULL;
    struct stack *s = calloc(1, sizeof *s);
    s->room = room, s->items = calloc(room, sizeof(int));
    return s;
}
void push(struct stack *s) { if (s->top < s->room) s->items[s->top++] = 1; }
void stack_free(struct stack *s) { free(s->items), free(s); }
int f(const struct stack *s) { return s->items[s->top]; }
""")
    words = "check a.c --entry f --max-length 2 --checks default,memory-leak --format json --out o"
    assert main(words.split()) == 1
    report = json.loads(capsys.readouterr().out)
    [found] = report["findings"]
    assert found["call"] == "s = stack_new(room = 2); push(s); push(s); f(s)"
    assert (report["complete"], report["unproved"], found["unproved"]) == (True, [], "")
    assert main(["replay", found["saved_as"]]) == 1


RING = """\
#include <assert.h>
struct ring { unsigned used, size; char items[3]; };
int ring_init(struct ring *r, unsigned size) {
    r->used = 0, r->size = size;
    return size < 1 || size > 3 ? -1 : 0;
}
void f(struct ring *r, char c) {
    %s
    r->items[r->used++] = c; %s
    if (r->used %s r->size) r->used = 0;
}
"""


def test_a_failed_initialiser_gives_no_state_and_clean_says_what_it_assumed():
    report = checked(RING % ("", "", "=="), max_length=4)
    assert report.verdict == "clean"
    assert {
        "`r` is what ring_init, starting from zeros, makes when it succeeds",
        "at most 4 calls of f come before this one (--max-length)",
    } <= set(report.assumptions)


def test_the_entry_is_called_again_but_its_precondition_is_no_bug():
    source = RING % ("assert(r->used < 2 || r->size == 3); // unproved", "// bug", ">")
    call = checked(source, max_length=4).findings[0].call
    assert re.fullmatch(r"ring_init\(r, size = 3\)(; f\(r, c = [^;]+\)){4}", call)


def test_a_fault_in_the_initialiser_is_not_the_entrys():
    report = checked("""\
struct box { int each; };
void box_init(struct box *b, int parts) { b->each = 12 / parts; } // unproved
int f(const struct box *b) { return b->each; }
""")
    assert (report.verdict, report.unproved[0].call) == ("incomplete", "box_init(b, parts = 0)")


def test_every_report_sets_an_unproved_candidate_apart(capsys):
    Path("a.c").write_text("""\
struct log { unsigned used; char text[4]; };
void log_init(struct log *log, unsigned (*start)(void)) { log->used = start() % 4; }
void f(struct log *log) { log->text[log->used++] = 1, log->used %= 4; }
""")
    files = "--json r.json --sarif r.sarif --junit r.xml --html r.html"
    assert main(f"check a.c --entry f {files}".split()) == 3
    printed, why = capsys.readouterr().out, "merger cannot set this one up with log_init"
    assert "unproved[out-of-bounds-write]" in printed
    assert "incomplete: no findings, 1 unproved candidate" in printed
    report = json.loads(Path("r.json").read_text())
    assert (report["schema"], report["findings"], len(report["unproved"])) == (1, [], 1)
    [result] = json.loads(Path("r.sarif").read_text())["runs"][0]["results"]
    assert (result["kind"], result["level"]) == ("open", "none")
    assert ElementTree.parse("r.xml").getroot().attrib["failures"] == "0"
    for text in printed, *(Path(name).read_text() for name in files.split()[1::2]):
        assert why in text


def test_a_finding_of_the_first_release_replays_with_the_same_call(capsys):
    """Its fault needs these very values, and today's rules would draw none of them."""
    assert main(["replay", str(RELEASED / "finding.json"), "--directory", str(RELEASED)]) == 1
    assert re.search(r"\.used = 77.*room = &1000, key = 5", capsys.readouterr().out)


def test_a_member_that_the_library_only_zeroes_may_be_its_own():
    checked(
        """\
struct s { int depth, mode, used, items[4]; };
void s_init(struct s *s) { s->depth = 0, s->used = 0; }
void s_add(struct s *s) { if (s->used < 3) s->used++; }
int f(struct s *s) {
    int share = 8 / (s->mode ^ 2); // bug
    return share & s->items[s->depth] & s->used; // unproved
}
""",
        max_length=1,
    )
