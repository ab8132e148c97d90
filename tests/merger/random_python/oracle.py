"""Runs a program on every input in plain Python. Knows nothing of merger."""

import contextlib
import io
import itertools
import traceback
from dataclasses import dataclass

from tests.merger.random_programs.oracle import Failure

_FILE = "<program>"
SIGNATURE = "def target(a: bool, b: bool, c: bool, i: int, j: int):\n    m, n = i % 3, j % 2"
"""A program uses only `m` and `n`, so these inputs stand for all."""
INPUTS = tuple(itertools.product(*[(False, True)] * 3, range(3), range(2)))


@dataclass(frozen=True)
class Run:
    failure: Failure | None
    probes: tuple[tuple[int, ...], ...]
    """The arguments of each call of `probe`."""


def run_every_input(source: str) -> list[Run]:
    """Each run has a fresh module. What a `raise` statement lets out is no failure."""
    code, lines = compile(source, _FILE, "exec"), source.split("\n")

    def run(arguments: tuple[int, ...]) -> Run:
        probes, failure = [], None
        module = {"__name__": "program", "probe": lambda *values: probes.append(values)}
        exec(code, module)
        try:
            module["target"](*arguments)
        except Exception as error:
            frames = traceback.walk_tb(error.__traceback__)
            line = [number for frame, number in frames if frame.f_code.co_filename == _FILE][-1]
            if not lines[line - 1].lstrip().startswith("raise "):
                failure = line, type(error).__name__
        return Run(failure, tuple(probes))

    with contextlib.redirect_stdout(io.StringIO()):
        return [run(arguments) for arguments in INPUTS]


def reachable_failures(source: str) -> frozenset[Failure]:
    return frozenset(run.failure for run in run_every_input(source) if run.failure)
