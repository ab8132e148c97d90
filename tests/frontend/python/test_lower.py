"""Lowering, on real modules and on what it must tell apart."""

import ast
import importlib
from pathlib import Path

import pytest

from merger.frontend.python import lower
from merger.frontend.python.taint import uniform_variables


@pytest.mark.parametrize(
    "name",
    ["base64", "calendar", "dataclasses", "difflib", "fractions", "functools", "heapq", "shlex"],
)
def test_every_function_of_a_library_module_is_lowered(name):
    path = Path(importlib.import_module(name).__file__)
    tree = ast.parse(path.read_bytes())
    functions = {
        (node.name, [*node.decorator_list, node][0].lineno)
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
    }
    assert functions <= lower.lower(tree, str(path), 0, [], {}).keys()


def test_lambdas_on_one_line_get_their_own_code():
    source = "made = lambda a: a + 1, lambda b: lambda c: c - 1, *[lambda d: d for _ in 'x']"
    sites, space = [], {}
    exec(source, space)
    candidates = lower.lower(ast.parse(source), "<string>", 0, sites, {})["<lambda>", 1]
    for function in (*space["made"], space["made"][1](0)):
        new = lower.counterpart(function.__code__, candidates, sites.__getitem__)
        assert new.co_varnames[0] == function.__code__.co_varnames[0]


@pytest.mark.parametrize(
    ("body", "uniform"),
    [
        ("for i in range(9):\n  n += i", ["i", "n"]),
        ("for i in range(9):\n  n += x", ["i"]),
        ("for i in range(9):\n  if x: n += 1", ["i"]),
        ("while x > n:\n  n += 1", []),
        ("for i in range(9):\n  try: x(); n = 1\n  except KeyError: pass", ["i"]),
        ("for i in range(9):\n  try: x(); n = 1\n  except* KeyError: pass", ["i"]),
        ("for i in range(9):\n  any((n := v) for v in x)", ["i"]),
    ],
)
def test_uniform_variables(body, uniform):
    (graph,) = lower.graphs(ast.parse(f"def f(x):\n n = 0\n {body}\n return n"))
    assert uniform_variables(graph) == uniform
