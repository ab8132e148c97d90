"""The lines at which a fault may be due to the state that the entry was given."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

import networkx as nx

from merger.frontend.c.harness.callers.functions import Function, assignments, root_of
from merger.frontend.c.harness.callers.keeping import Library
from merger.frontend.c.harness.callers.members import key_of
from merger.frontend.c.harness.usage import is_assertion, tested_by
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.uses import bare, identity, parts

Line = tuple[str, int]


def preconditions(entry: Function, state: tree.Local) -> Iterator[Line]:
    """Those of the assertions about `state` that the entry begins with."""
    for statement in entry.body.statements:
        inside = list(parts(statement))
        if any(map(is_assertion, inside)):
            if any(isinstance(part, tree.Member) and root_of(part) is state for part in inside):
                yield from _lines(inside)
        elif any(isinstance(part, tree.Assign | tree.Update | tree.Call) for part in inside):
            return


def depending_on(library: Library, source: tree.Local | tuple[Hashable, str]) -> set[Line]:
    """Those of the statements that use `source`, or that run only if it decides so. That is what a
    parameter points at, or a struct's key and one of its members. It errs towards more lines: a
    variable or a function depends on it everywhere or nowhere."""
    spread = _Spread(library, source)
    while True:
        known = len(spread.marked)
        for function in spread.reached:
            spread.through(function)
        if known == len(spread.marked):
            return spread.lines


class _Spread:
    def __init__(self, library: Library, source: Hashable) -> None:
        self._library, self._parameter, self.lines = library, source, set[Line]()
        self.marked: set[object] = {source}
        """Variables, members, functions for their results, statements, and whole bodies."""
        names = (part for part in library.reached(library.entry) if isinstance(part, tree.Name))
        symbols = (name.symbol for name in names if isinstance(name.symbol, tree.Static))
        self.reached = {library.entry, *filter(None, map(library.functions.of, symbols))}

    def through(self, function: Function) -> None:
        for index, statement in enumerate(function.body.statements):
            inside = list(parts(statement))
            is_controlled = function.body in self.marked or (function, index) in self.marked
            if not (is_controlled or self._uses(inside)):
                continue
            self.lines.update(_lines(inside))
            if function.flow.out_degree(index) > 1 and not is_controlled:
                self.marked.update((function, at) for at in _decided_by(function, index))
            for part in inside:
                self._spread(function, part, is_controlled or any(map(_is_choice, inside)))

    def _uses(self, inside: list[object]) -> bool:
        """Whether the parameter itself is null is the caller's choice."""
        tested = {bare(value) for part in inside for value in tested_by(part)}
        for part in inside:
            match part:
                case tree.Name(symbol=symbol) if identity(symbol) in self.marked:
                    if symbol is not self._parameter or part not in tested:
                        return True
                case tree.Member() if (key_of(part.record.type), part.field.name) in self.marked:
                    return True
                case tree.Call() if self._library.functions.called(part) in self.marked:
                    return True
        return False

    def _spread(self, function: Function, part: object, is_controlled: bool) -> None:
        match part:
            case tree.Assign() | tree.Update():
                self._mark_written(function, part.target)
            case tree.Initialize():
                self.marked.add(part.local)
            case tree.Return():
                self.marked.add(function)
            case tree.Call():
                callee = self._library.functions.called(part)
                if callee:
                    self.marked.update([callee.body] * is_controlled)
                    for local, given in zip(callee.body.parameters, part.arguments, strict=False):
                        self.marked.update([local] * self._uses(list(parts(given))))
                elif not isinstance(bare(part.callee), tree.AddressOf):
                    self.marked.update(f.body for f in self.reached if f.symbol.address_taken)
                for given in part.arguments:
                    if isinstance(given.type, types.Pointer) and not given.type.target.const:
                        self._mark_written(function, given)

    def _mark_written(self, function: Function, place: tree.Expression) -> None:
        """What is written through a local pointer also reaches what that was made from."""
        pending = [root_of(place)]
        while pending:
            if (symbol := pending.pop()) and identity(symbol) not in self.marked:
                self.marked.add(identity(symbol))
                if isinstance(symbol.type, types.Pointer) and not isinstance(place, tree.Name):
                    made = assignments(function.parts)
                    pending += (root_of(value) for local, value in made if local is symbol)


def _is_choice(part: object) -> bool:
    return isinstance(part, tree.Conditional) or getattr(part, "operator", "") in ("&&", "||")


def _decided_by(function: Function, test: int) -> set[int]:
    """The statements between the test and the first one that follows it either way."""
    join = function.joins.get(test, len(function.body.statements))
    return nx.descendants(nx.restricted_view(function.flow, [join], []), test)


def _lines(inside: Iterable[object]) -> Iterator[Line]:
    for part in inside:
        if span := getattr(part, "span", None):
            at = span.position()
            yield at.file, at.line
