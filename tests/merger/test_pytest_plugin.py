"""The plug-in in a real pytest, on a project with a src/ layout."""

import os
import re
import subprocess
import sys

import pytest

PRICES = """\
def discounted(cents: int) -> int:
    return cents + 1 if cents * 3 == 370_368 else cents - cents // 10
"""
TESTS = """\
import hashlib
import pytest
from merger import assume
from shop.prices import discounted

@pytest.mark.merger
def test_wrong(cents: int):
    assume(cents >= 0)
    assert discounted(cents) <= cents

@pytest.mark.merger(exhaustive=True)
class TestRight:
    def test_right(self, cents: int):
        assume(0 <= cents < 1000)
        assert discounted(cents) <= cents

@pytest.mark.merger(time_limit=2, max_length=2)
def test_opaque(data: bytes):
    assert hashlib.sha256(data).digest()[:8] != b"12345678"

@pytest.mark.merger(time_limit=2, max_length=2, exhaustive=True)
def test_opaque_exhaustive(data: bytes):
    assert hashlib.sha256(data).digest()[:8] != b"12345678"

@pytest.mark.merger(time_limit=2)
def test_does_not_raise(n: int):
    with pytest.raises(ZeroDivisionError):
        1 // n
"""
MISUSE = """\
import sys
import pytest

def test_unmarked(tmp_path):
    assert {name for name in sys.modules if name.startswith("merger.")} == {"merger.pytest_plugin"}

@pytest.mark.skip
@pytest.mark.merger
def test_skipped(n: int):
    assert n

@pytest.mark.merger
def test_fixture(tmp_path, n: int): ...

@pytest.mark.merger(seconds=3)
def test_unknown_option(n: int): ...
"""


def run(folder, tests):
    (folder / "src" / "shop").mkdir(parents=True)
    (folder / "src" / "shop" / "__init__.py").touch()
    (folder / "src" / "shop" / "prices.py").write_text(PRICES)
    (folder / "pytest.ini").write_text("[pytest]\npythonpath = src\n")
    (folder / "tests").mkdir()
    (folder / "tests" / "test_it.py").write_text(tests)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "merger.pytest_plugin",
        "--strict-markers",
        "-v",
    ]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    printed = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    return dict(re.findall(r"::(test_\w+) ([A-Z]+)", printed.stdout)), printed.stdout


@pytest.mark.slow
def test_marked_tests_are_checked(tmp_path):
    outcomes, printed = run(tmp_path, TESTS)
    assert outcomes == {
        "test_wrong": "FAILED",
        "test_right": "PASSED",
        "test_opaque": "PASSED",
        "test_opaque_exhaustive": "FAILED",
        "test_does_not_raise": "FAILED",
    }, printed
    assert "test_wrong(123456)" in printed
    incomplete = printed.partition("did not try every input")[2].partition("short test summary")[0]
    assert re.findall(r"::(\w+):", incomplete) == ["test_opaque"]


def test_unmarked_tests_load_nothing_and_misuse_is_named(tmp_path):
    outcomes, printed = run(tmp_path, MISUSE)
    assert list(outcomes.values()) == ["PASSED", "SKIPPED", "FAILED", "FAILED"], printed
    assert "cannot use the fixture `tmp_path`" in printed
    assert "the mark has no option seconds" in printed
