"""Every assertion in the programs is found, on each interpreter and however paths are merged."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import merger
from merger.checking.options import Options
from merger.frontend.source import InputError

PROGRAMS = Path(__file__).parent / "programs"


def interpreter(version):
    if version == "{}.{}".format(*sys.version_info):
        return None
    found = shutil.which(f"python{version}")
    if not found or subprocess.run([found, "-c", ""], capture_output=True).returncode:
        pytest.skip(f"Python {version} is not on PATH")
    return found


@functools.cache
def check(target, **options):
    return merger.check(str(PROGRAMS / target), Options(time_limit=600, **options))


def assert_finds_every_assertion(path, report):
    lines = enumerate(path.read_text().splitlines(), 1)
    expected = [n for n, text in lines if text.split()[:1] == ["assert"] and "# caught" not in text]
    assert expected
    # Some functions leave a generator in a `try`, whose clean-up the tracer does not run.
    assert [reason for reason in report.incomplete_because if "clean-up" not in reason] == []
    assert [(f.kind, f.line) for f in report.findings] == [("AssertionError", n) for n in expected]


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("name", ["classes.py", "control.py", "hidden_state.py"])
def test_features(name, version):
    report = check(name, python=interpreter(version))
    assert_finds_every_assertion(PROGRAMS / name, report)


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_type_parameters(tmp_path, version):
    path = Path(shutil.copy(PROGRAMS / "generics.py.txt", tmp_path / "generics.py"))
    assert_finds_every_assertion(path, check(path, python=interpreter(version)))


@pytest.mark.slow
def test_stepping_changes_nothing():
    traced, stepped = check("hidden_state.py", python=None), check("hidden_state.py", step=True)
    assert traced.paths.merged > 0
    assert (stepped.findings, stepped.paths) == (traced.findings, traced.paths)


def test_modules_of_a_package():
    assert_finds_every_assertion(PROGRAMS / "shop/orders.py", check("shop/orders.py"))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("finaliser", "__del__ does not run"),
        ("attribute_of_builtin_exception", "were fixed"),
        ("list_inside_native_object", "were fixed"),
        ("global_in_class_body", "making Local ran for real"),
        ("own_variables", "locals() uses variables"),
    ],
)
def test_what_is_not_followed_is_reported(name, reason):
    report = check(f"unfollowed.py:{name}")
    assert report.findings or reason in "\n".join(report.incomplete_because)
    assert not report.unconfirmed


def test_a_late_import_that_can_change_the_target_is_reported(tmp_path):
    (tmp_path / "plugin.py").write_text("import host\nhost.PLUGINS.append(1)\n")
    (tmp_path / "host.py").write_text("PLUGINS = []\ndef load():\n    import plugin\n")
    (reason,) = check(tmp_path / "host.py").incomplete_because
    assert "importing plugin ran for real" in reason


def test_following_a_library(tmp_path):
    path = tmp_path / "years.py"
    path.write_text(
        "def leap(year: int):\n"
        "    import calendar\n"
        "    assert year < 2097 or not calendar.isleap(year)\n"
    )
    assert check(path).verdict == "incomplete"
    assert_finds_every_assertion(path, check(path, follow=("calendar",)))
    with pytest.raises(InputError, match="calender for --follow"):
        check(path, follow=("calender",))


@pytest.mark.parametrize("library", ["collections", "typing"])
def test_following_a_library_that_the_tracer_uses(library):
    assert check("classes.py:named_tuple", follow=(library,)).findings


def test_code_that_is_too_deep_to_lower_runs_for_real(tmp_path):
    handlers = "".join(
        f"{' ' * n}try: raise KeyError\n{' ' * n}except KeyError as e:\n" for n in range(1, 9)
    )
    path = tmp_path / "deep.py"
    path.write_text(f"def deep(x: int):\n{handlers}{' ' * 9}assert x\n")
    assert [finding.line for finding in check(path).findings] == [18]
