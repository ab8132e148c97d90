"""A finding's path, and the lines and branches that a check says it has covered."""

import pytest

from merger import Options, check
from merger.findings.finding import Turn
from merger.findings.survey import path_of

C = """\
#include <stdio.h>
#include <stdlib.h>
static int twice(int n) {
    return 2 * n;                   // ran
}
static void die(void) {
    exit(1);                        // ran
}
static int never(int n) {
    return n + 1;                   // missed
}
int main(void) {
    int c = getchar(), zero = 0;    // ran
    if (c > 300)                    // ran
        return never(c);            // missed
    if (c == 'q') {                 // ran
        die();                      // ran
        puts("after die");          // missed
    }
    switch (c) {                    // ran
    case 7:                         // ran
        c = twice(c);               // ran
        c /= zero;                  // ran
        puts("after the fault");
    }
    return 0;                       // ran
}
"""

PYTHON = """\
def total(items: list[int], n: int):
    count = 0                                   # ran
    for item in items:                          # ran
        if item > 3:                            # ran
            count += 1                          # ran
    if n != n:                                  # ran
        return unused(n)                        # missed
    try:                                        # ran
        5 // n                                  # ran
    except ZeroDivisionError:                   # ran
        return None                             # ran
    return "ééé", 10 // (count - 1)             # ran

def unused(n):
    return [k for k in range(n)]                # missed
"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder, options = tmp_path_factory.mktemp("survey"), Options(keep_lines=True, max_length=1)
    (folder / "a.c").write_text(C)
    (folder / "a.py").write_text(PYTHON, encoding="utf-8")
    return {C: check(folder / "a.c", options), PYTHON: check(f"{folder}/a.py:total", options)}


each_language = pytest.mark.parametrize("source", [C, PYTHON], ids=["C", "Python"])


@each_language
def test_lines_are_as_their_comments_say(reports, source):
    routines = reports[source].routines
    for word in "ran", "missed":
        lines = {line for each in routines for line in getattr(each, word) - {each.line}}
        assert lines == {n for n, text in enumerate(source.split("\n"), 1) if text.endswith(word)}
    assert [each.name for each in routines if not each.entered] in (["never"], ["unused"])


@each_language
def test_places_are_the_branches_that_are_counted(reports, source):
    places, branches = reports[source].places, reports[source].branches
    assert len(places) == branches.total
    assert {place.number for place in places if place.covered} == branches.taken
    (left,) = (place for place in places if not place.covered)
    assert (left.line, left.side) == (14 if source == C else 6, True)


def test_a_path_in_c(reports):
    (finding,) = reports[C].findings
    assert [(turn.line, turn.words) for turn in finding.path] == [
        (14, "`c > 300` is false"),
        (16, "`c == 'q'` is false"),
        (21, "`c == 7` is true"),
    ]


def test_a_path_in_python_and_a_column_after_wide_characters(reports):
    (finding,) = reports[PYTHON].findings
    assert [turn.words for turn in finding.path] == [
        "the loop over `items` goes on",
        "`item > 3` is true",
        "the loop over `items` ends",
        "`n != n` is false",
    ]
    assert PYTHON.split("\n")[finding.line - 1][finding.column - 1 :].startswith("10 //")


@pytest.mark.parametrize("length", [100, 101, 5000])
def test_a_long_path_keeps_its_ends(length):
    path = path_of(range(length), lambda number: Turn("a.c", number, 1, "f", ""))
    assert (len(path), path[0].line, path[-1].line) == (100, 0, length - 1)
    gap = [f"{length - 99:,} decisions are left out here"] * (length > 100)
    assert [turn.words for turn in path if turn.words] == gap
