"""The primitives from which the library's files and streams are made."""

from __future__ import annotations

import errno
import posixpath
from collections.abc import Sequence
from dataclasses import replace

from merger.c.inputs import Answer, draw_answer
from merger.c.memory.contents import largest
from merger.c.memory.objects import Place
from merger.c.models.call import Call, Model, walk
from merger.c.stdin import NONE, number, one_if
from merger.c.stdio.text import is_among
from merger.c.values import ZERO, Value, word
from merger.frontend.c.analysis.faults import UNSET
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, constant, symbol

_KNOWN_NAMES = {
    **dict.fromkeys([".", "./", "..", "/", "/dev", "/tmp"], 1),
    "/dev/null": 2,
    "/dev/zero": 3,
    **dict.fromkeys(["/dev/random", "/dev/urandom"], 4),
    "/dev/full": 5,
}
"""As in runtime/file_names.h."""
_LIKELIEST_ERRORS = 0, errno.ENOENT, errno.ENOSPC, errno.EACCES, errno.EIO
_QUOTA_BIT = 63
_SHORT_RANGES = 64, 256


def _letters(call: Call, index: int) -> list[Term]:
    return [call.step.settled(row.bytes[0]) for row in walk([call.place(index)], op.nonzero)]


def _text(letters: Sequence[Term]) -> str | None:
    """None if input has a say in it."""
    if all(letter.is_constant for letter in letters):
        return bytes(letter.low for letter in letters).partition(b"\0")[0].decode("latin-1")
    return None


# Answers


def _question(call: Call) -> str:
    """The number is no part of the state: it only tells a run which call the answer is for."""
    return str(_text(_letters(call, 0))).replace("#", f"#{call.step.seen(2)}")


def _seen(call: Call) -> int:
    seen = call.step.seen_result()
    return seen if isinstance(seen, int) else 0


def _answer(call: Call) -> Value:
    step, question, most = call.step, _question(call), call.step.settled(call.number(2))
    if most is ZERO:
        return Value(ZERO)
    fresh = symbol(("answer", step.where, step.key), max(largest(step, most).bit_length(), 1))
    value = op.ite(op.ule(op.zext(fresh, 64), most), op.zext(fresh, 64), ZERO)
    preference = [op.ule(fold(value), word(small)) for small in (0, 1, 100)]
    draw_answer(step, fresh, Answer(question, fold(value)), preference, _seen(call))
    return Value(value)


def _error(call: Call) -> Value:
    step, question, errors = call.step, _question(call), call.step.settled(call.number(2))
    if errors is ZERO:
        return Value(NONE)
    bit = symbol(("error", step.where, step.key), 6)
    is_possible = op.nonzero(op.extract(op.lshr(errors, op.zext(bit, 64)), 0, 1))
    is_quota = op.equal(bit, constant(_QUOTA_BIT, 6))
    value = op.ite(is_possible, op.ite(is_quota, number(errno.EDQUOT), op.zext(bit, 32)), NONE)
    preference = [op.equal(fold(value), number(error)) for error in _LIKELIEST_ERRORS]
    draw_answer(step, bit, Answer(question, fold(value)), preference, min(_seen(call), _QUOTA_BIT))
    return Value(value)


# Names


def _known_name(call: Call) -> Value:
    """A name that input makes is that of an ordinary file, whose bytes are bounded. The runtime
    cannot know that before the witness lists the file, so the name that it has met counts too."""
    letters = _letters(call, 0)
    if (text := _text(letters)) is not None:
        return Value(number(_KNOWN_NAMES.get(text, 0)))
    if known := _seen(call):
        trace = call.step.trace
        met = [*bytes(map(trace.value, letters)).partition(b"\0")[0], 0]
        pairs = zip(letters, met, strict=False)
        trace.choose(op.all_of(op.equal(letter, constant(byte, 8)) for letter, byte in pairs))
    return Value(number(known))


def _idle(letters: Sequence[Term]) -> list[Term]:
    """For each letter, whether the path means the same without it."""
    idle, begins_part, is_first = [], TRUE, TRUE
    for letter, following in zip(letters, [*letters[1:], constant(0, 8)], strict=True):
        slash = is_among(letter, "/")
        dot = op.all_of([begins_part, is_among(letter, "."), is_among(following, "/")])
        idle.append(op.or_(dot, op.all_of([slash, begins_part, op.not_(is_first)])))
        begins_part, is_first = op.or_(slash, dot), FALSE
    return idle


def _may_meet(one: str, other: str) -> bool:
    """Whether only the working folder or links to folders can tell that two paths differ."""
    if posixpath.basename(one) != posixpath.basename(other):
        return False
    shorter, longer = sorted((posixpath.normpath(one), posixpath.normpath(other)), key=len)
    if ".." in (*one.split("/"), *other.split("/")):
        return True
    return not posixpath.isabs(shorter) and posixpath.isabs(longer) and longer.endswith(shorter)


def _same_name(call: Call) -> Value:
    """`same[j]` says whether the rest of `one` matches `other` from its letter j on."""
    one, other = _letters(call, 0), _letters(call, 1)
    idle, same = _idle(other), [FALSE] * (len(other) + 1)
    for letter, is_idle in reversed(list(zip(one, _idle(one), strict=True))):
        later, same = same, [FALSE] * (len(other) + 1)
        for j in reversed(range(len(other))):
            rest = op.or_(op.not_(op.nonzero(letter)), later[j + 1])
            matches = op.ite(idle[j], same[j + 1], op.and_(op.equal(letter, other[j]), rest))
            same[j] = op.ite(is_idle, later[j], matches)
    first, second = _text(one), _text(other)
    if same[0] is FALSE and first and second and _may_meet(first, second):
        reason = f"{first!r} and {second!r} may be two names for one file"
        if posixpath.normpath(first) == posixpath.normpath(second):  # only a link could part them
            call.step.trace.abandon(reason)
        call.step.trace.gap(reason)
    return Value(one_if(same[0]))


# Memory that is handed over


def check_set(place: Place, count: Term) -> None:
    """The bytes must exist and be initialised. It goes by offsets from the object's start, so that
    each byte is one cell."""
    step, count = place.step, place.step.settled(count)
    place.check(count)
    if place.object is None or not place.object.storage.bit & step.run.plan.unset.storages:
        return
    start, unset = step.settled(place.offset), FALSE
    first = fold(start).low
    step.trace.require(op.ule(word(first), start))
    end = min(largest(step, place.extent), largest(step, start) + largest(step, count))
    stop = op.add(start, count)
    for bound in _SHORT_RANGES:  # a large buffer often holds no more than the input
        if bound < end and step.trace.proves(op.ule(stop, word(bound))):
            end = bound
    whole = replace(place, pointer=Value(ZERO, place.pointer.tag))
    for at in range(first, end):
        is_handed_over = op.and_(op.ule(start, word(at)), op.ult(word(at), stop))
        unset = op.or_(unset, op.and_(is_handed_over, whole.read(1, at).is_unset))
    step.hazard(UNSET, unset)


MODELS: dict[str, Model] = {
    "__merger_amount": _answer,
    "__merger_error": _error,
    "__merger_known_name": _known_name,
    "__merger_same_name": _same_name,
    "__merger_check_set": lambda call: check_set(call.place(0), call.number(1)),
    "__merger_is_alive": lambda call: Value(one_if(op.not_(call.place(0).dead))),
}
