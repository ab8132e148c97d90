import json
from pathlib import Path

import pytest

from merger.bench.rows import Found, Row, to_csv
from merger.cli.main import main
from tests.juliet.suites import write

SOURCE = """def target(a: bool, b: bool, n: int):
    x = 1 if a else 2
    x = 3 if b else 4
    return 1 // n  # bug: ZeroDivisionError
"""


def table(*runs):
    usual = {"seconds": 0.5, "cwe": 0, "family": "", "variant": ""}
    findings = {"found": (Found("crash", "a.c", 1),), "missed": ()}
    return to_csv(
        Row(case=case, coverage=level, outcome=end, paths=int(n), findings=findings[end], **usual)
        for case, level, end, n in map(str.split, runs)
    )


@pytest.fixture(autouse=True)
def batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "old/cases.csv": table("a error found 2", "a path found 8", "b error found 1"),
        "worse/cases.csv": table("a error missed 2", "b error found 1"),
        "part/cases.csv": table("a error found 2"),
        "other/cases.csv": table("z error found 2"),
        "damaged/cases.csv": table("a error found -2"),
        "suite/a.py": SOURCE,
    }
    write(tmp_path, files)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("old", 0, "4.00x"),
        ("old worse", 1, "lost: a: crash at a.c:1"),
        ("worse old", 0, "0 lost, 1 gained, 1 the same"),
        ("old part", 3, "unchecked: b"),
        ("old:path part", 0, "8 / 2"),
        ("", 2, "give the folder of a batch"),
        ("nowhere", 2, "nowhere"),
        ("part", 2, "gives only error coverage"),
        ("old:branch part", 2, "old has no level 'branch'; it has error, path"),
        ("old damaged", 2, "a count or a time out of range"),
        ("old other", 2, "no case in common"),
        ("suite --repeat 5", 2, "--repeat is for running a suite first"),
        ("suite --no-merge --out new", 2, "give two levels"),
        ("old worse --out new", 2, "--out runs one suite"),
    ],
)
def test_batches_in_tables(words, status, said, capsys):
    assert main(["compare", *words.split()]) == status
    assert said in capsys.readouterr()[status == 2]
    assert not Path("new").exists()


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.slow
def test_a_suite_is_run_first_and_can_be_compared_again(capsys):
    assert main(["compare", "suite", "--repeat=4", "--jobs=1", "--out=new", "--format=json"]) == 0
    printed = capsys.readouterr().out
    [result] = json.loads(printed)["comparisons"]
    assert result["baseline"] == {"folder": "new", "coverage": "path", "runs": 4}
    assert (result["findings"]["same"], result["changes"]) == (1, [])
    paths = result["cases"][0]["measures"]["paths"]
    assert (paths["ratio"] > 1, paths["p"] < 0.05, paths["a12"]) == (True, True, 1)
    assert main(["compare", "new", "--format=json"]) == 0
    assert capsys.readouterr().out == printed
