import json
from pathlib import Path

import pytest

from merger.cli.main import main
from tests.juliet.suites import write

HEADER = (
    "case,coverage,outcome,false_alarms,paths,paths_merged,seconds,cwe,family,variant,complete,"
    "timed_out,other_findings,unconfirmed,paths_completed,paths_cut,branches_covered,branches,"
    "build_seconds,explore_seconds,solver_seconds,confirm_seconds,note,format,adjusted,"
    "false_alarm_kinds\n"
)
SOURCE = """def target(a: bool, b: bool, n: int):
    x = 1 if a else 2
    x = 3 if b else 4
    return 1 // n  # bug: ZeroDivisionError
"""


def first_format(*runs):
    lines = (
        f"{case},{level},{outcome},0,{paths},0,0.5,121,f,01,true,false,0,0,{paths},0,2,2,"
        f"0.1,0.2,0.1,0.1,,1,{outcome},\n"
        for case, level, outcome, paths in map(str.split, runs)
    )
    return HEADER + "".join(lines)


@pytest.fixture(autouse=True)
def batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "old/cases.csv": first_format("a error found 2", "a path found 8", "b error found 1"),
        "worse/cases.csv": first_format("a error missed 2", "b error found 1"),
        "part/cases.csv": first_format("a error found 2"),
        "other/cases.csv": first_format("z error found 2"),
        "damaged/cases.csv": first_format("a error found -2"),
        "suite/a.py": SOURCE,
    }
    write(tmp_path, files)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("old", 0, "4.00x"),
        ("old worse", 1, "lost: a: the expected fault"),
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
def test_batches_of_the_first_format(words, status, said, capsys):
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
