"""The objects that exist before a run, made from the child's outline of them."""

from __future__ import annotations

from typing import Any, cast

from merger.debugger.python.protocol import Outline
from merger.engine.cells import Cell
from merger.engine.joining.trace import Joined
from merger.frontend.python.sites import Site
from merger.python.joining.code import Code, Files
from merger.python.joining.things import (
    Bound,
    Class,
    Descriptor,
    Function,
    Instance,
    Keyed,
    Listed,
    Native,
    Range,
    Sentinel,
    Space,
)
from merger.python.joining.values import (
    TUPLE,
    UNKNOWN,
    Place,
    Row,
    Single,
    Thing,
    Value,
    of_constant,
    row,
)
from merger.python.pure import Int, Unmodelled
from merger.terms.integers import ZERO, number
from merger.terms.term import FALSE, TRUE

_NO_CLASS = Class("", Space(set()), False, False)


class World:
    """It also makes the new ones. All that a way makes between two forks has one origin."""

    def __init__(self, outline: Outline, files: Files, trace: Joined) -> None:
        self.files, self.born, self._records = files, trace.region.born, outline.records
        self._trace, self._layer, self._origin = trace, trace.way.layer, cast(Cell | None, None)
        self.origins: set[Cell] = set()
        self._made: dict[int, Single] = {}
        self._cells: dict[int, Place] = {}
        self._natives: dict[str, Native] = {}
        self.entry, self.builtins = self._value(outline.entry), self._space(outline.builtins)
        self.replacements = {name: self._value(it) for name, it in outline.replacements.items()}

    def native(self, name: str) -> Native:
        if name not in self._natives:
            self._natives[name] = Native(name)
        return self._natives[name]

    def native_class(self, cls: type) -> Native:
        native = self.native(cls.__name__)
        native.bases = native.bases or [self.native(base.__name__) for base in cls.__mro__]
        return native

    def replacement(self, name: str) -> Single:
        """What the prelude has in the place of a native function, an operator or a helper."""
        if name not in self.replacements:
            raise Unmodelled
        return self.replacements[name]

    def place(self, first: Value) -> Place:
        return Place(self.born, self._origin_here(), first)

    def space(self) -> Space:
        return Space(self.born, self._origin_here())

    def _origin_here(self) -> Cell | None:
        if (way := self._trace.way).layer is not self._layer:
            self._layer, self._origin = way.layer, Cell("origin", FALSE)
            self.born.add(self._origin)
            self.origins.add(self._origin)
            way.assign(self._origin, TRUE)
        return self._origin

    def listed(self, items: Row) -> Listed:
        return Listed(self.place(Row(TUPLE, items.length, items.items)))

    def keyed(self, name: str, keys: Row, values: Row) -> Keyed:
        return Keyed(name, self.place(keys), self.place(values), self.place(Int(ZERO)))

    def _value(self, ref: Any) -> Single:
        if type(ref) is not tuple:
            return of_constant(ref)
        (index,) = ref
        if index not in self._made:
            self._made[index] = self._make(index, self._records[index])
        return self._made[index]

    def _make(self, index: int, record: tuple[Any, ...]) -> Single:
        """An object that can lie on a cycle is known before its parts are made."""
        made: Single
        match record:
            case "tuple", items:
                return self._row(items)
            case "list", items:
                made = self._made[index] = self.listed(row(TUPLE, ()))
                made.items = self.place(self._row(items))
            case "dict" | "set" | "frozenset" as name, keys, values:
                made = self._made[index] = self.keyed(name, row(TUPLE, ()), row(TUPLE, ()))
                made.keys, made.values = self.place(self._row(keys)), self.place(self._row(values))
            case ("object",):
                return Sentinel()
            case "range", *ends:
                return Range(*map(number, ends))
            case "space", variables:
                made = self._made[index] = Space(self.born)
                made.places = {name: self.place(self._value(it)) for name, it in variables.items()}
            case "native", name, bases:
                made = self._made[index] = self.native(name)
                made.bases = list(map(self._value, bases))
            case "class", name, space, is_plain, has_instances, bases:
                made = self._made[index] = Class(name, Space(self.born), is_plain, has_instances)
                made.space, made.bases = self._space(space), list(map(self._value, bases))
            case "instance", cls, space:
                made = self._made[index] = Instance(_NO_CLASS, _NO_CLASS.space)
                made.cls, made.space = cast(Class, self._value(cls)), self._space(space)
            case "function", entry, module, cells, defaults:
                code = Code(self.files, Site._make(entry))
                made = self._made[index] = Function(code, Space(self.born), {}, {})
                made.module = self._space(module)
                made.cells = {name: self._cell(*cell) for name, cell in cells.items()}
                made.defaults = {name: self._value(it) for name, it in defaults.items()}
            case "bound", function, given, named:
                made = self._made[index] = Bound(UNKNOWN, ())
                made.function, made.given = self._value(function), self._row(given).items
                made.named = {name: self._value(it) for name, it in named.items()}
            case "descriptor", how, function:
                made = self._made[index] = Descriptor(how, UNKNOWN)
                made.function = self._value(function)
            case _:
                return Thing()
        return made

    def _row(self, refs: list[Any]) -> Row:
        return Row(TUPLE, number(len(refs)), tuple(map(self._value, refs)))

    def _space(self, ref: Any) -> Space:
        return cast(Space, self._value(ref))

    def _cell(self, identity: int, ref: Any) -> Place:
        if identity not in self._cells:
            first = self._value(ref)
            self._cells.setdefault(identity, self.place(first))
        return self._cells[identity]
