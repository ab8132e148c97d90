"""Turns a seed into a program of a useful size, with fitted checks."""

import functools
from dataclasses import dataclass
from random import Random

from tests.merger.random_programs import counters, sequences
from tests.merger.random_programs.draft import Lines, draft
from tests.merger.random_programs.oracle import Failure, TooManyRuns, run_every_input
from tests.merger.random_programs.sites import Site, fit

_PATHS = range(24, 201)
_MAX_LINES = 220
_OTHER_DRAFTS = {"counters": counters.draft, "sequences": sequences.draft}


@dataclass(frozen=True)
class Program:
    source: str
    stdin_bytes: int
    sites: frozenset[Failure]
    """The failures that were written into it, reachable or not."""
    intended: frozenset[Failure]
    """Those that were fitted to be reachable. Only the oracle says which are."""


@functools.cache
def generate(seed: int, family: str = "states") -> Program:
    random, other = Random(seed), _OTHER_DRAFTS.get(family)
    stdin_bytes = 0 if other else random.choice([0, 0, 0, 0, 0, 0, 0, 0, 2, 3])
    fewest_bugs = random.choice([0, 1, 1, 2] if other else [0, 2, 2, 3, 3, 3])
    while True:
        lines = other(random) if other else draft(random, stdin_bytes)
        program = _attempt(random, lines, stdin_bytes)
        if program and len(program.intended) >= fewest_bugs:
            return program


def _attempt(random: Random, lines: Lines, stdin_bytes: int) -> Program | None:
    if len(lines) > _MAX_LINES:
        return None
    numbers = {line: n for n, line in enumerate(lines, 1) if not isinstance(line, str)}
    probed = _render(lines, {site: site.probe(index) for index, site in enumerate(numbers)})
    try:
        runs = run_every_input(probed, stdin_bytes, sanitize=False)
    except TooManyRuns:
        return None
    if len({run.path for run in runs}) not in _PATHS:
        return None
    texts, failing = fit(random, list(numbers), [run.probes for run in runs])
    return Program(
        _render(lines, texts),
        stdin_bytes,
        frozenset((line, site.kind) for site, line in numbers.items() if site.kind),
        frozenset((numbers[site], site.kind) for site in failing),
    )


def _render(lines: Lines, texts: dict[Site, str]) -> str:
    rows, depth = [], 0
    for line in lines:
        text = line if isinstance(line, str) else texts[line]
        depth -= text.startswith("}")
        rows.append("    " * (depth - text.endswith((":", ":;"))) + text + "\n")
        depth += text.endswith("{")
    return "".join(rows)
