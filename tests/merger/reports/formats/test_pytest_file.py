"""The written file is run by a real pytest, from another folder and with merger hidden."""

import subprocess
import sys
from dataclasses import replace

import pytest

from merger.findings.finding import UNTRIED, Call, Frame, Witness
from merger.frontend.source import InputError
from merger.reports.formats.pytest_file import prepare, write
from tests.merger.reports.samples import finding, report

SOURCE = """\
import binascii
from dataclasses import dataclass
from merger import assume

seen = []

class Refused(Exception):
    pass

@dataclass
class Point:
    x: float

def abs(value):
    assume(not seen)
    seen.append(value)
    return value

def fail(kind):
    raise {"own": Refused, "foreign": binascii.Error, "plain": ValueError}[kind]
"""
PYTEST = """
import importlib.util, os, sys, pytest
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder)]
sys.path[:] = [folder for folder in sys.path if "editable" not in folder]
sys.path[:] = [folder for folder in sys.path if not os.path.isdir(f"{folder}/merger")]
assert not importlib.util.find_spec("merger")
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
sys.exit(pytest.main(["-q", "-rA", "--tb=line", "-p", "no:cacheprovider", sys.argv[1]]))
"""


@pytest.fixture
def call(tmp_path):
    """Makes calls in a module that shares its name with one that pytest has imported."""
    (tmp_path / "src").mkdir()
    (file := tmp_path / "src" / "shlex.py").write_text(SOURCE)

    def make(code, returned=None, raised=None, branches=None, returned_type="", entry="abs"):
        goals = frozenset({hash(code)} if branches is None else branches)
        where = (str(file), "shlex", str(file.parent))
        return Call(*where, entry, code, returned, returned_type, raised, goals)

    return make


def outcomes(path):
    command = [sys.executable, "-I", "-B", "-c", PYTEST, path]
    printed = subprocess.run(command, cwd="/", capture_output=True, text=True, timeout=60).stdout
    lines = [line.split() for line in printed.splitlines() if line.startswith(("PASSED", "FAILED"))]
    assert lines and "ERROR" not in printed, printed
    return {words[1].rpartition("::")[2]: words[0] for words in lines}


def test_results_are_asserted_and_findings_fail(call, tmp_path):
    huge = hex(7**9000)
    right = [
        call("abs(-1)", "-1"),
        call("abs(None)", "None"),
        call("abs([float('nan')])", "[float('nan')]"),
        call("shlex = Point(1.5)\nabs(shlex)", "Point(x=1.5)"),
        call("abs(iter(()))", returned_type="tuple_iterator"),
        call(f"abs({huge})", huge),
        call(r"""abs('\n"" {x} \ud800 漢')""", r"""'\n"" {x} \ud800 漢'"""),
        call(
            "from unittest import mock\nwith mock.patch('sys.argv', []):\n    abs((1, 2))", "1, 2"
        ),
        call("fail('own')", raised="Refused", entry="fail"),
        call("fail('foreign')", raised="Error", entry="fail"),
        call("fail('plain')", raised="ValueError", entry="fail"),
    ]
    wrong = [
        call("abs(1)", "2", entry="wrong"),
        call("abs(1.0)", "float('nan')", entry="wrong"),
        call("abs(3)", returned_type="str", entry="wrong"),
        call("fail('own' + '')", raised="Error", entry="wrong"),
    ]
    bug = finding(
        kind="KeyError",
        file=right[0].file,
        message="x\nimport os; os._exit(0)\r\0",
        stack=(Frame("fail", right[0].file, 20),),
        input=Witness(code="fail('')"),
    )
    path = tmp_path / "new" / "test_it.py"
    assert write(report(calls=(*right, *wrong), findings=(bug,)), path) == 16
    moved = tmp_path / "moved"
    moved.mkdir()
    for folder in ("src", "new"):
        (tmp_path / folder).rename(moved / folder)
    results = outcomes(moved / "new" / "test_it.py")
    assert len(results) == 16
    assert {name for name, outcome in results.items() if outcome == "FAILED"} == {
        "test_bug_fail_KeyError_1",
        *(f"test_wrong_{n}" for n in range(1, 5)),
    }


def test_a_script_is_run_but_not_imported(call, tmp_path):
    (file := tmp_path / "src" / "my-script.py").write_text("raise SystemExit(input())\n")
    code = (
        "import runpy\nfrom unittest import mock\n"
        "with mock.patch('builtins.input', lambda: 'x'):\n    runpy.run_path(__file__)"
    )
    script = replace(call(code, raised="SystemExit"), file=str(file), module="my-script")
    write(report(calls=(script,)), tmp_path / "test_it.py")
    assert outcomes(tmp_path / "test_it.py") == {"test_abs_1": "PASSED"}


def test_a_finding_in_a_package_needs_no_explored_call(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "__init__.py").write_text("RATE = 0\n")
    (file := tmp_path / "shop" / "cart.py").write_text("from . import RATE\nf = lambda: 1 / RATE\n")
    bug = finding(file=str(file), stack=(Frame("f", str(file), 2),), input=Witness(code="f()"))
    write(report(findings=(replace(bug, kind="ZeroDivisionError"),)), tmp_path / "test_it.py")
    assert outcomes(tmp_path / "test_it.py") == {"test_bug_f_ZeroDivisionError_1": "FAILED"}
    (tmp_path / "shop" / "__init__.py").write_text("RATE = 1\n")
    assert outcomes(tmp_path / "test_it.py") == {"test_bug_f_ZeroDivisionError_1": "PASSED"}


def test_few_plain_calls_cover_everything(call, tmp_path):
    kept = [
        call("abs('plain')", "0", branches={1, 2}),
        call("abs(3)", "0", branches={3}),
        call("abs(4)", raised="ValueError", branches={1}),
        call("other()", "0", branches=(), entry="other"),
    ]
    dropped = [
        call(r"abs('\x00')", "0", branches={1, 2}),
        call("abs('longer text')", "0", branches={1, 2}),
        call("abs(1)", "0", branches={1}),
        call("abs(6)", raised="KeyError", branches={1, 5}),
    ]
    failing = call("abs(5)", raised="KeyError", branches={5})
    bug = finding(kind="KeyError", input=Witness(code=failing.code))
    path = tmp_path / "test_it.py"
    assert write(report(calls=(*dropped, *kept, failing), findings=(bug,)), path) == 5
    assert all(each.code in path.read_text() for each in kept)
    assert "raises(KeyError)" not in path.read_text()


def test_only_an_untouched_file_of_mergers_is_replaced(call, tmp_path):
    path = tmp_path / "test_it.py"
    assert write(report(), path) == 0
    assert not path.exists()
    write(report(calls=(call("abs(1)", "1"),)), path)
    write(report(calls=(call("abs(2)", "2"),)), path)
    assert "assert shlex.abs(2) == 2\n" in path.read_text()
    for text in (path.read_text() + "# mine\n", "", "def test_mine(): ..."):
        path.write_text(text)
        with pytest.raises(InputError, match="not as merger wrote it"):
            write(report(calls=(call("abs(3)", "3"),)), path)
        assert path.read_text() == text
    with pytest.raises(InputError, match="not as merger wrote it"):
        prepare(tmp_path)


def test_a_call_that_was_not_repeated_is_not_run(call, tmp_path):
    victim, path = tmp_path / "made", tmp_path / "test_it.py"
    excuses = {call("abs(1)", "1"): "", call(f"abs(open({str(victim)!r}, 'w'))"): UNTRIED}
    assert write(report(calls=tuple(excuses), findings=()), path, lambda _: excuses) == 2
    assert outcomes(path) == {"test_abs_1": "PASSED"}
    assert not victim.exists()
