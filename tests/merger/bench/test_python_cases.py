"""`merger bench` on folders of Python cases."""

import os

import pytest

from merger.frontend.source import InputError
from tests.merger.bench.test_command import bench, rows_in

SIGN = "def {}(a):\n    if a > 0:\n        return 'plus'\n    return 'minus' if a else None\n"
CASES = {
    "all_found": "def target(a: int):\n    return 1 // (a - 7)  # bug: ZeroDivisionError\n",
    "broken": "def target(:\n",
    "mislabelled": "def target(a: int):\n    assert a != 3\n    return a  # bug: TypeError\n",
    "sign": SIGN.format("sign") + "def expected_result():\n    return ['plus'] * 2 + [None]\n",
    "zero": SIGN.format("zero") + "def expected_result_set():\n    return {'plus', 'zero'}\n",
}


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "suite").mkdir()
    for name, source in CASES.items():
        (tmp_path / "suite" / f"{name}.py").write_text(source)
    return tmp_path / "suite"


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--cwe", "121"], "--cwe is for C"), (["--match", "*.py"], "like all_found")],
)
def test_a_selection_that_cannot_work(suite, tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        bench(suite, *words, "--out", tmp_path / "out")


@pytest.mark.slow
def test_both_conventions_are_scored(suite, tmp_path):
    assert bench(suite, "--no-merge", "--jobs=1", "--out", tmp_path / "out") == 1
    rows = {row["case"]: row for row in rows_in(tmp_path / "out")}
    assert {name: (row["outcome"], row["false_alarms"]) for name, row in rows.items()} == {
        "all_found": ("found", "0"),
        "broken": ("error", "0"),
        "mislabelled": ("missed", "1"),
        "sign": ("found", "0"),
        "zero": ("missed", "0"),
    }
    assert "missed TypeError at line 3" in rows["mislabelled"]["note"]
    assert rows["sign"]["note"] == "not expected: 'minus'; the bag differs: 'plus' (x1, listed x2)"
    assert rows["zero"]["note"].startswith("not reached: 'zero'")
    assert "paths.png" in os.listdir(tmp_path / "out")
