"""Finds the structs that a program may give more room than their types declare.

The last member of such a struct has no bounds of its own. More room can only be reached through a
pointer that was made from one of another type, so each of those counts, unless it comes straight
from an allocation of whole structs.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.uses import bare, callee_of, name_of, number_of, parts

_ALLOCATORS = frozenset(("malloc", "calloc", "realloc", "reallocarray", "alloca"))


class Extended:
    def __init__(
        self, symbols: Sequence[tree.Static], is_defined: Callable[[tree.Static], bool]
    ) -> None:
        self._is_defined, self._keys = is_defined, set[Hashable]()
        pending, seen = list(symbols), set(symbols)
        for symbol in pending:
            for part in parts(getattr(symbol.definition, "statements", symbol.definition)):
                if isinstance(part, (tree.Convert, tree.Member, tree.Call)):
                    for type_ in self._reinterpreted(part):
                        self._add(type_)
                named = part.symbol if isinstance(part, tree.Name) else None
                if isinstance(named, tree.Static) and named not in seen:
                    seen.add(named)
                    pending.append(named)

    def __contains__(self, type_: types.Type) -> bool:
        return _key(type_) in self._keys

    def _add(self, type_: types.Type) -> None:
        while isinstance(type_, types.Pointer):
            type_ = type_.target
        if isinstance(type_, types.Record) and types.is_complete(type_) and type_ not in self:
            self._keys.add(_key(type_))
            for field in type_.layout.fields[0 if type_.tag.union else -1 :]:
                if isinstance(field.type, types.Record):
                    self._add(field.type)

    def _reinterpreted(self, part: object) -> Iterator[types.Type]:
        match part:
            case tree.Convert(type=types.Pointer(target=target), operand=operand):
                source = getattr(operand.type, "target", types.VOID)
                if _key(source) != _key(target) and not _allocates(operand, target):
                    yield target
                if isinstance(source, types.Pointer):  # as in posix_memalign((void **)&p, ...)
                    yield source
            case tree.Member(record=tree.Expression(type=types.Record(tag=types.Tag(union=True)))):
                yield part.field.type
            case tree.Call(type=types.Pointer()):
                if (callee := callee_of(part)) and not self._is_defined(callee):
                    yield part.type


def _key(type_: types.Type) -> Hashable:
    """Equal for the definitions that several files have of one struct."""
    if isinstance(type_, types.Record) and types.is_complete(type_):
        return type_.tag.name, *(field.name for field in type_.layout.fields)
    return None


def _allocates(pointer: tree.Expression, element: types.Type) -> bool:
    """Whether `pointer` is null, or new room for a number of such elements."""
    if not isinstance(call := bare(pointer), tree.Call):
        return number_of(pointer) == 0
    if name_of(call) not in _ALLOCATORS:
        return False
    factors = list(map(bare, call.arguments))
    for factor in factors:
        if isinstance(factor, tree.Binary) and factor.operator == "*":
            factors += map(bare, (factor.left, factor.right))
    return types.is_complete(element) and types.size_of(element) in map(number_of, factors)
