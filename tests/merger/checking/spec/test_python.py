"""Specifications of Python modules, from the source to the confirmed finding."""

import json
from pathlib import Path

import pytest

from merger.frontend.source import InputError
from tests.merger.checking.spec.checked import exactly, report_on, words_of
from tests.merger.cli.test_cli import merger

CALLS = """
import enum

class Level(enum.IntEnum):
    HIGH = 9

class Door:
    def __enter__(self):
        return self

    def __exit__(self, *thrown):
        pass

    def knock(self, name, times=3):
        pass

    def __eq__(self, other):
        raise SystemExit("a monitor must not compare objects")

def double(n):
    n *= 2
    return n

def risky(n):
    if n:
        raise ValueError(n)

def level(value):
    pass

def main(case: int, n: int, name: str):
    if case == 0:
        alias = double
        sorted([n], key=alias)  # breaks: result
    elif case == 1:
        with Door() as one:
            with Door() as two:
                two.knock("")
            one.knock(times=2, name=name)  # breaks: name
            (
                two
                .knock("")  # breaks: doors
            )
    elif case == 2:
        try:
            risky(1)
        except ValueError:
            level("high"), level(None), level(Door())
            level(Level.HIGH)  # breaks: level
    elif case == 3:
        door = Door().__enter__()  # breaks: doors
        risky(n)
        door.__exit__()
"""
CALL_RULES = """
event result = double(n) returns r if r == 246 and n == 123
event name = call Door.knock(_, "ab", times) if times < 3
event returned = risky(1) returns _
event level = call main.level(value) if value > 5
rule "result" never result rule "name" never name
rule "returned" never returned rule "level" never level

event enter = Door.__enter__(_) returns door
event knock = call Door.knock(door, ...)
event exit = call Door.__exit__(door, _)
rule "doors" for each door expect (enter knock* exit)*
"""


def test_functions_methods_and_objects(tmp_path):
    report = exactly(tmp_path, {"main.py": CALLS}, CALL_RULES, ":main", max_length=2)
    assert words_of(report, "result") == ["double(123) returns 246"]
    assert words_of(report, "name") == ["Door.knock(Door#1, 'ab', 2)"]


ONLY_THE_MONITOR_DIFFERS = """
import random
def a(): pass
def b(): pass
def check(): pass
def main():
    for _ in range(3):
        if random.getrandbits(1):
            a()
        else:
            b()
    if random.getrandbits(1):
        print("the paths meet here")
    check()  # breaks: word, count
"""
WORD_RULES = """
event a = call a() event b = call b() event check = call check()
rule "word" forbid b a b check
rule "count" forbid a{3} check watch b
"""


def test_merging_tells_paths_apart_by_the_monitor(tmp_path):
    files = {"main.py": ONLY_THE_MONITOR_DIFFERS}
    plain = exactly(tmp_path, files, WORD_RULES, ":main", coverage="path")
    for options in {}, {"interpolation": "core", "search": "priority"}:
        merged = exactly(tmp_path, files, WORD_RULES, ":main", **options)
        assert merged.paths.merged and merged.paths.total < plain.paths.total == 16


def test_the_solver_makes_two_handles_the_same(tmp_path):
    text = """def take(lock): pass
def main(first: int, second: int):  # breaks: called
    if first != 4:
        take(first + 1)
        take(2 * second)  # breaks: twice
"""
    rules = """event take = call take(lock)
    rule "twice" for each lock forbid take take rule "called" at end once take"""
    exactly(tmp_path, {"main.py": text}, rules, ":main")


def test_a_return_into_native_code_leaves_the_search_incomplete(tmp_path):
    text = "def f(): return 1\ndef main(): next(iter(f, 0))\n"
    rules = 'event one = f() returns 1 rule "r" never one'
    report = report_on(tmp_path, {"main.py": text}, rules, ":main")
    assert any("returns to code that runs for real" in each for each in report.incomplete_because)


@pytest.mark.parametrize(
    ("pattern", "error"),
    [
        ("call Door.opne(_)", "no followed module defines .* did you mean Door.open"),
        ("call open(_)", "no followed module defines a function open"),
        ("call Door.open()", r"does not fit Door.open\(self\)"),
        ("call lines()", "lines is a generator"),
    ],
)
def test_a_pattern_must_fit_the_module(tmp_path, pattern, error):
    text = "class Door:\n    def open(self): pass\ndef lines(): yield 1\n"
    files = {"main.py": text}
    with pytest.raises(InputError, match=f"rules.spec:2:16: .*{error}"):
        report_on(tmp_path, files, f'event e = {pattern} rule "r" never e')


def test_a_saved_violation_replays_until_it_is_mended(tmp_path, monkeypatch):
    examples = Path(__file__).parents[4] / "examples"
    monkeypatch.chdir(tmp_path)
    for name in "bank.py", "bank.spec":
        Path(name).write_text((examples / name).read_text())
    words = "check bank.py:transfer --spec bank.spec --format json --out out"
    _, large, late = json.loads(merger(*words.split()).stdout)["findings"]
    assert [each["line"] for each in late["sequence"]] == [23, 26, 30, 32]
    Path("bank.py").write_text(Path("bank.py").read_text().replace("pay(cents)", "pay(1)"))
    assert merger("replay", late["saved_as"]).returncode == 1
    assert merger("replay", large["saved_as"]).returncode == 0
