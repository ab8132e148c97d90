"""The cactus plot, and the axis of suites that have no flow variants."""

from merger.bench.results import plots
from merger.bench.rows import Row


def row(case, seconds=1.0, **fields):
    labels = {"coverage": "error", "outcome": "found", "adjusted": "found", "variant": ""}
    return Row(case=case, seconds=seconds, cwe=0, family="all", **labels | fields)


def test_a_case_is_solved_in_its_median_time_if_every_repeat_passed_and_ended():
    rows = [
        *(row("slow", seconds) for seconds in (9.0, 3.0, 4.0)),
        *(row("quick", 2.0), row("quick", 0.1, coverage="path")),
        *(row("flaky"), row("flaky", outcome="missed", adjusted="missed")),
        *(row("late", timed_out=True), row("noisy", false_alarms=1)),
    ]
    [axes] = plots.figures(rows, ["error", "path"])["cactus"].axes
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[1, 2], [2, 4]], [[1, 0.1]]]


def test_many_cases_in_one_folder_are_drawn_in_slices():
    groups = plots.group([row(str(number), variant="01" * (not number)) for number in range(101)])
    sizes = {label: len(rows) for label, rows in groups.rows.items()}
    assert (sizes["1-3"], sizes["100-101"], sum(sizes.values())) == (3, 2, 101)
