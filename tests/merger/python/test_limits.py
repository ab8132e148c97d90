"""Where the engine knows better than a native call, and where it must say that it does not know."""

from merger import Options, check


def checked(tmp_path, source, **options):
    (tmp_path / "case.py").write_text(source)
    return check(f"{tmp_path}/case.py:target", Options(no_native=True, **options))


def test_a_dropped_generator_with_clean_up_is_not_called_clean(tmp_path):
    source = """
def _numbers(told):
    try:
        yield 1
    finally:
        told.append(5)

def target(drop: bool, other: bool):
    told = []
    source = _numbers(told)
    if drop:
        next(source)
    if other:
        print("detour")
    source = None
    assert not told
"""
    report = checked(tmp_path, source)
    assert report.verdict == "incomplete"
    assert "clean-up" in report.incomplete_because[0]


def test_a_run_does_not_see_the_files_of_an_earlier_one(tmp_path):
    source = """
import os

def target(x: int):
    assert not os.path.exists("left")
    open("left", "w").close()
    return 1 if x else 2
"""
    report = checked(tmp_path, source)
    assert (report.findings, report.unconfirmed, report.paths.total) == ((), (), 2)


def test_enums_hashes_and_sets_keep_input_symbolic(tmp_path):
    source = """
import enum

class Level(enum.IntEnum):
    LOW = 3
    HIGH = 70

def target(a: int, b: int):
    assert a != Level.HIGH + 1
    assert hash(b) != 5 or b == 5
    assert {a, 3} & {b, 4} != {77}
    assert Level(a) is not Level.HIGH
"""
    report = checked(tmp_path, source)
    found = [(finding.line, finding.kind) for finding in report.findings]
    assert found == [(line, "AssertionError") for line in (9, 10, 11, 12)] + [(12, "ValueError")]
    assert report.complete


def test_a_dict_gets_the_keys_that_are_looked_up(tmp_path):
    source = """
def target(table: dict[str, int]):
    if table.get("a") == 3 and "b" in table:
        return table["c"]
"""
    report = checked(tmp_path, source, max_length=2)
    assert [finding.input.code for finding in report.findings] == ["target({'a': 3, 'b': 0})"]
    assert report.complete


def test_a_generator_from_import_time_is_not_called_clean(tmp_path):
    source = """
limit = 0

def _limits():
    while True:
        yield limit

SOURCE = _limits()

def target(x: int):
    global limit
    limit = x
    assert next(SOURCE) != 5
"""
    report = checked(tmp_path, source)
    assert report.verdict == "incomplete"
    assert "generator" in report.incomplete_because[0]


def test_a_function_as_input_returns_what_the_solver_chooses(tmp_path):
    source = """
from collections.abc import Callable

def target(weigh: Callable[[int], int]):
    return 1 // (weigh(2) - 41)
"""
    report = checked(tmp_path, source)
    assert [finding.kind for finding in report.findings] == ["ZeroDivisionError"]
    assert report.complete


def test_exiting_is_an_outcome(tmp_path):
    path = tmp_path / "leaving.py"
    path.write_text(
        "import sys\ndef f(n: int):\n    if n > 3:\n        sys.exit(n)\n    sys.exit()\n"
    )
    report = check(path)
    assert (report.verdict, report.paths.completed) == ("clean", 2)


def test_a_union_without_members_is_left_out(tmp_path):
    source = "import types\ndef target(x: int | types.UnionType):\n    return 1 // x"
    report = checked(tmp_path, source)
    assert [finding.kind for finding in report.findings] == ["ZeroDivisionError"]
    assert not report.complete
