"""What native code reads or changes is merge state, and harmless calls still merge."""

import ast

import pytest

from tests.merger.python.test_language import PROGRAMS, assert_finds_every_assertion, check


def entries(name):
    nodes = ast.parse((PROGRAMS / name).read_text()).body
    return [n for n in nodes if isinstance(n, ast.FunctionDef) and not n.name.startswith("_")]


def test_paths_that_differ_in_native_state_do_not_merge():
    report = check("native_state.py")
    assert_finds_every_assertion(PROGRAMS / "native_state.py", report)
    assert report.paths.merged > 0


@pytest.mark.slow
def test_nor_do_they_where_that_state_has_models(tmp_path):
    path, imports = (
        tmp_path / "modelled.py",
        "import collections, contextlib, decimal, functools, io\n",
    )
    path.write_text((PROGRAMS / "native_state.py").read_text() + imports)
    assert_finds_every_assertion(path, check(path))


def test_harmless_calls_merge_and_are_clean():
    report = check("harmless.py")
    assert report.verdict == "clean"
    assert report.paths.total < 2**8


def test_input_that_library_code_could_reach_is_a_gap():
    reasons = check("ambient.py").incomplete_because
    lines = {int(reason.split("ambient.py:")[1].split(":")[0]) for reason in reasons}
    missed = [
        n.name for n in entries("ambient.py") if not lines & {*range(n.lineno, n.end_lineno + 1)}
    ]
    assert missed == []
