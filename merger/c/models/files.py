"""The names of files: which are special, and which stand for the same file."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from merger.c.arithmetic import as_int
from merger.c.models.call import Call, Model
from merger.c.models.text import is_among
from merger.c.stdin import number
from merger.c.values import Value
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term, constant

_KNOWN_NAMES = {
    **dict.fromkeys([".", "./", "..", "/", "/dev", "/tmp"], 1),
    "/dev/null": 2,
    "/dev/zero": 3,
    **dict.fromkeys(["/dev/random", "/dev/urandom"], 4),
    "/dev/full": 5,
}
"""As in runtime/file_names.h."""


def _letters(call: Call, index: int) -> list[Term]:
    return list(map(call.step.settled, call.letters(index)))


def _text(letters: Sequence[Term]) -> str | None:
    """None if input has a say in it."""
    if all(letter.is_constant for letter in letters):
        return bytes(letter.low for letter in letters).partition(b"\0")[0].decode("latin-1")
    return None


def _known_name(call: Call) -> Value:
    """A name that input makes is that of an ordinary file, whose bytes are bounded. The runtime
    cannot know that before the witness lists the file, so the name that it has met counts too."""
    letters = _letters(call, 0)
    if (text := _text(letters)) is not None:
        return Value(number(_KNOWN_NAMES.get(text, 0)))
    if known := call.seen:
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
    return Value(as_int(same[0]))


MODELS: dict[str, Model] = {
    "__merger_known_name": _known_name,
    "__merger_same_name": _same_name,
}
