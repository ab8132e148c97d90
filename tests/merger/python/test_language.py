"""Every assertion in the programs is found, and nothing else, on each interpreter."""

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
FIXED = "ran for real, so the values that it took were fixed"


def interpreter(version):
    if version == "{}.{}".format(*sys.version_info):
        return None
    found = shutil.which(f"python{version}")
    if not found or subprocess.run([found, "-c", ""], capture_output=True).returncode:
        pytest.skip(f"Python {version} is not on PATH")
    return found


@functools.cache
def check(target, **options):
    return merger.check(str(PROGRAMS / target), Options(time_limit=600, no_native=True, **options))


def gaps(report):
    return [reason.rpartition("/")[2] for reason in report.incomplete_because]


def assert_finds_every_assertion(path, report, expected_gaps=()):
    lines = enumerate(path.read_text().splitlines(), 1)
    expected = [n for n, text in lines if text.split()[:1] == ["assert"] and "# caught" not in text]
    assert expected
    assert gaps(report) == list(expected_gaps)
    assert [(f.kind, f.line) for f in report.findings] == [("AssertionError", n) for n in expected]
    assert not report.unconfirmed


def abandoned_generators(**lines):
    reason = "a generator was left inside a `try` or `with`, and its clean-up was not run"
    for entry, line in lines.items():
        yield f"control.py:{line}: {reason}"
        yield f"control.py: the inputs of {entry}: {reason}"


GAPS = {
    "classes.py": [],
    "control.py": [
        *abandoned_generators(generator_send=137, generator_throw=143, throw_through_yield_from=176)
    ],
    "hidden_state.py": [],
}
LATER = ["3.12", "3.13", pytest.param("3.14", marks=pytest.mark.slow)]


@pytest.mark.parametrize("version", ["3.11", *LATER])
@pytest.mark.parametrize("name", GAPS)
def test_features(name, version):
    report = check(name, python=interpreter(version))
    assert_finds_every_assertion(PROGRAMS / name, report, GAPS[name])


@pytest.mark.parametrize("version", LATER)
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


def test_what_is_not_followed_is_a_gap_at_its_line():
    report = check("unfollowed.py")
    assert (report.verdict, report.findings, report.unconfirmed) == ("incomplete", (), ())
    assert gaps(report) == [
        "unfollowed.py:21: the tracer keeps objects alive, so __del__ does not run",
        f"unfollowed.py:26: an operation {FIXED}",
        f"unfollowed.py:31: cycle {FIXED}",
        f"unfollowed.py:38: making Local {FIXED}",
        "unfollowed.py:51: locals() uses variables in a way that cannot be followed",
    ]


def test_a_late_import_that_can_change_the_target_is_reported(tmp_path):
    (tmp_path / "plugin.py").write_text("import host\nhost.PLUGINS.append(1)\n")
    (tmp_path / "host.py").write_text("PLUGINS = []\ndef load():\n    import plugin\n")
    assert gaps(check(tmp_path / "host.py")) == ["host.py:3: importing plugin ran for real"]


def test_following_a_library(tmp_path):
    path = tmp_path / "years.py"
    path.write_text(
        "def leap(year: int):\n"
        "    import calendar\n"
        "    assert calendar._nextmonth(year, 12) != (2097, 1)\n"
    )
    assert (check(path).findings, gaps(check(path))) == ((), [f"years.py:3: _nextmonth {FIXED}"])
    assert_finds_every_assertion(path, check(path, follow=("calendar",)))
    with pytest.raises(InputError, match="calender for --follow"):
        check(path, follow=("calender",))


@pytest.mark.parametrize("library", ["collections", "typing"])
def test_following_a_library_that_the_tracer_uses(library):
    report = check("classes.py:named_tuple", follow=(library,))
    assert [(f.kind, f.input.code) for f in report.findings] == [
        ("AssertionError", "named_tuple(100)")
    ]
    assert gaps(report) == []


def test_code_that_is_too_deep_to_lower_runs_for_real(tmp_path):
    handlers = "".join(
        f"{' ' * n}try: raise KeyError\n{' ' * n}except KeyError as e:\n" for n in range(1, 9)
    )
    path = tmp_path / "deep.py"
    path.write_text(f"def deep(x: int):\n{handlers}{' ' * 9}assert x\n")
    assert [(f.line, f.input.code) for f in check(path).findings] == [(18, "deep(0)")]
    assert f"deep.py: the inputs of deep: deep {FIXED}" in gaps(check(path))


def test_inputs_are_drawn_beside_a_table_that_is_too_large_to_walk(tmp_path):
    path = tmp_path / "large.py"
    path.write_text(
        "class Table:\n"
        "    ROWS = list(range(250_000))\n"
        "def target(a: tuple[int, bool], table: type[Table], b: tuple[bool, int]):\n"
        "    assert (a[0], b[1]) != (7, 77)\n"
    )
    assert_finds_every_assertion(path, check(f"{path}:target"))
