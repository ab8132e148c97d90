"""`%` and `str.format` for operands that no model takes whole, one field at a time.

A template that is malformed, or that does not fit its operands, is left to the real function.
"""

from __future__ import annotations

import operator
import re
from typing import Any

from merger.debugger.python.prelude.common import as_size, replaces
from merger.debugger.python.tracer.primitives import natively, settled, spans

_SCALARS = (int, bool, float, str, bytes, type(None))
_DIRECTIVE = r"%(?:%|(?:\(([^()]*)\))?([-+ #0]*(?:\*|[0-9]*)(?:\.(?:\*|[0-9]*))?)[hlL]?([a-zA-Z]))?"
_FIELD = (
    r"\{\{|\}\}|\{([0-9]{0,9}|[A-Za-z_]\w*)((?:\.\w+|\[[\w -]+\])*)(?:!([sra]))?"
    r"(?::((?:[^{}]|\{\w*\})*))?\}|[{}]"
)
_STEP = r"\.(\w+)|\[([0-9]{1,9})\]|\[([^\]]+)\]"
_CONVERSIONS = {"s": str, "r": repr, "a": ascii}
_ASCII = int(re.ASCII)


def pieces_of(pattern: str, groups: int, template: str) -> tuple[list[Any], str]:
    """For each match the text before it, itself and its groups. Then the text after the last."""
    marks, pieces, done = spans(pattern, _ASCII, "all", template), [], 0
    for at in range(1, len(marks), 2 * groups + 3):
        piece: list[Any] = [template[done : marks[at]]]
        for mark in range(at, at + 2 * groups + 2, 2):
            piece.append(None if marks[mark] < 0 else template[marks[mark] : marks[mark + 1]])
        pieces.append(piece)
        done = marks[at + 1]
    return pieces, template[done:]


def _directed(options: str, kind: str, value: Any) -> Any:
    if kind in _CONVERSIONS and type(value) not in _SCALARS:
        value, kind = _CONVERSIONS[kind](value), "s"
    if type(value) in _SCALARS:
        return ("%" + options + kind) % (value,)
    return natively(operator.mod, "%" + options + kind, (value,))


def _with_number(options: str, value: Any) -> str:
    """In the place of the first star."""
    if not isinstance(value, int):
        raise TypeError("* wants int")
    before, _, after = options.partition("*")
    number = settled(as_size(value))
    return before + str(max(number, 0) if before.endswith(".") else number) + after


@replaces(("mod", str))
def _percent(template: str, operand: Any) -> Any:
    pieces, rest = pieces_of(_DIRECTIVE, 3, template)
    keys = [piece[2] for piece in pieces if piece[1] != "%%"]
    keys += [None] * sum([(piece[3] or "").count("*") for piece in pieces])
    given = operand if type(operand) is tuple else (operand,)
    if keys and None not in keys:
        fits = hasattr(operand, "__getitem__") and not isinstance(operand, (tuple, str))
    else:
        fits = keys == [None] * len(given) and (given is operand or not isinstance(operand, tuple))
    if not fits or "%" in [piece[1] for piece in pieces]:
        return natively(operator.mod, template, operand)
    result, used = "", 0
    for before, whole, key, options, kind in pieces:
        if whole == "%%":
            result += before + "%"
            continue
        while "*" in options:
            options, used = _with_number(options, given[used]), used + 1
        result += before + _directed(options, kind, given[used] if key is None else operand[key])
        used += 1
    return result + rest


class _Fields:
    def __init__(self, given: tuple[Any, ...] | None, named: Any) -> None:
        self._given, self._named = given, named
        self._automatic, self._is_manual = 0, False

    def filled(self, pieces: list[Any], is_spec: bool) -> str:
        result = ""
        for before, whole, name, path, conversion, spec in pieces:
            result += before
            if name is None:
                result += whole[0]
                continue
            value = self._found(name)
            for _, _, attribute, index, key in pieces_of(_STEP, 3, path)[0] if path else ():
                value = getattr(value, attribute) if attribute else value[key or int(index)]
            if is_spec:
                value = settled(value)
            if conversion:
                value = _CONVERSIONS[conversion](value)
            if spec and "{" in spec:
                inner, rest = pieces_of(_FIELD, 4, spec)
                spec = self.filled(inner, True) + rest if _is_sound(inner) else "{"
            result += format(value, spec or "")
        return result

    def _found(self, name: str) -> Any:
        if name and not name.isdigit():
            return self._named[name]
        if self._automatic if name else self._is_manual:
            raise ValueError("cannot mix automatic and manual field numbering")
        if self._given is None:
            raise ValueError("Format string contains positional fields")
        if name:
            self._is_manual = True
            return self._given[int(name)]
        self._automatic += 1
        return self._given[self._automatic - 1]


def _is_sound(pieces: list[Any]) -> bool:
    return all(len(piece[1]) > 1 for piece in pieces)


@replaces(str.format)
def _format(template: Any, /, *given: Any, **named: Any) -> Any:
    if type(template) is str:
        pieces, rest = pieces_of(_FIELD, 4, template)
        if _is_sound(pieces):
            return _Fields(given, named).filled(pieces, False) + rest
    return natively(str.format, template, *given, **named)


@replaces(str.format_map)
def _format_map(template: Any, mapping: Any, /) -> Any:
    if type(template) is str:
        pieces, rest = pieces_of(_FIELD, 4, template)
        if _is_sound(pieces):
            return _Fields(None, mapping).filled(pieces, False) + rest
    return natively(str.format_map, template, mapping)
