"""A target may use the names of merger's own packages, and may import `assume` from merger."""

import venv

import pytest

from merger import Options, check

OURS = ("frontend", "debugger", "juliet", "merger")
MORE = "def more(n):\n    return n + 1\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def package(root, dotted, text):
    """Makes the module, and the packages around it."""
    *folders, name = dotted.split(".")
    for depth in range(len(folders)):
        write(root.joinpath(*folders[: depth + 1], "__init__.py"), "")
    return write(root.joinpath(*folders, f"{name}.py"), text)


def assert_fails_only_on_77(path, **options):
    report = check(f"{path}:target", Options(time_limit=600, no_native=True, **options))
    assert [finding.input.code for finding in report.findings] == ["target(77)"]
    assert report.incomplete_because == ()


@pytest.mark.parametrize("suffix", ["", ".python"], ids=["modules", "packages"])
@pytest.mark.parametrize("place", ["project", "elsewhere"])
def test_imports_named_like_ours_are_the_targets(tmp_path, monkeypatch, place, suffix):
    names = [name + suffix for name in OURS]
    for name in names:
        package(tmp_path / place, name, MORE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "elsewhere"))
    total = " + ".join(f"{name}.more(x)" for name in names)
    source = f"import {', '.join(names)}\ndef target(x: int):\n    assert {total} != 312\n"
    path = write(tmp_path / "project/main.py", source)
    assert_fails_only_on_77(path, follow=OURS * (place == "elsewhere"))


@pytest.mark.parametrize("name", ["merger", "merger.debugger.python.runs", "frontend.python"])
def test_a_target_named_like_our_modules_is_not_taken_for_them(tmp_path, name):
    source = (
        "import warnings\n"
        "warnings.filterwarnings('error', module=__name__ + '$')\n"
        "def target(x: int):\n"
        "    if sorted({x})[0] == 77:\n"
        "        warnings.warn('blamed on this module')\n"
    )
    assert_fails_only_on_77(package(tmp_path, name, source))


@pytest.mark.parametrize("is_installed", [True, False])
def test_assume_needs_no_installed_merger(tmp_path, is_installed):
    source = (
        "from merger import assume\ndef target(x: int):\n    assume(x > 76)\n    assert x > 77\n"
    )
    if not is_installed:
        venv.create(tmp_path / "bare", symlinks=True)
    python = None if is_installed else str(tmp_path / "bare/bin/python")
    assert_fails_only_on_77(write(tmp_path / "project/main.py", source), python=python)
