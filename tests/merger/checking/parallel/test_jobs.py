"""Two jobs give what one gives."""

import pytest

import merger
from merger.checking.options import Options
from merger.checking.parallel.ledger import Ledger
from merger.checking.stats import sampled
from merger.engine.parallel.formulas import Exchange
from tests.merger.checking.parallel.programs import bits
from tests.merger.checking.parallel.watching import executors_in, is_swept
from tests.merger.random_programs import c_case
from tests.merger.random_programs.compare import differences
from tests.merger.random_python import python_case


def check(target, **options):
    return merger.check(target, Options(**{"jobs": 2, "time_limit": 300, **options}))


def places(report):
    return [(f.file, f.line, f.kind, f.rule) for f in report.findings]


@pytest.fixture
def updates(monkeypatch):
    """All that the executors have told the selector, with who did."""
    seen, note = [], Ledger.note
    monkeypatch.setattr(Ledger, "note", lambda *a: (seen.append((id(a[1]), a[2])), note(*a)))
    return seen


@pytest.mark.parametrize(
    ("cases", "family", "search"),
    [(c_case, "states", "auto"), (python_case, "states", "random")],
)
@pytest.mark.slow
def test_random_programs_agree_with_their_native_runs(cases, family, search):
    assert differences(cases(1, family), ["error"], ["auto"], jobs=2, search=search) == []


def test_each_path_is_run_by_one_executor(tmp_path, temporary, eager, updates):
    with sampled() as seconds:
        report = check(bits(tmp_path, "c", 6), coverage="path", search="bfs")
    assert (report.paths.completed, report.paths.total, report.complete) == (64, 64, True)
    assert len(report.findings) == 2 and all(finding.path for finding in report.findings)
    assert report.branches.covered == report.branches.total
    assert len({who for who, update in updates if update.paths["completed"]}) == 2
    assert report.work.runs >= 64 and report.work.path_conditions == 64
    assert seconds["interpretation"] > 0
    assert is_swept(temporary)


COUNTERS = {
    "c": """
#include <stdlib.h>
int main(void) {
    char cells[29] = {0};
    int total = 0;
    for (int i = 0; i < 14; i++)
        total += rand() % 2 ? 1 : 2;
    return cells[total];
}
""",
    "py": f"""
class Tally:
    total, mood = 0, "calm"

def count({", ".join(f"b{n}: bool" for n in range(12))}):
    tally = Tally()
    for bit in [{", ".join(f"b{n}" for n in range(12))}]:
        if bit:
            tally.total += 1
    assert tally.total <= 12 and tally.mood != "wild"
""",
}


@pytest.mark.parametrize("language", COUNTERS)
def test_merging_keeps_the_paths_few(tmp_path, eager, updates, language):
    path = tmp_path / f"counter.{language}"
    path.write_text(COUNTERS[language])
    report = check(f"{path}:count" if language == "py" else path)
    assert report.verdict == "clean" and report.paths.total < 150
    assert any(update.formulas for _, update in updates)


ENDLESS = """
#include <assert.h>
#include <stdlib.h>
int main(void) {
    unsigned char state = 0;
    while (rand() % 2) {
        if (rand() % 2)
            state = (state + 2) % 12;
        else if (rand() % 2)
            state = state * 2 % 12;
        assert(state % 2 == 0);
        assert(state != 10);
    }
}
"""


def test_a_loop_whose_states_repeat_is_finished(tmp_path, eager):
    (path := tmp_path / "endless.c").write_text(ENDLESS)
    report = check(path)
    assert report.complete and [finding.line for finding in report.findings] == [12]


def test_the_bound_rises_for_all_and_tests_cover_every_branch(tmp_path, eager):
    (path := tmp_path / "deep.c").write_text(
        "#include <stdio.h>\nint main(void) {\n int n = 0;\n while (getchar() == 'a') n++;\n"
        ' if (n == 20) puts("twenty");\n return 1 / (n - 35);\n}\n'
    )
    (seed := tmp_path / "seed").write_text("aaa")
    report = check(path, stdin_bytes=40, seeds=(str(seed),), coverage="path")
    assert (report.complete, report.paths.completed, report.paths.cut) == (True, 41, 0)
    assert [finding.input.stdin[:35] for finding in report.findings] == [b"a" * 35]
    lengths = {len(each.stdin) - len(each.stdin.lstrip(b"a")) for each in report.inputs}
    assert 20 in lengths and len(report.inputs) <= 4


MODULE = """
def first(a: int, b: int) -> int:
    return 1 // (a - 7) if b > 3 else 0

def second(text: str) -> int:
    return {"x": 1}[text[:1]] if len(text) == 2 else 0
"""


def test_a_module_is_checked_entry_by_entry_and_gives_its_calls(tmp_path, eager):
    (path := tmp_path / "module.py").write_text(MODULE)
    one, two = (check(path, jobs=jobs, keep_calls=True, max_length=3) for jobs in (1, 2))
    assert places(two) == places(one) and len(one.findings) == 2
    assert (two.complete, two.branches, two.places) == (one.complete, one.branches, one.places)
    taken = [frozenset().union(*(call.branches for call in r.calls)) for r in (one, two)]
    assert taken[0] == taken[1]


def test_max_paths_is_met_exactly(tmp_path, eager):
    report = check(bits(tmp_path, "py", 7), coverage="path", max_paths=37)
    assert report.paths.total == 37
    assert report.incomplete_because == ("the search stopped at --max-paths 37",)


def test_an_interrupt_keeps_what_was_found(tmp_path, temporary, eager):
    def interrupt(progress):
        if progress.findings and executors_in(temporary):
            raise KeyboardInterrupt

    options = Options(jobs=2, coverage="path", search="dfs", time_limit=300)
    report = merger.check(bits(tmp_path, "c", 15), options, progress=interrupt)
    assert report.interrupted and report.findings and report.paths.total
    assert is_swept(temporary)


def test_a_short_check_starts_no_executor(tmp_path, monkeypatch):
    target = bits(tmp_path, "py", 2)
    monkeypatch.setattr("merger.checking.parallel.selector.HEAD_START", 300)
    monkeypatch.setattr("merger.checking.parallel.pool.ExecutorPool.start_missing", None)
    monkeypatch.setattr(Exchange, "outgoing", None)
    one, two = (check(target, jobs=jobs) for jobs in (1, 2))
    assert (places(two), two.paths) == (places(one), one.paths)


@pytest.mark.parametrize("language", ["c", "py"])
def test_a_number_that_changes_meanwhile_is_refused(tmp_path, eager, language):
    target, path = bits(tmp_path, language, 5), tmp_path / f"bits.{language}"
    edited = [path.read_text().replace("21", "22")]

    def edit(progress):
        if edited:
            path.write_text(edited.pop())

    with pytest.raises(merger.InputError, match="it has built another program"):
        merger.check(target, Options(jobs=2, time_limit=300), progress=edit)
