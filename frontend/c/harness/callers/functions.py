"""The program's own functions: who may call them, and how control flows through them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx

from merger.frontend.c.semantics import tree
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.semantics.uses import bodies, callee_of, identity, number_of, parts


@dataclass(frozen=True, eq=False)
class Function:
    symbol: tree.Static
    body: tree.Body

    @property
    def name(self) -> str:
        return self.body.name

    @property
    def file(self) -> str:
        return self.symbol.span.position().file

    @property
    def words(self) -> list[str]:
        """Those of its name, in lower case."""
        return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.name)]

    @cached_property
    def parts(self) -> list[object]:
        return list(parts(self.body.statements))

    @cached_property
    def flow(self) -> nx.DiGraph[int]:
        """Between the indices of its statements. One past the last is the exit."""
        statements = self.body.statements
        marks = {s.label: index for index, s in enumerate(statements) if isinstance(s, tree.Mark)}
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(range(len(statements) + 1))
        for index, statement in enumerate(statements):
            match statement:
                case tree.Goto():
                    labels = [statement.label]
                case tree.Test():
                    labels = [statement.then, statement.otherwise]
                case tree.Switch():
                    labels = [*(case.label for case in statement.cases), statement.default]
                case tree.ComputedGoto():
                    labels = list(self.body.addressed)
                case _:
                    is_last = isinstance(statement, tree.Return)
                    graph.add_edge(index, len(statements) if is_last else index + 1)
                    continue
            graph.add_edges_from((index, marks.get(label, index + 1)) for label in labels)
        return graph

    @cached_property
    def joins(self) -> dict[int, int]:
        """For each statement, the first one through which every way from there to the exit goes."""
        return nx.immediate_dominators(self.flow.reverse(copy=False), len(self.body.statements))


class Functions:
    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = units
        self._defined = {identity(s): Function(s, body) for s, body in bodies(units).items()}

    def __iter__(self) -> Iterator[Function]:
        return iter(self._defined.values())

    def of(self, symbol: tree.Static) -> Function | None:
        return self._defined.get(identity(symbol))

    def called(self, call: tree.Call) -> Function | None:
        symbol = callee_of(call)
        return self.of(symbol) if symbol else None

    def is_public(self, function: Function) -> bool:
        """A static one is for callers if a header has it, or if at most `main` uses it."""
        if not function.symbol.internal or function.file.endswith(".h"):
            return True
        return function.symbol not in self._mentioned and not function.symbol.address_taken

    def is_unambiguous(self, function: Function) -> bool:
        """Whether its name alone tells the linker which function is meant."""
        namesakes = (other for other in self if other.symbol.name == function.symbol.name)
        return len({other.symbol.span.position() for other in namesakes}) == 1

    @cached_property
    def _mentioned(self) -> set[object]:
        return {
            part.symbol
            for function in self
            if function.name != "main"
            for part in function.parts
            if isinstance(part, tree.Name) and part.symbol is not function.symbol
        }


def compared_with(functions: Functions, function: Function, index: int) -> Iterator[int]:
    """The constants to which the parameter at `index` is compared, there or where it is passed."""
    found = [(function, function.body.parameters[index])]
    for owner, local in found:
        for part in owner.parts:
            if isinstance(part, tree.Binary) and part.operator in tree.COMPARISONS:
                for one, other in (part.left, part.right), (part.right, part.left):
                    if root_of(one) is local and (number := number_of(other)) is not None:
                        yield number
            elif isinstance(part, tree.Call) and (callee := functions.called(part)):
                for given, inner in zip(part.arguments, callee.body.parameters, strict=False):
                    if root_of(given) is local and (callee, inner) not in found:
                        found.append((callee, inner))


def root_of(expression: tree.Expression) -> tree.Local | tree.Static | None:
    """The variable from which members, indices and pointers lead to `expression`."""
    return start.symbol if isinstance(start := start_of(expression), tree.Name) else None


def start_of(expression: tree.Expression) -> tree.Expression:
    """The same, though it may be no variable."""
    while True:
        match expression:
            case (
                tree.Convert(operand=inner)
                | tree.AddressOf(operand=inner)
                | tree.Dereference(pointer=inner)
                | tree.Advance(pointer=inner)
                | tree.Member(record=inner)
                | tree.Update(target=inner)
            ):
                expression = inner
            case _:
                return expression


def assignments(among: Sequence[object]) -> Iterator[tuple[tree.Local, tree.Expression]]:
    """Each value that a local variable gets."""
    for part in among:
        match part:
            case tree.Assign(target=tree.Name(symbol=tree.Local() as local)):
                yield local, part.value
            case tree.Initialize():
                yield from ((part.local, entry.value) for entry in part.entries or ())
