"""`merger diff` finds where two functions differ, or proves that they do not."""

import json

import pytest

from merger.cli.main import main
from tests.merger.python.native.marked import PROGRAMS, check

OLD, NEW = (f"{PROGRAMS}/{version}/shapes.py" for version in ("old", "new"))
slow = pytest.mark.slow


def diff(name, **options):
    return check(f"new/shapes.py:{name}", against=f"{OLD}:{name}", max_length=2, **options)


@pytest.mark.parametrize(
    "name", ["area", pytest.param("larger", marks=slow), pytest.param("evens", marks=slow)]
)
def test_functions_that_agree_are_proved_to(name):
    report = diff(name)
    assert (report.verdict, report.incomplete_because) == ("clean", ())


@pytest.mark.parametrize(
    ("name", "words"),
    [
        pytest.param("first", "raises IndexError, and the new one raises ValueError", marks=slow),
        pytest.param("smallest", "the old version leaves an argument as [", marks=slow),
        pytest.param("Box.grow", "as Box(width=1000, height=0), and the new one as", marks=slow),
    ],
)
def test_a_difference_is_found_and_explained(name, words):
    [finding] = diff(name).findings
    assert (finding.kind, finding.file, finding.confirmed) == ("Difference", NEW, True)
    assert words in finding.message


@slow
@pytest.mark.parametrize("name", ["half", "bits"])
def test_joining_loses_no_difference(name):
    assert diff(name, join="always", no_native=True).verdict == "bugs"


@slow
def test_fields_with_computed_names_are_not_proved_equal(tmp_path):
    (path := tmp_path / "bags.py").write_text(
        "class Bag:\n    def __init__(self, name, value):\n        setattr(self, name, value)\n"
        "def old(n: int):\n    return Bag('size', n)\n"
        "def new(n: int):\n    return Bag('size', n + 1)\n"
    )
    assert main(["diff", f"{path}:old", f"{path}:new", "--no-native"]) == 3


@slow
def test_a_declared_exception_hides_no_difference(tmp_path):
    (path := tmp_path / "declared.py").write_text(
        'def old(n: int):\n    return n\ndef new(n: int):\n    "raises: Exception"\n    return -n\n'
    )
    assert main(["diff", f"{path}:old", f"{path}:new", "--no-native", "--format", "json"]) == 1


def test_the_command_and_its_replay(tmp_path, capsys):
    words = [f"{OLD}:half", f"{NEW}:half", "--format", "json", "--out", str(tmp_path)]
    assert main(["diff", *words]) == 1
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert finding["input"] == {"code": "half(31337)"}
    assert finding["message"] == "the old version returns 15668, and the new one returns 0"
    assert main(["replay", str(next(tmp_path.glob("*.json")))]) == 1


@pytest.mark.parametrize(
    ("old", "words"),
    [(OLD, "names no Python function"), (f"{OLD}:missing", "has no function missing")],
)
def test_bad_input(old, words, capsys):
    assert main(["diff", old, f"{NEW}:half", "--no-native"]) == 2
    assert words in capsys.readouterr().err
