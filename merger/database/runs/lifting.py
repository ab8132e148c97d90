"""Models of operations on whole texts, and of those whose result is better kept as one symbol.

An operation that is not lifted here goes to the engine's own model, character by character.
"""

from __future__ import annotations

import pickle
import re
from collections.abc import Iterable
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

from merger.database.runs import steps
from merger.database.runs.steps import RowStep, column_of, is_whole
from merger.database.sql.patterns import always_set
from merger.database.sql.texts import CLASSES
from merger.database.symbols import PARSERS, WHOLE, apply, begins, has_parameters, length, matches
from merger.debugger.python.protocol import Event
from merger.python import interpreter, models
from merger.python.models.building import some
from merger.python.operations.items import Items, make
from merger.python.pure import Raised
from merger.python.values import FLOAT, OBJECT, OPAQUE, STR, Value, boolean, integer, opaque
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms import term as terms
from merger.terms.integers import ONE, number
from merger.terms.term import BOOL, FALSE, TRUE, Term

_CARRIES = {"load", "next", "getitem", "getitem_by_key", "concatenate", "part", "length"}
"""The events that look at their operands, but not at the other values that they load."""
_BY_TYPES = frozenset(("add", "sub", "mul", "truediv", "floordiv", "lt", "le", "gt", "ge", "neg"))
"""Whether these raise TypeError depends on the kinds of their operands alone."""
_LOGARITHMS = ("math.log", "math.log2", "math.log10")
_REAL_FUNCTIONS = re.compile(r"math\.(exp|expm1|log|log1p|pow|fmod|hypot|atan2|a?(sin|cos|tan)h?)")
_MOST_PARTS = 16
"""Each number of parts that a text is split into is a path."""
_MOST_DIGITS = 640
"""The lowest limit that Python can have on the digits that `int` reads."""
_INTEGER = r"[^\S\x1c-\x1f]*[-+]?\d+(?:_\d+)*[^\S\x1c-\x1f]*"


class _NotLifted(Exception):
    pass


def interpret(step: RowStep) -> None:
    event = step.event
    step.begin()
    _follow_pins(step)
    try:
        step.result(_lifted(step))
    except _NotLifted:
        step.carries = event.how in steps.MOVES or event.how in _CARRIES
        step.expands = event.how == "pure" and event.detail[0] in models.MODELS
        return interpreter.interpret(step)
    except Raised as raised:
        if raised.error.__name__ != step.failure:
            step.trace.diverge()
    return step.finish()


def _follow_pins(step: RowStep) -> None:
    """In the place of the engine's own rule, since a value can be printed whatever its kind is."""
    event, step.event = step.event, step.event._replace(pins=[])
    prints = event.how == "text" and step.seen_result is None
    for ref, seen, exactly in event.pins:
        value = step.resolve(ref, seen)
        if exactly:
            step.consume(value)
        elif column_of(value) is None or not (prints or _only_shows(event)):
            step.depend_on_type(value)


def _lifted(step: RowStep) -> Value | None:
    """The step's result, as for `Step.result`."""
    match step.event.how:
        case "cell":
            return None if step.event.detail is None else step.cell(step.event.detail)
        case "same" if None in step.event.seen:
            a, b = (step.tested(step.raw(index)) for index in (0, 1))
            return boolean(TRUE if a == b else FALSE)
        case "compare":
            return _compare(step)
        case "pure":
            return _operate(step)
        case "expose":
            _split_by_parser(step)
    raise _NotLifted


def _only_shows(event: Event) -> bool:
    """Whether it makes text of a value in the way that works for any value."""
    if event.how != "pure" or event.detail[1]:
        return False
    return (event.detail[0], event.seen[1:]) in (("str", []), ("format", [""]))


def _compare(step: RowStep) -> Value | None:
    """Of decimals, dates and times, with each other and with integers."""
    name, values = step.event.detail[0], pickle.loads(step.event.detail[1])
    step.doing = "a comparison"
    operands = [step.tested(step.raw(index)) for index in (0, 1)]
    pairs = zip(operands, values, strict=True)
    given = [value if operand.kind == OBJECT else operand.terms[0] for operand, value in pairs]
    if step.failure or not _are_comparable(*values) or has_parameters(_symbolic(given)):
        step.fixed()
        return None
    if not _symbolic(given):
        return None
    for term, value in zip(given, values, strict=True):
        if isinstance(term, Term) and isinstance(value, Decimal):
            step.decide(apply(BOOL, "is_nan", term))
    return boolean(apply(BOOL, "compare", name, *given))


def _are_comparable(a: Any, b: Any) -> bool:
    """Whether SQL orders them as Python does. Two times in one named zone differ in a fold."""
    if isinstance(a, int | Decimal) and isinstance(b, int | Decimal):
        return all(Decimal(each).is_finite() for each in (a, b))
    if isinstance(a, datetime) and isinstance(b, datetime):
        if a.tzinfo and b.tzinfo:
            return timezone in (type(a.tzinfo), type(b.tzinfo))
        return a.tzinfo is b.tzinfo
    return type(a) is type(b)


def _operate(step: RowStep) -> Value | None:
    (name, keywords), count = step.event.detail, len(step.event.refs)
    if _only_shows(step.event) and is_whole(value := step.raw(0)):
        if count > 1:
            step.consume(step.raw(1))
        return value if column_of(value) is None else _text("str", value.terms[0])
    values = step.operands()
    if step.failure == "TypeError" and name in _BY_TYPES:
        return None
    if name in ("eq", "ne") and any(map(is_whole, values)):
        if any(map(steps.is_unknown, values)):
            raise _NotLifted
        same = step.equal(*values)
        return boolean(same if name == "eq" else op.not_(same))
    start = values[1].text if name == "str.startswith" and count == 2 else None
    if start and not start.binary and is_whole(values[0]):
        return boolean(begins(values[0].terms[0], start.chars, integers.at_most))
    args = [_argument(step, value) for value in values]
    if keywords or all(has_parameters([term]) for term in _symbolic(args)):
        raise _NotLifted
    if has_parameters(_symbolic(args)):
        if name not in ("joined", "add") or type(step.seen_result) is not str:
            raise _NotLifted
        return opaque(step.seen_result)
    if isinstance(result := _on_text(step, name, args), list):
        make(step, result)
        return None
    return result or _as_text(step, name, args, values) or _as_float(step, name, args)


def _split_by_parser(step: RowStep) -> None:
    """Its arguments are about to be fixed. Those that it rejects get a query of their own."""
    label, seen = step.event.detail[0], step.event.seen[1:]
    if label in PARSERS and all(type(each) in (str, int) for each in seen):
        args = [_argument(step, step.operand(at + 1)) for at in range(len(seen))]
        if _symbolic(args) and not has_parameters(_symbolic(args)):
            step.outcome(label, args)


def _is_text(thing: Any) -> bool:
    return isinstance(thing, str) or (isinstance(thing, Term) and thing.sort == WHOLE)


def _text(name: str, *args: Any) -> Value:
    return Value(OPAQUE, (apply(WHOLE, name, *args),))


def _argument(step: RowStep, value: Value) -> Any:
    if value.kind == STR:
        return step.atom(value)
    if value.kind == OBJECT:
        if (seen := step.atom(value)) is None:
            return None
        if seen[1] == "list" and step.event.detail[0] not in ("among", "str.join"):
            raise _NotLifted
        return tuple(_argument(step, step.typed(item)) for item in Items(step, seen).all())
    if value.kind < STR or is_whole(value):
        return value.terms[0]
    raise _NotLifted


def _terms(args: Iterable[Any]) -> Iterable[Term]:
    for each in args:
        yield from _terms(each) if isinstance(each, tuple) else [each] * isinstance(each, Term)


def _symbolic(args: Iterable[Any]) -> list[Term]:
    return [term for term in _terms(args) if not term.is_constant]


def _is_number(thing: Any) -> bool:
    return isinstance(thing, Term) and thing.sort == terms.INT and thing.is_constant


def _on_text(step: RowStep, name: str, args: list[Any]) -> Value | list[Value] | None:
    match name, args:
        case "among", [tuple(items), Term() as text] if _is_text(text):
            return boolean(some(steps.equals(text, item) for item in items if _is_text(item)))
        case "spans", [str(source), flags, str(mode), Term() as text] if _is_number(flags):
            if mode != "all" and not step.failure:
                return _marks(step, source, flags, mode, text)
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
            return _text("slice", text, index, None if at == -1 else number(at + 1))
        case "getitem", [text, (start, stop, None)] if not step.failure:
            if all(end is None or end.sort == terms.INT for end in (start, stop)):
                return _text("slice", text, start, stop)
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
    return [_text("word", text, number(at)) for at in range(count)]


def _cannot_overlap(separator: str) -> bool:
    ends = (separator[at:] for at in range(1, len(separator)))
    return bool(separator) and not any(map(separator.startswith, ends))


def _parts(step: RowStep, name: str, text: Term, separator: str) -> list[Value] | None:
    if name == "str.partition":
        middle = separator * step.decide(apply(BOOL, "contains", text, separator))
        before, after = (_text(side, text, separator) for side in ("before", "after"))
        return [before, step.atoms.value(middle), after]
    count = apply(terms.INT, "str.count", text, separator)
    if not step.decide(integers.less(count, number(_MOST_PARTS))):
        return None
    step.decide(op.equal(count, number(found := step.trace.value(count))))
    return [_text("part", text, separator, number(at)) for at in range(found + 1)]


def _as_text(step: RowStep, name: str, args: list[Any], values: list[Value]) -> Value | None:
    """A text whose making cannot fail for the rows that are left on this path."""
    if not step.is_lazy(values) or step.failure:
        return None
    if name in ("joined", "add"):
        return _text("joined", *args)
    if _only_shows(step.event):
        return _text("str", args[0]) if args[1:] in ([], [""]) else None
    return _text(name, *args)


def _as_float(step: RowStep, name: str, args: list[Any]) -> Value | None:
    """Functions whose own models would fix their arguments."""
    sorts = {term.sort for term in _terms(args)}
    fits = {"pow": terms.FLOAT in sorts, "float": sorts == {WHOLE}}
    match name, args:
        case "round", [Term(sort=terms.FLOAT), digits] if _is_number(digits) and digits.low >= 0:
            pass
        case _, [Term(sort=terms.FLOAT | terms.INT) as x] if name in _LOGARITHMS:
            is_int = x.sort == terms.INT
            fault = integers.less(x, ONE) if is_int else floats.at_most(x, floats.number(0.0))
            step.fails(fault, ValueError)
        case _ if fits.get(name) or _REAL_FUNCTIONS.fullmatch(name):
            if step.outcome(name, args) not in ("float", step.failure or "float"):
                raise _NotLifted
            if step.failure:
                return None
            name = "math.pow" if name == "pow" else name  # never complex
        case _:
            raise _NotLifted
    return Value(FLOAT, (apply(terms.FLOAT, name, *args),))
