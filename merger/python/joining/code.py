"""The lowered functions, as syntax trees. Each file is lowered again, just as the child did."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, Signature
from typing import Any

from merger.debugger.python.session import Session
from merger.frontend.limits import read_python
from merger.frontend.python import lower
from merger.frontend.python.sites import Site
from merger.frontend.python.taint import uniform_variables
from merger.frontend.source import InputError
from merger.python.pure import Unmodelled

Definition = ast.FunctionDef | ast.Lambda


@dataclass
class File:
    """`sites` begins with the one that the session knows as `first`. A prelude's has None."""

    index: int
    sites: list[Site]
    definitions: dict[int, Definition]
    first: int | None
    is_own: bool

    def yields(self, definition: Definition) -> bool:
        return bool(self.sites[lower.entry_of(definition) or 0].detail[2])


class Code:
    """A function's definition. Its file is lowered only when it is called."""

    def __init__(self, files: Files, place: tuple[File, Definition] | Site) -> None:
        self._files, self._place = files, place

    @cached_property
    def found(self) -> tuple[File, Definition]:
        return self._files.find(self._place) if isinstance(self._place, Site) else self._place

    @cached_property
    def signature(self) -> Signature:
        """Every parameter is optional here, since the defaults belong to the function."""
        given = self.found[1].args
        kinds = (
            (given.posonlyargs, Parameter.POSITIONAL_ONLY, None),
            (given.args, Parameter.POSITIONAL_OR_KEYWORD, None),
            ([given.vararg], Parameter.VAR_POSITIONAL, Parameter.empty),
            (given.kwonlyargs, Parameter.KEYWORD_ONLY, None),
            ([given.kwarg], Parameter.VAR_KEYWORD, Parameter.empty),
        )
        return Signature(
            [Parameter(it.arg, kind, default=by) for each, kind, by in kinds for it in each if it]
        )


class Files:
    """`generated` has the source of each file that a dataclass has made."""

    def __init__(self, session: Session, generated: dict[str, str]) -> None:
        self._session, self._generated = session, generated
        self._files: dict[int, File | None] = {}

    def find(self, entry: Site) -> tuple[File, Definition]:
        if entry.file not in self._files:
            self._files[entry.file] = self._lowered(entry.file)
        if file := self._files[entry.file]:
            for number, definition in file.definitions.items():
                site = file.sites[number]
                if (_heading(site), site.detail) == (_heading(entry), entry.detail):
                    return file, definition
        raise Unmodelled

    def _lowered(self, index: int) -> File | None:
        session, sites = self._session, list[Site]()
        path = session.files[index]
        theirs = {number: site for number, site in session.sites.items() if site.file == index}
        try:
            tree = ast.parse(self._generated.get(path) or read_python(path))
        except (InputError, OSError, SyntaxError, ValueError):
            return None
        graphs = [graph for graph in lower.graphs(tree) if graph.candidates] if theirs else []
        uniform = {graph.line: uniform_variables(graph) for graph in graphs}
        definitions = lower.definitions(lower.lowered(tree, index, sites, uniform))
        if theirs and [*map(_heading, sites)] != [*map(_heading, theirs.values())]:
            return None
        first = min(theirs, default=None)
        return File(index, sites, definitions, first, index in session.own_files)


def _heading(site: Site) -> tuple[Any, ...]:
    return site.hook, site.line, site.column, site.function
