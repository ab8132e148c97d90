"""Choosing cases of every kind, and scoring them with the real engine."""

from dataclasses import replace

import pytest

from merger.bench.running.jobs import Job
from merger.checking.options import Options
from merger.checking.python.checking import explore
from merger.cli import main, selection
from merger.frontend.source import InputError
from merger.juliet.expected import Score
from tests.juliet.suites import MAIN, PROPERTIES, task, write


def chosen(*words):
    return selection.cases_of(main.parse(["bench", "--no-config", "--out=o", *map(str, words)]))


def measured(suite, *words, **options):
    settings = Options(time_limit=30, **options)
    return {c.name: Job(c, settings)() for c in chosen(suite, *words)}


def test_flow_variants_by_number_and_range():
    assert sorted(case.variant for case in chosen("--variant", "1, 51-53")) == [
        *("01", "51", "52", "53")
    ]
    with pytest.raises(InputError, match="no case has the variant '99'; the variants are: 01, 02"):
        chosen("--variant", "01,99")


def test_filters_and_samples_of_tasks(tmp_path, capsys):
    verdicts = {"../termination": True, "../no-overflow": False}
    tasks = {f"{folder}/{n}.yml": task("../a.c", verdicts) for folder in "xy" for n in range(9)}
    write(tmp_path, PROPERTIES | tasks | {"a.c": MAIN, "x/old.yml": task("a.c", verdicts, "ILP32")})
    assert chosen(tmp_path, "--cwe", 190) == chosen(tmp_path, "--variant", "no-overflow")
    assert "skipping x/old:termination, x/old:no-overflow: the data" in capsys.readouterr().err
    drawn = [chosen(tmp_path, "--sample", 3, "--sample-seed", seed) for seed in (0, 0, 1)]
    assert [case.family for case in drawn[0]] == [*"xxxyyy"]
    assert drawn[0] == drawn[1] != drawn[2]
    with pytest.raises(InputError, match=r"can be scored: .* 'ILP32', and only LP64"):
        chosen(tmp_path, "--match", "*old*")


PRELUDE = """#include <assert.h>
#include <stdlib.h>
void reach_error(void) {}
int __VERIFIER_nondet_int(void);
int main(void) { int n = __VERIFIER_nondet_int(); %s return 0; }
"""
TWICE = "char *p = malloc(1); free(p); if (n == 5) free(p);"
TASKS = {
    "reached": ("if (n == 5) reach_error();", "unreach-call", False, "found", 0),
    "mislabelled": ("if (n == 5) reach_error();", "unreach-call", True, "missed", 1),
    "only_assert": ("assert(n != 5);", "unreach-call", False, "missed", 0),
    "hidden": ("if (n == 5) { n /= n - 5; reach_error(); }", "unreach-call", True, "missed", 0),
    "freed": (TWICE, "valid-memsafety", "valid-free", "found", 0),
    "not_deref": (TWICE, "valid-memsafety", "valid-deref", "missed", 1),
    "leaks": ("if (n == 5) *(char *)malloc(1) = 0;", "valid-memcleanup", False, "found", 0),
    "fits": ("if (n > 8) abort(); n++;", "no-overflow", True, "found", 0),
    "spins": ("while (n == 5) {}", "termination", False, "found", 0),
    "ends": ("n = 0; while (n < 3) n++;", "termination", True, "found", 0),
}


@pytest.mark.parametrize("name", TASKS)
def test_verdicts(tmp_path, name):
    body, checked, verdict, *expected = TASKS[name]
    write(tmp_path, PROPERTIES | {"a.c": PRELUDE % body, "t.yml": task("a.c", {checked: verdict})})
    [row] = measured(tmp_path).values()
    assert [row.outcome, row.false_alarms] == expected


def test_an_incomplete_search_is_neither_right_nor_a_false_alarm(tmp_path):
    source = PRELUDE % "if (n > 0 && n < 9) n++;"
    write(tmp_path, PROPERTIES | {"a.c": source, "t.yml": task("a.c", {"no-overflow": True})})
    [row] = measured(tmp_path, coverage="path", max_paths=1).values()
    assert (row.outcome, row.false_alarms, row.complete, row.passed) == ("missed", 0, False, False)


def test_comments_in_a_folder_of_both_languages(tmp_path):
    files = {
        "a.c": "// args: part.c -DBAD=7\nint f(int), getchar();\nint main() { f(getchar()); }",
        "part.c": "int f(int n) { return 1 / (n - BAD); } // bug: division-by-zero",
        "short.py": "# args: --max-length 2\ndef target(s: str):\n    assert len(s) < 3",
        "many.py": "# paths: 1\ndef target(a: int):\n    return 1 if a else 2",
    }
    rows = measured(write(tmp_path, files))
    assert {name: (row.outcome, row.false_alarms) for name, row in rows.items()} == {
        "a.c": ("found", 0),
        "many": ("missed", 0),
        "short": ("found", 0),
    }
    assert rows["a.c"].findings == (("division-by-zero", "part.c", 1),)
    assert [row.expected for row in rows.values()] == ["fault", "clean", "clean"]
    assert rows["many"].note == "2 paths, and at most 1 are allowed"
    assert measured(tmp_path, "--match", "many", coverage="path")["many"].outcome == "found"


def test_a_search_that_broke_off_is_an_error_unless_it_had_its_answer(tmp_path):
    files = {"a.py": "def target(a): ... # bug: KeyError", "clean.py": "def target(a): ..."}
    case, clean = chosen(write(tmp_path, files))
    whole = explore(f"{case.sources[0]}:target", Options(), None).report
    report = replace(whole, incomplete_because=("the search ended early: gdb died",))
    outcomes = [Job(case, Options()).scored(report, Score(each)).outcome for each in (False, True)]
    assert outcomes == ["error", "found"]
    assert Job(clean, Options()).scored(report, clean.truth.score(report)).outcome == "error"


def test_a_python_case_needs_a_complete_search_only_if_that_is_asked_for(tmp_path):
    text = "def target(a):\n    return 1 if a else 2"
    write(tmp_path, {"silent.py": text, "stated.py": f"# complete: yes\n{text}"})
    for flags, first in ([], "clean"), (["--require-complete"], "unproved"):
        rows = measured(tmp_path, *flags, coverage="path", max_paths=1)
        assert [row.result for row in rows.values()] == [first, "unproved"]


def test_a_case_whose_flags_contradict_the_batch_is_an_error(tmp_path):
    [row] = measured(
        write(tmp_path, {"a.c": "// args: --search bfs\n" + MAIN}), paper=True
    ).values()
    assert (row.outcome, "--paper" in row.note) == ("error", True)
