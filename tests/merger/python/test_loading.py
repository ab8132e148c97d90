"""Of several modules, those that can be imported are checked, and lowered when they are needed."""

import math

import pytest

from merger import Options, check
from merger.checking.python.session import open_session

PADDING = "def _unused(a):\n" + "    a.b().c()\n" * 1300


def package(folder, **modules):
    (root := folder / "kit").mkdir()
    for name, source in {"__init__": "", **modules}.items():
        (root / f"{name}.py").write_text(source)
    return str(root)


def test_a_module_that_fails_exits_or_dies_is_left_out(tmp_path):
    modules = {"a": "import missing_module", "b": "raise SystemExit", "c": "import os; os._exit(1)"}
    report = check(package(tmp_path, **modules, d="def f(n: int):\n    return 1 // n\n"))
    assert [finding.input.code for finding in report.findings] == ["f(0)"]
    assert sorted(name[-4:] for name in report.unimported) == ["a.py", "b.py", "c.py"]
    assert not report.complete


@pytest.fixture
def large(tmp_path):
    return package(
        tmp_path,
        front="from kit import _table\ndef f(n: int):\n    return _table.STEPS['go'](n)\n",
        _table="from kit._steps import go\nSTEPS = {'go': go}\n",
        _steps=f"{PADDING}def go(n):\n    return 1 // (n - 4321) if n > 0 else 0\n",
        other=f"{PADDING}def g(n: int):\n    return n if n else 1\n",
    )


@pytest.mark.slow
def test_a_large_package_is_lowered_as_entries_need_it(large):
    def lowered():
        return {session.files[site.file].rpartition("/")[2] for site in session.sites.values()}

    with open_session(large, Options()) as (session, _):
        front, other = session.wait_until_ready(math.inf)
        assert lowered() == set()
        session.prepare(front)
        assert lowered() == {"front.py", "_steps.py"}
        session.prepare(other)
        assert lowered() == {"front.py", "_steps.py", "other.py"}


@pytest.mark.slow
def test_lowering_late_loses_nothing(large):
    report = check(large, Options(no_native=True))
    assert [finding.input.code for finding in report.findings] == ["f(4321)"]
    assert report.complete
    assert (report.branches.covered, report.branches.total) == (4, 4)


def test_an_import_that_can_do_without_an_effect_goes_on(tmp_path):
    probe = "import subprocess\ntry:\n    N = len(subprocess.check_output('true'))\n"
    trying = f"{probe}except OSError:\n    N = None\ndef f():\n    return N + 1\n"
    asking = "import platform\nBITS = platform.architecture()\ndef g(n: int):\n    return 1 // n\n"
    report = check(package(tmp_path, a=trying, b=asking), Options(no_native=True))
    assert [finding.input.code for finding in report.findings] == ["g(0)"]
    assert [finding.input.code for finding in report.doubtful] == ["f()"]
    assert any("running true was blocked during import" in r for r in report.incomplete_because)
