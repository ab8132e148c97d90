"""Writes the C function that makes up an entry's arguments and calls it.

It names none of the program's types: memory is filled by offset, and a struct that is passed by
value is declared as one that travels in the same registers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import cast

from merger.frontend.c.harness import shapes
from merger.frontend.c.harness.shapes import Call, Group, Shape, Signature, State
from merger.frontend.c.library.harness import ARGUMENT, ARGUMENT_TYPES
from merger.frontend.c.semantics import types
from merger.frontend.c.semantics.types import Field, Type

_SOURCES = {c_type: ARGUMENT + name for name, c_type in ARGUMENT_TYPES.items()}


def driver_of(signature: Signature) -> str:
    writer = _Writer()
    for state in signature.states:
        writer.state(state)
    if signature.earlier:
        writer.earlier(signature.earlier, signature.rounds)
    writer.call(signature.entry)
    sources = (f"{c_type} {name}(void);" for c_type, name in _SOURCES.items())
    driver = "void __merger_harness(void) {", *writer.lines, "}\n"
    return "\n".join([*sources, *writer.declarations, *driver])


def mask_of(most: int) -> int:
    """It changes no size up to `most`, but shows by its form alone that the size is small. Such an
    object is kept byte by byte, which the solver finds far easier than an array."""
    return (1 << most.bit_length()) - 1


class _Writer:
    """An address is a C expression of type `char *`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: list[str] = []
        self.add, self._numbers = self.lines.append, count()
        self._states: dict[str, str] = {}
        self._functions: dict[str, tuple[str, list[str], str]] = {}

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def declared(self, type_: Type) -> str:
        if not isinstance(type_, types.Record):
            return _type_name(type_)
        name = self.fresh("struct passed")
        self.declarations.append(f"{name} {{ {_members_like(type_)} }};")
        return name

    def state(self, state: State) -> None:
        name = self._states[state.name] = self.fresh("state")
        self.add(f"static char *{name};")
        if state.size:
            self.add(f"{name} = {self._block(state.size)};")
        self._one_of(state.makers, self._position(len(state.makers) - 1))
        self.add(f"__VERIFIER_assume({name} != 0);")
        self._fill(state.filled, name, name, "0")
        for setters in state.setters:
            self._one_of(setters, self._position(len(setters) - 1))

    def earlier(self, calls: Sequence[Call], rounds: int) -> None:
        self.add("for (int round = 0;; round++) {")
        chosen = self._position(len(calls))
        self.add(f"if (round == {rounds} || !{chosen}) break;")
        self._one_of(calls, f"{chosen} - 1", rounds)
        self.add("}")

    def call(self, call: Call, rounds: int = 0) -> None:
        """In a loop of so many `rounds`, each has its own variables. They are static, since the
        arguments and the result belong to the caller and are no leak."""
        function, passed, returned = self._function(call)

        def variable(c_type: str, stem: str) -> str:
            name = self.fresh(stem)
            self.add(f"static {c_type} {name}{f'[{rounds}]' * bool(rounds)};")
            return name + "[round]" * bool(rounds)

        slots = []
        for member, c_type in zip(call.parameters.members, passed, strict=True):
            is_record = isinstance(member.field.type, types.Record)
            slots.append(
                variable(c_type if is_record else _type_name(member.field.type), "argument")
            )
        self.group(call.parameters, [f"(char *)&{slot}" for slot in slots], "0", "0")
        if returned == "void":
            self.add(f"{function}({', '.join(slots)});")
            return
        result = variable(returned, "result")
        self.add(f"{result} = {function}({', '.join(slots)});")
        if call.success:
            self.add(f"__VERIFIER_assume({result} {call.success});")
        if call.gives:
            if isinstance(call.body.result, types.Record):
                result = self._copy(f"&{result}", str(types.size_of(call.body.result)))
            self.add(f"{self._states[call.gives]} = {result};")

    def _function(self, call: Call) -> tuple[str, list[str], str]:
        """Its name here, and the types of its parameters and of its result."""
        symbol, body = call.symbol, call.body
        if symbol.name not in self._functions:
            has_prototype = getattr(symbol.type, "parameters", None) is not None
            given = [local.type for local in body.parameters] if has_prototype else body.passed
            passed, result = list(map(self.declared, given)), self.declared(body.result)
            name = self.fresh("__merger_target")
            listed = ", ".join([*passed, *["..."] * bool(body.extra)]) or "void"
            self.declarations.append(f'{result} {name}({listed}) __asm__("{symbol.name}");')
            self._functions[symbol.name] = name, passed, result
        return self._functions[symbol.name]

    def _position(self, last: int) -> str:
        if not last:
            return "0"
        name = self.fresh("position")
        self.add(f'long {name} = __merger_draw("{ARGUMENT}call", 0, {last});')
        return name

    def _one_of(self, calls: Sequence[Call], position: str, rounds: int = 0) -> None:
        for number, call in enumerate(calls):
            test = f"if ({position} == {number}) " * (number < len(calls) - 1)
            self.add(f"{'else ' * bool(number)}{test}{{")
            self.call(call, rounds)
            self.add("}")

    def group(self, group: Group, addresses: list[str], block: str, owner: str) -> None:
        """`block` is the one that holds the group, and `owner` the one that points at that."""
        numbers: dict[int, str] = {}
        for index in group.order:
            member, at = group.members[index], addresses[index]
            stored = member.field
            if isinstance(member.shape, shapes.Made):
                self._point(at, "&" * member.shape.indirect + self._states[member.shape.name])
                continue
            if getattr(member.shape, "indirect", False):
                stored = replace(stored, type=cast(types.Pointer, stored.type).target)
                self._point(at, at := self._block(types.size_of(stored.type)))
            match member.shape:
                case shapes.Number() as number:
                    numbers[index] = self._number(number)
                    self._store(stored, at, numbers[index])
                case shapes.Buffer(items, length):
                    start, size = self._buffer(items, numbers[length], block)
                    self._point(at, start)
                case shapes.Range(items):
                    used = self._number(shapes.Number(types.UNSIGNED, (0, items.count)))
                    start, size = self._buffer(items, used, block)
                    self._point(at, start)
                    self._point(addresses[index + 1], f"{start} + {size}")
                case shape:
                    self._fill(shape, at, block, owner)
        for index, member in enumerate(group.members):
            if member.within is not None:
                self.add(f"__VERIFIER_assume({numbers[index]} <= {numbers[member.within]});")
            if member.alternatives:
                self._choose(addresses[index], member.alternatives, addresses)

    def _choose(self, at: str, alternatives: Sequence[int | None], addresses: list[str]) -> None:
        chosen = self.fresh("choice")
        self.add(f'long {chosen} = __merger_draw("{ARGUMENT}instead", 0, {len(alternatives)});')
        for number, other in enumerate(alternatives, 1):
            if other is None:
                self._point(at, f"__merger_keep(*(void **)({at}), {chosen} != {number})")
            else:
                self.add(f"if ({chosen} == {number})")
                self._point(at, f"*(void **)({addresses[other]})")

    def _buffer(self, items: shapes.Items, length: str, owner: str) -> tuple[str, str]:
        """Its address and its size."""
        full = self._block(items.size * items.count)
        self._fill(items, full, full, owner)
        size = f"((size_t){length} & {mask_of(items.count)}) * {items.size}"
        return self._copy(full, size), size

    def _fill(self, shape: Shape, at: str, block: str, owner: str) -> None:
        """The memory is zero before."""
        match shape:
            case shapes.Number():
                self.add(f"*({_type_name(shape.type)} *)({at}) = {self._number(shape)};")
            case shapes.Text(most, inline=True):
                self._text(most, at)
            case shapes.Text(most):
                full = self._block(most + 1)
                used = f"({self._text(most, full)} & {mask_of(most)})"
                self._point(at, self._copy(full, f"{used} + 1ul"))
            case shapes.Items(element, size, length):
                with self._loop(length) as index:
                    self._fill(element, f"{at} + {index} * {size}", block, owner)
            case shapes.Reference(target, size, optional):
                chosen = self._number(shapes.Number(types.BOOL)) if optional else None
                own = self._block(size)
                self._fill(target, own, own, block)
                self._point(at, f"__merger_keep({own}, {chosen})" if chosen else own)
            case shapes.Group(members):
                self.group(shape, [f"{at} + {m.field.offset}" for m in members], block, owner)
            case shapes.Owner():
                self._point(at, owner)
            case shapes.Fixed(value) if value:
                self._point(at, value)

    def _number(self, number: shapes.Number) -> str:
        type_, name = number.type, self.fresh("number")
        c_type = _type_name(type_)
        drawn = {"long double": "double", "__int128": "long"}.get(c_type, c_type)
        self.add(f"{c_type} {name} = {_SOURCES.get(drawn, _SOURCES['unsigned long'])}();")
        if number.span:
            least, most = (_literal(value, c_type) for value in number.span)
            self.add(f"__VERIFIER_assume(({name} >= {least}) & ({name} <= {most}));")
        if constants := getattr(type_, "enumerators", ()):
            values = sorted({value for _, value in constants})
            tests = " | ".join(f"({name} == {_literal(value, c_type)})" for value in values)
            self.add(f"__VERIFIER_assume({tests});")
        return name

    def _store(self, field: Field, at: str, value: str) -> None:
        if not field.width:
            self.add(f"*({_type_name(field.type)} *)({at}) = {value};")
            return
        bits = f"((unsigned long){value} & {(1 << min(field.width, 64)) - 1}ul)"
        for byte in range((field.bit + min(field.width, 64) + 7) // 8):
            part = f"{bits} >> {8 * byte - field.bit}" if byte else f"({bits} & 255) << {field.bit}"
            self.add(f"*(unsigned char *)({at} + {byte}) |= (unsigned char)({part});")

    def _text(self, most: int, at: str) -> str:
        """Returns its length."""
        length = self._number(shapes.Number(types.UNSIGNED, (0, most)))
        with self._loop(most) as index:
            drawn = self._number(shapes.Number(types.UNSIGNED_CHAR))
            letter = f"({drawn} ^ {shapes.BLANK}) | ({drawn} == {shapes.BLANK})"
            kept = f"__merger_choose({index} < {length}, {letter}, 0)"
            self.add(f"*(unsigned char *)({at} + {index}) = (unsigned char){kept};")
        return length

    def _block(self, size: int) -> str:
        name = self.fresh("block")
        self.add(f"char *{name} = __real_malloc({size}); memset({name}, 0, {size});")
        return name

    def _copy(self, source: str, size: str) -> str:
        name = self.fresh("block")
        self.add(f"char *{name} = __real_malloc({size}); memcpy({name}, {source}, {size});")
        return name

    def _point(self, at: str, target: str) -> None:
        self.add(f"*(void **)({at}) = {target};")

    @contextmanager
    def _loop(self, times: int) -> Iterator[str]:
        index = self.fresh("index")
        self.add(f"for (size_t {index} = 0; {index} < {times}; {index}++) {{")
        yield index
        self.add("}")


def _literal(value: int, c_type: str) -> str:
    return f"({c_type}){value % 2**64}ul"


def _type_name(type_: Type) -> str:
    match type_:
        case types.Integer(size=16):
            return "__int128" if type_.signed else "unsigned __int128"
        case types.Integer() if not types.is_bool(type_):
            return types.INTEGERS[type_.size, type_.signed].name
        case types.Float():
            return {4: "float", 8: "double"}.get(type_.size, "long double")
        case types.Pointer():
            return "void *"
    return types.describe(type_)


def _members_like(record: types.Record) -> str:
    """Those of a struct that x86-64 passes in the same way."""
    size, alignment = types.size_of(record), types.alignment_of(record)
    if size > 16 or not size:
        return f"_Alignas({alignment}) char bytes[{size}];"
    leaves = list(_leaves(record, 0))
    if any(offset % types.size_of(leaf) for offset, leaf in leaves):
        return f"char first; short next __attribute__((packed)); char rest[{size - 3}];"
    if leaves and all(_type_name(leaf) == "long double" for _, leaf in leaves):
        return "long double only;"
    integral = [(at, at + types.size_of(x)) for at, x in leaves if not isinstance(x, types.Float)]
    words = []
    for start in range(0, size, 8):
        is_integral = any(low < start + 8 and high > start for low, high in integral)
        words.append(f"{'void *' if is_integral else 'double'} word{start};")
    return f"_Alignas({max(alignment, 8)}) {' '.join(words)}"


def _leaves(type_: Type, offset: int) -> Iterator[tuple[int, Type]]:
    match type_:
        case types.Record():
            for field in type_.layout.fields:
                inner = types.UNSIGNED_CHAR if field.width else field.type
                yield from _leaves(inner, offset + field.offset)
        case types.Array(element=element):
            for index in range(type_.count or 0):
                yield from _leaves(element, offset + index * types.size_of(element))
        case _:
            yield offset, type_
