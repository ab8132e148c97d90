"""Operations on numbers and texts: through a model if there is one, else from the run."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from merger.python import models, texts
from merger.python.models import lazy
from merger.python.operations import sizes
from merger.python.operations.items import Items, as_pure, make, same_key
from merger.python.pure import Bool, Float, Int, Model, Path, Pure, Unmodelled
from merger.python.step import Step
from merger.python.values import NUMBERS, OBJECT, OPAQUE, STRINGS, Value, boolean, opaque
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE

_PARSE = ("format", "str.format", "ord", "str.ljust", "str.rjust", "str.center")
"""Whether these raise TypeError depends on a text's characters or length, as it does for `%`."""
_BINARY = ("hex", "oct", "bin")
_MOST_SETTLED = 256
"""Within this distance from zero, each value of an int that has to be known becomes a path."""


def _hash(path: Path, value: Int | Bool) -> Int:
    term = integers.from_bool(value.term) if isinstance(value, Bool) else value.term
    rest = integers.mod(integers.absolute(term), integers.number(sys.hash_info.modulus))
    signed = op.ite(integers.less(term, integers.number(0)), integers.neg(rest), rest)
    return Int(op.ite(op.equal(signed, integers.number(-1)), integers.number(-2), signed))


def _among(path: Step, items: list[Pure], wanted: Pure) -> Bool:
    """One term merges the paths of the search, so path coverage takes them one by one."""
    if isinstance(wanted, Float) and path.decide(floats.is_nan(wanted.term)):
        raise Unmodelled  # a NaN is found by its identity
    matches = [models.equal(item, wanted) for item in items]
    if path.run.every_path:
        return Bool(TRUE if any(map(path.decide, matches)) else FALSE)
    return Bool(op.any_of(matches))


def _settled(path: Path, value: Int) -> Int:
    if not path.decide(integers.between(value.term, -_MOST_SETTLED, _MOST_SETTLED)):
        path.decide(integers.less(value.term, integers.ZERO))
        raise Unmodelled
    return Int(integers.number(path.concrete(value.term)))


_OWN: dict[str, Model] = {"among": _among, "hash": _hash, "settled": _settled}


def _leaves(step: Step, value: Value) -> list[Value]:
    if value.kind != OBJECT or (seen := step.atom(value)) is None:
        return [value]
    return Items(step, seen).all()


def operate(step: Step) -> Value | None:
    name, names = step.event.detail
    step.doing = name if "." in name or hasattr(builtins, name) else "an operator"
    operands = step.operands()
    if name in ("eq", "ne") and all(operand.kind in STRINGS for operand in operands):
        equal = same_key(step, *operands)
        return boolean(equal if name == "eq" else op.not_(equal))
    leaves = [leaf for operand in operands for leaf in _leaves(step, operand)]
    symbolic = [leaf for leaf in leaves if leaf.kind == OPAQUE or not leaf.is_concrete]
    model = _OWN.get(name) or texts.MODELS.get(name)
    if model and (symbolic or all(operand.kind in NUMBERS for operand in operands)):
        with suppress(Unmodelled):
            return _by_model(step, model, operands, names)
    for leaf in leaves:
        if leaf not in symbolic:
            step.consume(leaf)
        elif leaf.kind == OPAQUE:
            step.depend_on_type(leaf)
    if symbolic and is_lazy(step, operands):
        return None if step.failure else opaque(step.seen_result, _recipe(step, operands))
    formats = name == "mod" and type(step.event.seen[0]) in (str, bytes)
    if not symbolic or (step.failure == "TypeError" and not formats and name not in _PARSE):
        return None
    if model and step.owns_opaque and any(leaf.kind == OPAQUE for leaf in symbolic):
        with suppress(Unmodelled):
            return _by_model(step, model, _looked_into(step, operands), names)
    step.fixed()
    return None


def _recipe(step: Step, operands: list[Value]) -> int:
    parts = [
        (seen[1], Items(step, seen).all())
        if value.kind == OBJECT and (seen := step.atom(value))
        else ("", [value])
        for value in operands
    ]
    return texts.keep(step, parts) if type(step.seen_result) is str else 0


def _looked_into(step: Step, operands: list[Value]) -> list[Value]:
    """What cannot be written out is fixed, so that the other operands need not be."""
    step.needs_texts, looked = True, []
    for value, seen in zip(operands, step.event.seen, strict=True):
        try:
            looked.append(
                step.atoms.stored(as_pure(step, value)) if value.kind == OPAQUE else value
            )
        except Unmodelled:
            step.fixed()
            looked.append(step.atoms.value(seen))
    return looked


def is_lazy(step: Step, operands: list[Value]) -> bool:
    """Whether the step makes a text or a float, and ends the same way for all values once its ways
    to fail have been decided here."""
    (name, names), seen = step.event.detail, step.event.seen
    kind = float if name in lazy.REALS else str
    if kind is float and not step.owns_opaque:
        return False
    if name not in lazy.CHECKS or not (step.failure or type(step.seen_result) is kind):
        return False
    if name in ("add", "mod") and type(seen[0]) is not str:
        return False
    try:
        _applied(step, lazy.CHECKS[name], [_as_far_as_known(step, v) for v in operands], names)
    except Unmodelled:
        return False
    for operand in () if name in _BINARY or kind is float else operands:
        for leaf in _leaves(step, operand):
            step.depend_on_digits(leaf)
    return True


def _as_far_as_known(step: Step, value: Value) -> Any:
    if value.kind == OBJECT and (seen := step.atom(value)) and seen[1] == "tuple":
        return tuple(_as_far_as_known(step, item) for item in Items(step, seen).all())
    if value.kind in (OPAQUE, OBJECT):
        return lazy.UNKNOWN
    if value.kind in NUMBERS and value.is_concrete:
        step.consume(value)
        value = Value(value.kind, (fold(value.terms[0]),))
    return as_pure(step, value)


def _applied(step: Step, model: Callable[..., Any], given: list[Any], names: list[str]) -> Any:
    split = len(given) - len(names)
    try:
        return model(step, *given[:split], **dict(zip(names, given[split:], strict=True)))
    except TypeError:  # the call does not fit the model's signature
        raise Unmodelled from None


def _by_model(step: Step, model: Model, operands: list[Value], names: list[str]) -> Value | None:
    given = [as_pure(step, operand) for operand in operands]
    sizes.keep_small(step, step.event.detail[0], given)
    result = _applied(step, model, given, names)
    if not isinstance(result, list | tuple):
        return step.atoms.stored(result)
    values = list(map(step.atoms.stored, result))
    shown = dict(step.event.snapshots).get(step.seen_result[0]) if not step.failure else None
    if shown is None or len(shown) != len(values) or not all(map(step.agrees, values, shown)):
        raise Unmodelled
    make(step, values)
    return None
