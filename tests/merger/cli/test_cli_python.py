"""The command on Python targets, as a user runs it."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import merger as api
from merger import Options
from merger.checking.languages import language_of
from merger.checking.python.replaying import replay
from merger.findings.finding import Witness
from tests.merger.cli.test_cli import assert_refused, check_json, imported_by, in_process, merger
from tests.merger.reports.samples import finding

SHOP = """\
def share(total: int, people: int) -> int:
    if total < 0:
        raise ValueError("a debt")
    if total > 100:
        return total // (people - 3)
    return total
"""
C_SIDE = {"pycparser", "networkx", "pygdbmi", "merger.frontend.c", "merger.debugger.c", "merger.c"}
PYTHON_SIDE = {"merger.frontend.python", "merger.debugger.python", "merger.python"}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.py").write_text(SHOP)
    Path("a.c").write_text("int main(void) { return 0; }\n")


class TestUsage:
    @pytest.mark.parametrize(
        ("words", "cause"),
        [
            ("shop.py a.c", "shop.py is Python and a.c is not"),
            ("shop.py:share other.py", "one Python target at a time"),
            ("shop.py -I include", "-I is for C, and the target is Python"),
            ("shop.py --entry main", "module.py:function"),
            ("a.c --max-char 127", "--max-char is for Python, and the target is C"),
            ("a.c --emit-tests t.py", "--emit-tests is for Python"),
            ("shop.py --max-length -1", "--max-length must be from 0"),
            ("shop.py --max-char U+110000", "--max-char must be"),
            ("shop.py --max-char z", "not like 127"),
            ("shop.py --arg-count -1", "--arg-count must be"),
            ("shop.py --memory-limit 1", "--memory-limit must be"),
            ("shop.py --python=", "--python takes a path"),
            ("shop.py --follow lib/a.py", "--follow takes a name"),
            ("shop.py --factory Cart", "Class=function"),
            ("shop.py --factory A=f --factory A=g", "names A twice"),
            ("shop.py --emit-tests shop.py", "shop.py exists and is not as merger wrote it"),
            ("shop.py --emit-tests a.c/t.py", "Not a directory"),
        ],
    )
    def test_one_line_and_status_2(self, words, cause, capsys):
        assert_refused(in_process(capsys, "check", *words.split()), cause)
        assert Path("shop.py").read_text() == SHOP

    def test_the_language_follows_from_the_target(self):
        for target in ("shop.py", "gone.py", "shop.py:share", "a:b/c.py:Cart.add", "."):
            assert language_of([target]) == "Python"
        for target in ("a.c", "x.py:y/a.c", "a-b.python"):
            assert language_of([target]) == "C"

    def test_the_api_refuses_options_of_the_other_language(self):
        with pytest.raises(api.InputError, match="--script is for Python"):
            api.check("a.c", api.Options(script=True))

    def test_assume_loads_nothing_else(self):
        code = "import sys; from merger import assume; assume(1); print(*sys.modules); assume(0)"
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        assert "AssertionError" in done.stderr
        loaded = done.stdout.split()
        assert [name for name in loaded if name.startswith(("merger", "frontend"))] == ["merger"]

    def test_a_c_check_loads_nothing_of_pythons_side(self):
        assert not imported_by("check", "a.c") & PYTHON_SIDE


class TestChecks:
    def test_a_python_check_loads_nothing_of_cs_side(self):
        modules = imported_by("check", "shop.py:share")
        assert "merger.checking.python.checking" in modules
        assert not modules & {*C_SIDE, "rich"}

    def test_the_input_is_code(self):
        status, report = check_json("shop.py:share")
        [finding] = report["findings"]
        assert (status, finding["kind"], finding["line"]) == (1, "ZeroDivisionError", 5)
        assert list(finding["input"]) == ["code"]
        with pytest.raises(ZeroDivisionError):
            exec(SHOP + finding["input"]["code"], {})

    def test_own_raises_count_on_request(self):
        findings = check_json("shop.py", "--report-raises")[1]["findings"]
        assert [finding["kind"] for finding in findings] == ["ValueError", "ZeroDivisionError"]

    def test_a_finding_replays_from_anywhere_until_it_is_fixed(self):
        done = merger("check", "shop.py:share")
        for part in ("error[ZeroDivisionError]", "--> shop.py:5:", "input  share("):
            assert part in done.stdout
        [saved] = Path("merger-out").absolute().iterdir()
        assert json.loads(saved.read_text())["program"]["language"] == "Python"
        assert merger("replay", saved, cwd="/").returncode == 1
        Path("shop.py").write_text(SHOP.replace("people - 3", "3"))
        assert merger("replay", saved, cwd="/").returncode == 0

    def test_emitted_tests_pass_but_for_the_finding(self):
        report = check_json("shop.py", "--emit-tests", "tests/test_shop.py")[1]
        assert report["tests"] == {"file": "tests/test_shop.py", "count": 4}
        command = [sys.executable, "-m", "pytest", "-q", Path("tests/test_shop.py").absolute()]
        printed = subprocess.run(command, cwd="tests", capture_output=True, text=True).stdout
        assert "1 failed, 3 passed" in printed
        assert "test_bug_share_ZeroDivisionError_1" in printed


def test_a_text_that_names_the_stand_ins_does_not_bring_them_into_a_replay():
    Path("texts.py").write_text(
        "import os, sqlite3\n"
        "def connect(): return sqlite3.connect(os.environ['ADDRESS'])\n"
        "def f(text): return {True: 1}['ADDRESS' in os.environ]\n"
    )
    witness = Witness(code="f('with standins.database(')")
    failure = finding(kind="KeyError", file="texts.py", line=3, input=witness)
    assert replay("texts.py:f", Options(), failure)[0]
    code = "from merger.database import standins\nwith standins.database([]):\n    f('')"
    assert not replay("texts.py:f", Options(), replace(failure, input=Witness(code=code)))[0]
