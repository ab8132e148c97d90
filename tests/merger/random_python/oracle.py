"""Runs a program on every input in plain Python. Knows nothing of merger."""

import contextlib
import contextvars
import io
import itertools
import traceback
import warnings
from dataclasses import dataclass

from tests.merger.random_programs.oracle import Failure

_FILE = "<program>"
INPUTS = tuple(itertools.product(*[(False, True)] * 3, range(3), range(2)))
"""A program uses only `m` and `n`, so these inputs stand for all."""


def signature(parameter: str = "") -> str:
    """With `parameter`, two more of that class. The program uses only whether they are one."""
    more = f", first: {parameter}, second: {parameter}" if parameter else ""
    return f"def target(a: bool, b: bool, c: bool, i: int, j: int{more}):\n    m, n = i % 3, j % 2"


@dataclass(frozen=True)
class Run:
    failure: Failure | None
    probes: tuple[tuple[int, ...], ...]
    """The arguments of each call of `probe`."""


def run_every_input(source: str) -> list[Run]:
    """Each run has a fresh module. What a `raise` statement lets out is no failure."""
    code, lines = compile(source, _FILE, "exec"), source.split("\n")

    def run(arguments: tuple[int, ...], aliased: bool) -> Run:
        probes, failure = [], None
        module = {"__name__": "program", "probe": lambda *values: probes.append(values)}
        exec(code, module)
        if make := module["target"].__annotations__.get("first"):
            first = make()
            arguments = *arguments, first, first if aliased else make()
        try:
            with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
                contextvars.Context().run(module["target"], *arguments)
        except Exception as error:
            frames = traceback.walk_tb(error.__traceback__)
            line = [number for frame, number in frames if frame.f_code.co_filename == _FILE][-1]
            if not lines[line - 1].lstrip().startswith("raise "):
                failure = line, type(error).__name__
        return Run(failure, tuple(probes))

    aliasings = (False, True) if ", first: " in source else (False,)
    return [run(arguments, aliased) for arguments in INPUTS for aliased in aliasings]


def reachable_failures(source: str) -> frozenset[Failure]:
    return frozenset(run.failure for run in run_every_input(source) if run.failure)
