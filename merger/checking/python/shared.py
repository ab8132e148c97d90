"""A Python target in several processes. Each imports it for itself."""

from __future__ import annotations

import marshal
import math
import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from merger.checking.options import Options
from merger.checking.parallel.relocation import Relocation
from merger.checking.parallel.subject import Shared
from merger.checking.python.session import Imported, imported
from merger.debugger.python.session import Entry, Prefix, Session
from merger.engine.parallel.shared import Bug
from merger.findings.finding import Finding
from merger.frontend.source import InputError
from merger.python.settings import Settings
from merger.python.target import PythonTarget
from merger.python.values import Atoms
from merger.solver.backend import preload
from merger.terms.term import Term

_LARGEST_DATA_FILE = 1 << 20
"""A package may read its small files when it is imported. Data sets are not worth sending."""


class _HashedAtoms(Atoms):
    """Numbers things by their contents, so that a constant in a formula means the same in every
    executor. An object's token holds such a number beside two more bits."""

    def _fresh(self, key: Hashable) -> int:
        return int.from_bytes(blake2b(_serialized(key), digest_size=8).digest()) >> 2


def _serialized(key: Any) -> bytes:
    if isinstance(key, Term):
        key = [key.sort, key.value]
    elif type(key) is frozenset:
        key = ["set", *sorted(map(_serialized, key))]
    elif type(key) is tuple:
        key = tuple(map(_serialized, key))
    return marshal.dumps(key, 2)


class SharedPython(PythonTarget):
    undrawn: frozenset[Term] = frozenset()

    def __init__(
        self,
        session: Session,
        entry: Entry,
        options: Options,
        user_paths: dict[str, str],
        sources: Hashable,
    ) -> None:
        super().__init__(session, entry, options.subset(Settings), user_paths)
        self._sources = sources
        self.heap.atoms = _HashedAtoms()
        self.dialect, self.bugs = session.adopted, self._bugs
        self.fixed_goals = self.branch_goals.bit_length()
        self.samples = self._runs if options.keep_calls or options.keep_lines else []

    @property
    def outline(self) -> Hashable:
        sites = tuple((n, s.hook, s.file, s.line) for n, s in self.session.sites.items())
        return self._entry.name, sites, self._sources

    def goal_of(self, bug: Bug) -> int:
        return self.bug(*bug)

    def position(self, resume: object) -> tuple[int, int]:
        assert isinstance(resume, Prefix)
        return resume

    def hear(self, branches: int, findings: Mapping[int, Finding], samples: Sequence[Any]) -> None:
        self.findings.update(findings)
        if branches:
            self._covered.update(side for side, bit in self._bits.items() if bit & branches)
        for useful, values in samples:
            self._keep_run(useful and bool(branches), values)


def sources_of(session: Session, options: Options) -> Hashable:
    """A hash of each followed file and of the specification. Call it right after the import."""
    hashes = []
    for file in filter(None, [*session.files, options.spec]):
        with suppress(OSError):  # generated code has no file
            hashes.append(blake2b(Path(file).read_bytes()).hexdigest())
    return tuple(hashes)


@dataclass(frozen=True)
class PythonProject:
    target: str
    modules: tuple[tuple[str, str], ...]
    """The file of each entry, and the folder from which it is imported."""
    own_files: tuple[str, ...]
    left_out: frozenset[str] = frozenset()

    @staticmethod
    def of(target: str, found: Imported) -> PythonProject:
        own = (found.session.files[index] for index in found.session.own_files)
        modules = tuple(dict.fromkeys((entry.file, entry.root) for entry in found.entries))
        return PythonProject(target, modules, tuple(filter(os.path.isfile, own)), found.left_out)

    def files(self, options: Options) -> set[str]:
        """Its own modules, those beside it, and all of its package. A worker needs the rest."""
        found = set(map(Path, self.own_files))
        for file, root in self.modules:
            found.update([Path(file), *Path(root).glob("*.py")])
            package = Path(root, Path(file).relative_to(root).parts[0])
            found.update(
                path
                for path in package.rglob("*")
                if path.is_file() and not any(map(_is_hidden, path.relative_to(package).parts))
                if path.suffix in (".py", ".so") or path.stat().st_size <= _LARGEST_DATA_FILE
            )
        return {str(path) for path in found if path.is_file()}

    @contextmanager
    def open(self, options: Options, relocation: Relocation) -> Iterator[Callable[[int], Shared]]:
        target = relocation.root * self.target.startswith("/") + self.target
        left_out = [relocation.root * file.startswith("/") + file for file in self.left_out]
        with imported(target, options, math.inf, left_out, waiting=lambda *_: preload()) as found:
            session, user_paths, entries, prepared = (
                found.session,
                found.user_paths,
                found.entries,
                0,
            )
            sources = sources_of(session, options)

            def target_of(number: int) -> Shared:
                """Objects are named as entries are prepared, so none is left out."""
                nonlocal prepared
                refusals = [session.prepare(entry) for entry in entries[prepared : number + 1]]
                prepared = number + 1
                if number >= len(entries) or refusals[-1]:
                    raise InputError(f"{self.target} is not the same there")
                return SharedPython(session, entries[number], options, user_paths, sources)

            yield target_of


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"
