"""What some code does with the members of each struct, whichever object they belong to."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from merger.frontend.c.harness.callers.access import COPIERS, WHOLE
from merger.frontend.c.harness.callers.functions import assignments
from merger.frontend.c.harness.usage import base_of, lent
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.uses import bare, name_of, number_of, parts


@dataclass
class Members:
    mentioned: set[str] = field(default_factory=set)
    stored: set[str] = field(default_factory=set)
    """Those that get something other than zero. `WHOLE` stands for a copy of another object."""
    zeroed: set[str] = field(default_factory=set)
    """Those that are named, and get zero."""
    computed: set[str] = field(default_factory=set)
    """Those that get something other than a number or a string that the code spells out."""
    stepped: set[str] = field(default_factory=set)
    """Those whose new value comes from their old one."""
    indices: set[str] = field(default_factory=set)
    is_allocated: bool = False

    def store(self, name: str, value: tree.Expression | None) -> None:
        if value is not None and number_of(value) == 0:
            self.zeroed.add(name)
        else:
            self.stored.add(name)
            literal = value and bare(getattr(bare(value), "operand", value))
            if not isinstance(literal, tree.Number | tree.String):
                self.computed.add(name)


def key_of(type_: types.Type) -> Hashable:
    """Equal for the declarations that several files have of one struct. None for another type."""
    if not isinstance(type_, types.Record):
        return None
    return type_.tag.name or tuple((each.name, each.offset) for each in type_.layout.fields)


def pointee_key(type_: types.Type) -> Hashable:
    return key_of(type_.target) if isinstance(type_, types.Pointer) else None


def members_in(code: Sequence[object]) -> defaultdict[Hashable, Members]:
    """By the key of each struct."""
    found = defaultdict[Hashable, Members](Members)
    values = defaultdict[object, list[tree.Expression]](list)
    for local, value in assignments(code):
        values[local].append(value)
    for part in code:
        match part:
            case tree.Member():
                found[key_of(part.record.type)].mentioned.add(part.field.name)
            case tree.Assign() | tree.Update():
                if not isinstance(part.value, tree.Literal):
                    found[key_of(part.target.type)].store(WHOLE, None)
                for key, name in _around(part.target):
                    found[key].store(name, part.value)
                if isinstance(target := part.target, tree.Member):
                    read = (getattr(inner, "field", None) for inner in parts(part.value))
                    if isinstance(part, tree.Update) or target.field in read:
                        found[key_of(target.record.type)].stepped.add(target.field.name)
            case tree.Initialize(local=tree.Local(type=types.Record() as record)):
                for entry in part.entries or ():
                    is_copy = key_of(entry.value.type) == key_of(record)
                    names = [f.name for f in record.layout.fields if f.offset <= entry.offset]
                    for name in [WHOLE] if is_copy else names[-1:]:
                        found[key_of(record)].store(name, entry.value)
            case tree.Advance():
                symbols = (getattr(inner, "symbol", None) for inner in parts(part.index))
                for inner in parts([part.index, *(values.get(symbol, []) for symbol in symbols)]):
                    if isinstance(inner, tree.Member):
                        found[key_of(inner.record.type)].indices.add(inner.field.name)
            case tree.Convert(operand=tree.Call() as call) if _allocates(call):
                found[pointee_key(part.type)].is_allocated = True
            case tree.Call(arguments=[first, *_]) if name_of(part) in COPIERS:
                found[pointee_key(bare(first).type)].store(WHOLE, None)
    for place in lent(code):
        for key, name in _around(place):
            found[key].store(name, None)
    return found


def _allocates(call: tree.Call) -> bool:
    """A library often allocates through a pointer that its user may set."""
    is_untyped = isinstance(getattr(call.type, "target", None), types.Void)
    return is_untyped and bool(re.search("^$|alloc|new", name_of(call).lower()))


def _around(place: tree.Expression) -> Iterator[tuple[Hashable, str]]:
    """Each struct that `place` lies in, with the member."""
    match place:
        case tree.Member():
            yield key_of(place.record.type), place.field.name
            yield from _around(place.record)
        case tree.Dereference() if isinstance(base := base_of(place.pointer), tree.AddressOf):
            yield from _around(base.operand)
