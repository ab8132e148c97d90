"""What a batch is to run, and the identity by which it is known again."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

from merger.bench.running.jobs import Job
from merger.bench.running.supervisor import Bounds
from merger.bench.store import FILE, Identity
from merger.checking.options import Options
from merger.frontend import limits
from merger.frontend.source import InputError
from merger.juliet.case import AnyCase, map_paths

_GRACE_SECONDS = 10.0
"""How long a check may overrun its own time limit before it is killed."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    suite: str
    cases: Sequence[AnyCase]
    levels: Sequence[Options]
    repeats: int
    apart: bool
    check_memory: int
    settings: Mapping[str, str]
    """By flag, each one that can change a row. One that is not given is empty."""

    def __len__(self) -> int:
        return len(self.cases) * self.repeats * len(self.levels)

    def __iter__(self) -> Iterator[Job]:
        """The levels take turns, so that a busy hour slows them alike."""
        runs = product(self.cases, range(self.repeats), self.levels)
        for number, (case, repeat, level) in enumerate(runs):
            options = replace(level, random_seed=level.random_seed + repeat)
            yield Job(case, options, self.apart, repeat, number)

    @property
    def bounds(self) -> Bounds:
        seconds = self.levels[0].time_limit * (1 + self.apart) + _GRACE_SECONDS
        return Bounds(seconds, self.check_memory)

    def identity(self, versions: Mapping[str, str]) -> Identity:
        """A case's digest covers its flags, its answer and its files, but not where they are."""

        @cache
        def of_path(path: Path) -> bytes:
            return b"".join(hashlib.sha256(data).digest() for _, data in files_at(path))

        def of_case(case: AnyCase) -> str:
            about = ascii(map_paths(case, lambda path: Path(path.name))).encode()
            return hashlib.sha256(b"".join([about, *map(of_path, case.needs())])).hexdigest()[:32]

        return Identity(self.settings, versions, {case.name: of_case(case) for case in self.cases})


def files_at(path: Path) -> Iterator[tuple[Path, bytes]]:
    """A file, or those under a folder. What cannot be read is left for the check to report."""
    for file in sorted(_files_under(path)) if os.path.isdir(path) else [path]:
        with suppress(InputError):
            yield file, limits.read_file(file, limits.SOURCE)


def _files_under(top: Path) -> Iterator[Path]:
    """Without what changes when a batch runs."""
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = (
            name
            for name in subfolders
            if name != "__pycache__" and not os.path.exists(Path(folder, name, FILE))
        )
        yield from (Path(folder, name) for name in names)
