"""Measures a campaign, and keeps the result on disk."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.fuzzing.campaigns import Campaign
from benchmarks.fuzzing.subjects import Subject
from benchmarks.gcov import CountingBuild
from benchmarks.processes import new_trial
from merger.checking.saved import prepare_folder, write_atomically

_SIXTIETHS = 0, 1, 2, 3, 4, 6, 8, 10, 15, 20, 30, 40, 50, 60
"""gcov takes a while, so it counts only at these parts of the limit."""


def times(limit: float) -> list[float]:
    return [limit * (part / 60) for part in _SIXTIETHS]


@dataclass(frozen=True)
class Run:
    limit: float
    covered: list[int]
    """The branches that were taken by each of `times(limit)`. Empty for a subject with a bug."""
    branches: int
    unreplayed: int
    """Inputs that crashed or hung the plain build."""
    bug_seconds: float | None
    findings: list[str]
    first_run: float | None
    runs_a_second: float | None
    peak_bytes: int
    failure: str


def measure(subject: Subject, tool: Callable[[Campaign], None], limit: float, seed: int) -> Run:
    with new_trial() as trial:
        subject.copy_to(trial.folder)
        tool(campaign := Campaign(subject, trial, limit, seed))
    counts = ([], 0, 0) if subject.bug else coverage(subject, campaign.inputs.values(), limit)
    return Run(
        limit,
        *counts,
        bug_seconds=campaign.bug_seconds,
        findings=sorted(map(str, campaign.faults)),
        first_run=campaign.first_run,
        runs_a_second=campaign.runs_a_second,
        peak_bytes=trial.peak_bytes,
        failure=campaign.failure,
    )


def coverage(
    subject: Subject, inputs: Iterable[tuple[float, bytes]], limit: float
) -> tuple[list[int], int, int]:
    """The first three counts of a Run."""
    covered, unreplayed, waiting = [], 0, sorted(inputs)
    with new_trial() as trial:
        subject.copy_to(trial.folder)
        build = CountingBuild(trial, subject.arguments)
        functions = build.functions()
        for now in times(limit):
            if due := [data for when, data in waiting if when <= now]:
                del waiting[: len(due)]
                unreplayed += build.replay(due)
                functions = build.functions()
            covered.append(sum(len(each.taken) for each in functions))
    return covered, sum(each.branches for each in functions), unreplayed


@dataclass(frozen=True)
class Store:
    folder: Path
    limit: float

    def _path(self, subject: Subject, tool: str, seed: int) -> Path:
        return self.folder / tool / f"{subject.name}-{self.limit:g}s-{seed}.json"

    def get(self, subject: Subject, tool: str, seed: int) -> Run | None:
        path = self._path(subject, tool, seed)
        return Run(**json.loads(path.read_text())) if path.exists() else None

    def put(self, subject: Subject, tool: str, seed: int, run: Run) -> None:
        prepare_folder((path := self._path(subject, tool, seed)).parent)
        write_atomically(path, json.dumps(asdict(run)) + "\n")

    def forget(self, subject: Subject, tool: str, seed: int) -> None:
        self._path(subject, tool, seed).unlink(missing_ok=True)
