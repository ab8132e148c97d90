"""A C program in several processes. Each builds it for itself."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from glob import escape, glob
from typing import Any

from merger.c.building.lowering import Built
from merger.c.building.program import under_gdb
from merger.c.building.project import Sources
from merger.c.building.settings import Settings
from merger.c.target import CTarget
from merger.checking.options import Options
from merger.checking.parallel.relocation import Relocation
from merger.checking.parallel.subject import Shared
from merger.debugger.c.records import Prefix
from merger.debugger.c.session import Session
from merger.debugger.tools import scratch_folder
from merger.engine.parallel.shared import Bug
from merger.findings.finding import Finding, Witness
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.harness import INCLUDE
from merger.frontend.c.syntax import preprocess
from merger.frontend.source import Position

_MARKED_FILE = re.compile(r'^# \d+ "([^<\n].*?)"(?: \d)*$', re.MULTILINE)
_PATH_FLAG = re.compile(r"(-I|-i[a-z]+|)(/.*)", re.DOTALL)
_BUILD_TIME = re.compile(r"\d\d:\d\d:\d\d|[A-Z][a-z]{2} [ \d]\d \d{4}")
"""What `__TIME__` and `__DATE__` give."""
_INSTALLED = "/usr/include/", "/usr/lib/", f"{INCLUDE}/"


class SharedC(CTarget):
    dialect = 0

    def __init__(self, built: Built, session: Session, keep_lines: bool) -> None:
        super().__init__(built, session, keep_lines)
        goals = self.plan.goals
        self.bugs, self.samples = goals.bugs, self.tests
        self._fixed_bugs = tuple(goals.bugs)
        self.fixed_goals = goals.of_side(goals.branch_count + len(goals.bugs)).bit_length() - 1
        self.undrawn = frozenset(self.seed(b"").model)

    @cached_property
    def outline(self) -> Hashable:
        plan = self.plan
        traced = tuple(site.traced for site in plan.sites)
        storages = tuple(
            (each.area, each.owner and each.owner.name) for each in plan.aliases.storages
        )
        bugs = tuple((kind, os.path.basename(file), line) for kind, file, line in self._fixed_bugs)
        return _plain(plan), traced, storages, bugs, plan.goals.branches

    def goal_of(self, bug: Bug) -> int:
        return self.plan.goals.bug(bug[0], Position(*bug[1:]))

    def position(self, resume: object) -> tuple[int, int]:
        assert isinstance(resume, Prefix)
        return resume.events, resume.trail

    def hear(
        self, branches: int, findings: Mapping[int, Finding], samples: Sequence[Witness]
    ) -> None:
        self.findings.update(findings)
        self.cover(branches, *samples)


def _plain(plan: Plan) -> Hashable:
    """The program as plain data. Texts stay text, so that a moved `__FILE__` can be moved back."""
    program = plan.program
    named: list[object] = [*program.globals, *program.functions]
    for cfg in plan.cfgs.values():
        named += [*cfg.function.blocks, *cfg.variables]
    numbers = {id(item): number for number, item in enumerate(named)}

    def plain(part: Any) -> Hashable:
        match part:
            case _ if id(part) in numbers:
                return (numbers[id(part)],)
            case Position():
                return part.line
            case ir.Array() | ir.Record():
                return part.size
            case str() | bytes():
                return _BUILD_TIME.sub("", os.fsdecode(part))
            case tuple() | list():
                return tuple(map(plain, part))
            case _ if is_dataclass(part):
                return type(part).__name__, *(plain(getattr(part, f.name)) for f in fields(part))
        return repr(part)

    data = [(g.data, g.size - len(g.data), [*g.pointers.items()]) for g in program.globals]
    variables = [(v.name, v.type) for cfg in plan.cfgs.values() for v in cfg.variables]
    return plain([data, variables, [(site.function.name, site.step) for site in plan.sites]])


@dataclass(frozen=True)
class CProject:
    sources: Sources

    def files(self, options: Options) -> Iterator[str]:
        """The system's headers and libraries are not sent."""
        common = options.subset(Settings).common_flags()
        for path, flags in self.sources.all_flags(common).items():
            yield path
            for marked in set(_MARKED_FILE.findall(preprocess.preprocess(path, flags))):
                name = os.fsdecode(re.sub(r"\\(.)", r"\1", marked).encode("latin-1"))
                if os.path.isfile(name) and not name.startswith(_INSTALLED):
                    yield name
        for folder in options.library_dirs:
            for library in options.libraries:
                name = library[1:] if library.startswith(":") else f"lib{library}.*"
                yield from filter(os.path.isfile, glob(os.path.join(escape(folder), name)))

    @contextmanager
    def open(self, options: Options, relocation: Relocation) -> Iterator[Callable[[int], Shared]]:
        def moved(flag: str) -> str:
            found = _PATH_FLAG.fullmatch(flag)
            return found[1] + relocation.path(found[2]) if found else flag

        flags = {moved(path): list(map(moved, own)) for path, own in self.sources.flags.items()}
        settings = replace(
            options.subset(Settings),
            include_dirs=tuple(map(relocation.path, options.include_dirs)),
            library_dirs=tuple(filter(os.path.isdir, map(relocation.path, options.library_dirs))),
        )
        sources = replace(self.sources, flags=flags)
        with scratch_folder() as scratch, under_gdb(sources, settings, scratch) as (built, session):
            yield lambda number: SharedC(built, session, options.keep_lines)
