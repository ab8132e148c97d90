"""Reads a witness back as the call that an entry function got, in the program's own names."""

from __future__ import annotations

from collections.abc import Iterator
from operator import length_hint

from merger.findings.finding import Witness
from merger.findings.safe import c_string
from merger.frontend.c.harness import shapes
from merger.frontend.c.harness.shapes import Call, Group, Shape, Signature
from merger.frontend.c.library.harness import ARGUMENT
from merger.frontend.c.semantics import types

_Drawn = Iterator[int | str]


def call_of(signature: Signature, witness: Witness, failed: str) -> str:
    """After those that led to its state. `failed` names the function whose call had the fault."""
    drawn = iter([value.value for value in witness.values if value.source.startswith(ARGUMENT)])
    return "; ".join(_calls(signature, drawn, failed))


def _calls(signature: Signature, drawn: _Drawn, failed: str) -> Iterator[str]:
    """A witness ends with the call that failed, so no position is drawn after that."""
    for state in signature.states:
        for calls in state.makers, *state.setters:
            call = calls[int(next(drawn, 0)) if calls[1:] else 0]
            yield _call(call, drawn)
            if call.body.name == failed and not length_hint(drawn):
                return
            if calls is state.makers:
                filled = _members(state.filled, drawn)
                yield from (f"{state.name}->{name} = {text}" for name, text in filled if text)
    for done in range(signature.rounds + 1 if signature.earlier else 0):
        position = next(drawn, None)
        if position is None and done:
            return
        if not position or done == signature.rounds:
            break
        yield _call(signature.earlier[int(position) - 1], drawn)
    yield _call(signature.entry, drawn)


def _call(call: Call, drawn: _Drawn) -> str:
    members = zip(call.parameters.members, _members(call.parameters, drawn), strict=True)
    arguments = [
        text
        if isinstance(member.shape, shapes.Made) and text.lstrip("&") == member.shape.name
        else f"{name} = {text}"
        for member, (name, text) in members
    ]
    return f"{call.gives and f'{call.gives} = '}{call.body.name}({', '.join(arguments)})"


def _members(group: Group, drawn: _Drawn) -> list[tuple[str, str]]:
    numbers: dict[int, int | str] = {}
    texts: dict[int, str] = {}
    for index in group.order:
        match group.members[index].shape:
            case shapes.Number(type_):
                numbers[index] = next(drawn, 0)
                texts[index] = _number(type_, numbers[index])
            case shapes.Buffer(items, length):
                texts[index] = _items(items, drawn, int(numbers[length]))
            case shape:
                texts[index] = _text(shape, drawn)
        texts[index] = "&" * getattr(group.members[index].shape, "indirect", False) + texts[index]
    for index, member in enumerate(group.members):
        if member.alternatives and (chosen := int(next(drawn, 0))):
            other = member.alternatives[chosen - 1]
            texts[index] = "NULL" if other is None else group.members[other].field.name
    return [(member.field.name, texts[index]) for index, member in enumerate(group.members)]


def _text(shape: Shape, drawn: _Drawn) -> str:
    match shape:
        case shapes.Number(type_):
            return _number(type_, next(drawn, 0))
        case shapes.Text(most):
            length = int(next(drawn, 0))
            letters = bytes(int(next(drawn, 0)) ^ shapes.BLANK or 1 for _ in range(most))
            return c_string(letters[:length])
        case shapes.Range(items):
            return _items(items, drawn, int(next(drawn, 0)))
        case shapes.Items():
            return _items(shape, drawn, shape.count)
        case shapes.Reference(target, _, optional):
            is_there, text = not optional or next(drawn, 0), _text(target, drawn)
            is_array = isinstance(target, shapes.Items) or getattr(target, "inline", False)
            return "NULL" if not is_there else text if is_array else f"&{text}"
        case shapes.Group():
            parts = (f".{n} = {text}" if n else text for n, text in _members(shape, drawn))
            return f"{{{', '.join(parts)}}}"
        case shapes.Fixed():
            return shape.shown
        case shapes.Made():
            return shape.name
    return "(the node before)"


def _items(items: shapes.Items, drawn: _Drawn, count: int) -> str:
    match items.element:
        case shapes.Number(types.Integer(size=1, enumerators=()) as byte) if byte.name != "_Bool":
            return c_string(bytes(int(next(drawn, 0)) % 256 for _ in range(items.count))[:count])
    texts = [_text(items.element, drawn) for _ in range(items.count)]
    return f"{{{', '.join(texts[:count])}}}"


def _number(type_: types.Integer | types.Float, value: int | str) -> str:
    if isinstance(type_, types.Float):
        return str(value)
    if types.is_bool(type_):
        return "true" if value else "false"
    if type_.name == "char" and chr(int(value) % 128).isalnum() and int(value) in range(128):
        return f"'{chr(int(value))}'"
    return next((name for name, known in type_.enumerators if known == value), str(value))
