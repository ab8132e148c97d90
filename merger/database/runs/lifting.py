"""Models of operations on whole texts, and of those whose result is better kept as one symbol.

An operation that is not lifted here goes to the engine's own model, character by character.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from merger.database.sql.patterns import always_set
from merger.database.sql.texts import CLASSES
from merger.database.symbols import PARSERS, WHOLE, apply, code, length, matches, parameters_in
from merger.debugger.python.protocol import Event
from merger.python.models.building import every, some
from merger.python.operations.items import Items, make
from merger.python.values import FLOAT, FOG, OBJECT, STR, TEXT, Value, boolean, foggy, integer
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms import term as terms
from merger.terms.integers import ONE, number
from merger.terms.term import BOOL, FALSE, Term

if TYPE_CHECKING:
    from merger.database.runs.steps import RowStep

_BY_TYPES = frozenset(("add", "sub", "mul", "truediv", "floordiv", "lt", "le", "gt", "ge", "neg"))
"""Whether these raise TypeError depends on the kinds of their operands alone."""
_LOGARITHMS = ("math.log", "math.log2", "math.log10")
_REAL_FUNCTIONS = re.compile(r"math\.(exp|expm1|log|log1p|pow|fmod|hypot|atan2|a?(sin|cos|tan)h?)")
_MOST_PARTS, _MOST_DIGITS = 16, 640
_INTEGER = r"[^\S\x1c-\x1f]*[-+]?\d+(?:_\d+)*[^\S\x1c-\x1f]*"


class _NotWhole(Exception):
    pass


def only_shows(event: Event) -> bool:
    """Whether it makes text of a value in the way that works for any value."""
    if event.how != "pure" or event.detail[1]:
        return False
    return (event.detail[0], event.seen[1:]) in (("str", []), ("format", [""]))


def has_parameters(given: Iterable[Term]) -> bool:
    return any(map(parameters_in, given))


def are_comparable(a: Any, b: Any) -> bool:
    """Whether SQL orders them as Python does. Two times in one named zone differ in a fold."""
    if isinstance(a, int | Decimal) and isinstance(b, int | Decimal):
        return all(Decimal(each).is_finite() for each in (a, b))
    if isinstance(a, datetime) and isinstance(b, datetime):
        if a.tzinfo and b.tzinfo:
            return timezone in (type(a.tzinfo), type(b.tzinfo))
        return a.tzinfo is b.tzinfo
    return type(a) is type(b)


def lift(step: RowStep) -> bool:
    """Gives the step its result, if it can."""
    (name, keywords), count = step.event.detail, len(step.event.refs)
    if only_shows(step.event) and is_whole(value := step.raw(0)):
        if count > 1:
            step.consume(step.raw(1))
        is_cell = getattr(value.terms[0].value, "view", "") == "raw"
        step.result(_text(apply(WHOLE, "str", value.terms[0])) if is_cell else value)
        return True
    values = [step.operand(index) for index in range(count)]
    if step.failure == "TypeError" and name in _BY_TYPES:
        step.result(None)
        return True
    if name in ("eq", "ne") and any(map(is_whole, values)) and all(map(_is_known, values)):
        same = equal(step, *values)
        step.result(boolean(same if name == "eq" else op.not_(same)))
        return True
    if name == "str.startswith" and count == 2 and is_whole(values[0]) and _is_spelled(values[1]):
        step.result(boolean(_begins(values[0].terms[0], values[1].terms, integers.at_most)))
        return True
    try:
        args = [_argument(step, value) for value in values]
    except _NotWhole:
        return False
    symbolic = [term for term in _terms(args) if not term.is_constant]
    if keywords or all(map(parameters_in, symbolic)):
        return False
    if has_parameters(symbolic):
        if name not in ("joined", "add") or type(step.seen_result) is not str:
            return False
        step.result(foggy(step.seen_result))
        return True
    if isinstance(result := _on_text(step, name, args), list):
        make(step, result)
        return True
    if result := result or _as_text(step, name, args, values) or _on_float(step, name, args):
        step.result(result)
    return bool(result) or _by_outcome(step, name, args)


def _by_outcome(step: RowStep, name: str, args: list[Any]) -> bool:
    """Functions that give a float, and whose own models would fix their arguments."""
    sorts = {term.sort for term in _terms(args)}
    fits = {"pow": terms.FLOAT in sorts, "float": sorts == {WHOLE}}
    if not (fits.get(name) or _REAL_FUNCTIONS.fullmatch(name)):
        return False
    found = step.outcome(name, args)
    if found not in ("float", step.failure or "float"):
        return False
    value = apply(terms.FLOAT, "math.pow" if name == "pow" else name, *args)  # never complex
    step.result(None if step.failure else Value(FLOAT, (value,)))
    return True


def split_by_parser(step: RowStep) -> None:
    """Its arguments are about to be fixed. Those that it rejects get a query of their own."""
    label, seen = step.event.detail[0], step.event.seen[1:]
    if label in PARSERS and all(type(each) in (str, int) for each in seen):
        with suppress(_NotWhole):
            args = [_argument(step, step.operand(at + 1)) for at in range(len(seen))]
            symbolic = [term for term in _terms(args) if not term.is_constant]
            if symbolic and not has_parameters(symbolic):
                step.outcome(label, args)


def equal(step: RowStep, a: Value, b: Value) -> Term:
    """One of them is a whole text."""
    a, b = (a, b) if is_whole(a) else (b, a)
    whole = a.terms[0]
    if _is_spelled(b):
        return _begins(whole, b.terms, op.equal)
    return _equal(whole, _argument(step, b)) if b.kind in (STR, FOG) else FALSE


def _is_spelled(value: Value) -> bool:
    return value.kind >= TEXT and not (value.kind - TEXT) & 1


def _begins(whole: Term, chars: Sequence[Term], fits: Callable[[Term, Term], Term]) -> Term:
    same = (op.equal(code(whole, at), char) for at, char in enumerate(chars))
    return every([fits(number(len(chars)), length(whole)), *same])


def _equal(whole: Term, other: Any) -> Term:
    if not _is_text(other):
        return FALSE
    return terms.TRUE if whole is other else apply(BOOL, "eq", whole, other)


def is_whole(value: Value) -> bool:
    """Whether it is a whole text or a cell, and no other kind of FOG."""
    return value.kind == FOG and not value.terms[0].is_constant


def _is_known(value: Value) -> bool:
    return value.kind != FOG or is_whole(value)


def _is_text(thing: Any) -> bool:
    return isinstance(thing, str) or (isinstance(thing, Term) and thing.sort == WHOLE)


def _text(whole: Term) -> Value:
    return Value(FOG, (whole,))


def _argument(step: RowStep, value: Value) -> Any:
    if value.kind == STR:
        return step.atom(value)
    if value.kind == OBJECT:
        if (seen := step.atom(value)) is None:
            return None
        if seen[1] == "list" and step.event.detail[0] not in ("among", "str.join"):
            raise _NotWhole
        return tuple(_argument(step, step.typed(item)) for item in Items(step, seen).all())
    if value.kind < STR or is_whole(value):
        return value.terms[0]
    raise _NotWhole


def _terms(args: Iterable[Any]) -> Iterable[Term]:
    for each in args:
        yield from _terms(each) if isinstance(each, tuple) else [each] * isinstance(each, Term)


def _is_number(thing: Any) -> bool:
    return isinstance(thing, Term) and thing.sort == terms.INT and thing.is_constant


def _on_text(step: RowStep, name: str, args: list[Any]) -> Value | list[Value] | None:
    match name, args:
        case "among", [tuple(items), Term() as text] if _is_text(text):
            return boolean(some(_equal(text, item) for item in items))
        case "spans", [str(source), flags, str(mode), Term() as text] if _is_number(flags):
            return (
                None if mode == "all" or step.failure else _marks(step, source, flags, mode, text)
            )
        case _, [text, *_] if not _is_text(text):
            return None
        case "len", [text]:
            return integer(length(text))
        case _, [text] if name in CLASSES or name == "str.isascii":
            return boolean(apply(BOOL, name, text))
        case "lt" | "gt" | "le" | "ge", [a, b] if _is_text(b):
            less = apply(BOOL, "lt", *((a, b) if name in ("lt", "ge") else (b, a)))
            return boolean(less if name in ("lt", "gt") else op.not_(less))
        case "contains", [a, b] if _is_text(b):
            return boolean(apply(BOOL, name, a, b))
        case "str.startswith" | "str.endswith", [text, given]:
            ends = given if isinstance(given, tuple) else (given,)
            if all(map(_is_text, ends)):
                return boolean(some(apply(BOOL, name, text, end) for end in ends))
        case "str.find" | "str.index" | "str.count", [text, str(part)] if part:
            if name == "str.index":
                step.fails(op.not_(apply(BOOL, "contains", text, part)), ValueError)
            return integer(apply(terms.INT, name.replace("index", "find"), text, part))
        case "getitem", [text, index] if _is_number(index):
            at = index.low
            step.fails(integers.at_most(length(text), number(at if at >= 0 else ~at)), IndexError)
            return _text(apply(WHOLE, "slice", text, index, None if at == -1 else number(at + 1)))
        case "getitem", [text, (start, stop, None)] if not step.failure:
            if all(end is None or end.sort == terms.INT for end in (start, stop)):
                return _text(apply(WHOLE, "slice", text, start, stop))
        case "str.split" | "str.partition", [text, str(separator)] if _cannot_overlap(separator):
            return _parts(step, name, text, separator)
        case "str.split", [Term() as text]:
            return _words(step, text)
        case "int", [text] if step.decide(integers.less(length(text), number(_MOST_DIGITS))):
            step.fails(op.not_(matches(_INTEGER, text)), ValueError)
            return integer(apply(terms.INT, "int", text))
    return None


def _marks(step: RowStep, source: str, flags: Term, mode: str, text: Term) -> list[Value]:
    """Where the groups lie makes no paths, unless the code goes on to test it."""
    given = source, flags, mode, text
    if not step.decide(apply(BOOL, "matches", *given)):
        return []
    sure, count = always_set(source, flags.low), re.compile(source, flags.low).groups
    marks = [apply(terms.INT, "mark", number(at), *given) for at in range(2 * count + 3)]
    return [
        integer(integers.absolute(each) if (at - 1) // 2 in sure else each)
        for at, each in enumerate(marks)
    ]


def _words(step: RowStep, text: Term) -> list[Value] | None:
    if not step.decide(matches(rf"\s*(?:\S+\s+){{0,{_MOST_PARTS}}}\S*", text)):
        return None
    count = len(step.python(text).split())
    step.decide(matches(rf"\s*\S+(?:\s+\S+){{{count - 1}}}\s*" if count else r"\s*", text))
    return [_text(apply(WHOLE, "word", text, number(at))) for at in range(count)]


def _cannot_overlap(separator: str) -> bool:
    ends = (separator[at:] for at in range(1, len(separator)))
    return bool(separator) and not any(map(separator.startswith, ends))


def _parts(step: RowStep, name: str, text: Term, separator: str) -> list[Value] | None:
    if name == "str.partition":
        middle = separator * step.decide(apply(BOOL, "contains", text, separator))
        before, after = (_text(apply(WHOLE, side, text, separator)) for side in ("before", "after"))
        return [before, step.atoms.value(middle), after]
    count = apply(terms.INT, "str.count", text, separator)
    if not step.decide(integers.less(count, number(_MOST_PARTS))):
        return None
    step.decide(op.equal(count, number(found := step.trace.value(count))))
    return [_text(apply(WHOLE, "part", text, separator, number(at))) for at in range(found + 1)]


def _as_text(step: RowStep, name: str, args: list[Any], values: list[Value]) -> Value | None:
    """A text whose making cannot fail for the rows that are left on this path."""
    if not step.is_lazy(values) or step.failure:
        return None
    if name in ("joined", "add"):
        return _text(apply(WHOLE, "joined", *args))
    if only_shows(step.event):
        return _text(apply(WHOLE, "str", args[0])) if args[1:] in ([], [""]) else None
    return _text(apply(WHOLE, name, *args))


def _on_float(step: RowStep, name: str, args: list[Any]) -> Value | None:
    match name, args:
        case "round", [Term(sort=terms.FLOAT), digits] if _is_number(digits) and digits.low >= 0:
            pass
        case _, [Term(sort=terms.FLOAT | terms.INT) as x] if name in _LOGARITHMS:
            is_int = x.sort == terms.INT
            fault = integers.less(x, ONE) if is_int else floats.at_most(x, floats.number(0.0))
            step.fails(fault, ValueError)
        case _:
            return None
    return Value(FLOAT, (apply(terms.FLOAT, name, *args),))
