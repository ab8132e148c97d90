"""cases.csv, the tables and the plots, from given rows."""

import csv
import io
import re

import pytest
from matplotlib.image import imread

from merger.bench.results import plots, terminal
from merger.bench.rows import Row, to_csv

LEVELS = ["error", "path"]


def row(variant="01", coverage="error", *, cwe=121, name="x", **fields):
    family = f"CWE{cwe}_Title__{name}"
    defaults = {"outcome": "found", "seconds": 1.0, "explore_seconds": 0.5, "paths": 4}
    return Row(
        case=f"{family}_{variant}",
        cwe=cwe,
        family=family,
        variant=variant,
        coverage=coverage,
        **defaults | fields,
    )


def read_back(*rows):
    return list(csv.DictReader(io.StringIO(to_csv(rows))))


def summary(text):
    lines = text[text.rindex("\ncoverage") :].splitlines()
    return {label: cells for label, *cells in (re.split(r"\s{2,}", s.strip()) for s in lines)}


def test_the_csv_has_a_version_and_plain_values():
    [cells] = read_back(row(complete=True, paths_merged=3, note='a, "b"'))
    expected = {
        "case": "CWE121_Title__x_01",
        "coverage": "error",
        "outcome": "found",
        "false_alarms": "0",
        "paths": "4",
        "paths_merged": "3",
        "seconds": "1.0000",
        "complete": "true",
        "note": 'a, "b"',
        "format": "2",
    }
    assert {column: cells[column] for column in expected} == expected


@pytest.mark.parametrize(
    ("note", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-2", "'-2"),
        ("\t=1", r"\t=1"),
        ("a\r\n=1", r"a\r\n=1"),
        ("caf\udce9 é", r"caf\xe9 é"),
    ],
)
def test_text_stays_text_in_the_csv(note, cell):
    assert read_back(row(note=note))[0]["note"] == cell


def test_the_summary_compares_only_cases_that_both_levels_finished(capsys):
    rows = [
        row("01", "error", paths=2, seconds=1.0, explore_seconds=0.1, complete=True),
        row("01", "path", paths=10, seconds=2.0, explore_seconds=0.8, complete=True),
        row("02", "error", paths=3, seconds=3.0, outcome="missed", false_alarms=2),
        row("02", "path", paths=900, seconds=60.0, outcome="timeout", timed_out=True),
        row("03", "error", paths=0, seconds=0.0, outcome="error"),
    ]
    terminal.show(rows, LEVELS)
    text = capsys.readouterr().out
    expected = {
        "cases": ["3", "2"],
        "found": ["1", "1"],
        "missed": ["1", "0"],
        "timeouts": ["0", "1"],
        "errors": ["1", "0"],
        "false alarms": ["2", "0"],
        "complete": ["1", "1"],
        "paths": ["5", "910"],
        "median seconds": ["2.000", "31.000"],
        "fewer paths than path": ["5.00x", "1.00x"],
        "faster than path": ["2.00x", "1.00x"],
        "exploring alone": ["8.00x", "1.00x"],
    }
    assert {label: summary(text)[label] for label in expected} == expected
    assert "CWE121_Title__x_02 at error coverage: missed, false alarms: 2" in text


def test_text_stays_text_on_the_terminal(capsys):
    terminal.show([row(name="[bold]:smile:", outcome="error", note="\x1b[2J[/x]")], LEVELS)
    text = capsys.readouterr().out
    assert "\x1b" not in text
    assert "CWE121 [bold]:smile:_01" in text
    assert r"\x1b[2J[/x]" in text


def test_a_large_batch_gives_a_short_table(capsys):
    terminal.show([row(name=str(number), outcome="missed") for number in range(500)], ["error"])
    text = capsys.readouterr().out
    assert "490 more" in text
    assert len(text.splitlines()) < 40


@pytest.mark.parametrize(
    ("rows", "title", "labels"),
    [
        ([row("12"), row("02"), row("02", "path")], "flow variant", ["02", "12"]),
        ([row("02", name="a"), row("01", name="b")], "flow variant", ["01", "02"]),
        ([row(name="a"), row(name="b")], "family", ["CWE121 a", "CWE121 b"]),
        ([row(name=str(n), cwe=121 + n % 2) for n in range(99)], "CWE", ["121", "122"]),
        ([row(f"0{n % 2}", name=str(n)) for n in range(99)], "flow variant (mean", ["00", "01"]),
    ],
)
def test_the_horizontal_axis_suits_the_batch(rows, title, labels):
    groups = plots.group(rows)
    assert groups.title.startswith(title)
    assert list(groups.rows) == labels


def test_a_bar_is_the_mean_of_the_runs_that_gave_paths():
    rows = [row("01", paths=2), row("02", paths=6), row("03", paths=0), row(name="y", paths=9)]
    assert plots.group(rows).means("paths", "error") == [4, 9]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("rows", "has_bars"),
    [
        ([row(paths_merged=4), row(name=r"$\oops$ 日本", coverage="path", paths=5000)], True),
        ([row(outcome="error", paths=0, explore_seconds=0.0)], False),
    ],
)
def test_the_plots_are_drawn(rows, has_bars):
    images = plots.images(rows, LEVELS, "png")
    assert list(images) == ["time", "paths", "merged", "cactus"]
    for image in list(images.values())[:3]:
        pixels = imread(io.BytesIO(image))
        coloured = (pixels[..., 0] != pixels[..., 2]).mean()
        assert (coloured > 0.01) == has_bars
