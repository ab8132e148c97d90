"""What an entry's code expects of its callers: null pointers, and global state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.semantics.uses import bare, bodies, identity, name_of, number_of, parts


def tested_for_null(everything: Sequence[object]) -> set[tree.Local | types.Field]:
    """The variables and members. An assertion that one is not null says the opposite."""
    asserted = {id(inner) for part in everything if is_assertion(part) for inner in parts(part)}
    tested = set[tree.Local | types.Field]()
    for part in everything:
        for value in map(bare, tested_by(part)) if id(part) not in asserted else ():
            match value:
                case tree.Name(symbol=tree.Local() as local):
                    tested.add(local)
                case tree.Member():
                    tested.add(value.field)
    return tested


def is_assertion(part: object) -> bool:
    is_choice = isinstance(part, tree.Statements | tree.Conditional)
    return is_choice and "__assert_fail" in map(name_of, parts(part))


def tested_by(part: object) -> Iterator[tree.Expression]:
    match part:
        case tree.Test() | tree.Conditional():
            yield part.condition
        case tree.Binary(operator="&&" | "||"):
            yield from (part.left, part.right)
        case tree.Binary(operator="==" | "!=") if 0 in map(number_of, (part.left, part.right)):
            yield from (part.left, part.right)


def changeable_state(own: Sequence[object], units: Sequence[Unit]) -> list[str]:
    """The objects that the entry's `own` parts read, and an earlier call or other file may set."""
    stored = {_root(part.target) for part in own if isinstance(part, tree.Assign)}
    read = {identity(name.symbol): name.symbol for name in _objects(own) if name not in stored}
    symbols = (symbol for unit in units for symbol in unit.linked.values())
    everything = [
        *own,
        *parts([body.statements for body in bodies(units).values()]),
        *parts([symbol.definition for symbol in symbols if isinstance(symbol.definition, list)]),
    ]
    changed = {identity(name.symbol) for name in _changed(everything)}
    return sorted(item.name for key, item in read.items() if key in changed or key is not item)


def _objects(among: Iterable[object]) -> Iterator[tree.Name]:
    """The mentions of the program's own variables with static storage."""
    for part in among:
        if isinstance(part, tree.Name) and isinstance(symbol := part.symbol, tree.Static):
            element = symbol.type
            while isinstance(element, types.Array):
                element = element.element
            is_fixed = element.const or isinstance(element, types.Function)
            if not (is_fixed or symbol.span.at.line.system):
                yield part


def _changed(everything: Sequence[object]) -> Iterator[tree.Name]:
    """The mentions that assign, or that hand on an address through which one could."""
    stored = (part.target for part in everything if isinstance(part, tree.Assign | tree.Update))
    written = set(map(_root, [*stored, *lent(everything)]))
    return (name for name in _objects(everything) if name in written)


def lent(everything: Sequence[object]) -> Iterator[tree.Expression]:
    """The places whose address is handed on, so that something could be written through it."""
    harmless = set[tree.Expression]()
    for part in everything:
        match part:
            case tree.Dereference():
                harmless.add(base_of(part.pointer))
            case tree.Convert(type=types.Pointer(target=target)) if target.const:
                harmless.add(base_of(part.operand))
    taken = (part for part in everything if isinstance(part, tree.AddressOf))
    return (part.operand for part in taken if part not in harmless)


def base_of(pointer: tree.Expression) -> tree.Expression:
    while isinstance(pointer, tree.Advance):
        pointer = pointer.pointer
    return pointer


def _root(place: tree.Expression) -> tree.Expression:
    """The whole object of which `place` is a part, as far as its text shows."""
    match place:
        case tree.Member():
            return _root(place.record)
        case tree.Dereference() if isinstance(base := base_of(place.pointer), tree.AddressOf):
            return _root(base.operand)
    return place
