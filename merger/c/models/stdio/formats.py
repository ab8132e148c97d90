"""Formats: their syntax, and how a call's is read. The runtime's conversions.c agrees with it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from merger.c.models.call import Call, walk
from merger.c.models.text import Text, counted, is_among
from merger.c.step import CStep, Unmodelled
from merger.c.values import ZERO, word
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term

UNCHECKED = "a format has a conversion that is not checked"
INTEGERS, REALS = "diouxX", "eEfFgGaA"

_SIZE = r"(?P<size>hh|ll|[hlLqjzZt]|)"
_PRINTED = re.compile(
    r"%(?P<flags>[-+ #0'I]*)(?P<width>\*|[0-9]*)(?:\.(?P<precision>\*|[0-9]*))?"
    rf"{_SIZE}(?P<letter>[{INTEGERS}{REALS}cCsSpnm%]?)"
)
_SCANNED = re.compile(
    rf"%(?P<flags>\*?)(?P<width>[0-9]*){_SIZE}"
    rf"(?P<letter>[{INTEGERS}{REALS}cCsSpn%]|\[(?=(?P<set>\^?+\]?+[^]]*)\])|)(?(set)(?P=set)\])"
)
_INT_MAX = str(2**31 - 1)
_FIXED = "a format that depends on input was fixed"


@dataclass(frozen=True)
class Conversion:
    """`letter` is empty if the conversion is not known. For scanf, the only flag is `*`."""

    flags: str
    width: str
    size: str
    letter: str
    precision: str | None = None
    set: str | None = None

    @property
    def stars(self) -> int:
        return (self.width == "*") + (self.precision == "*")

    @property
    def takes(self) -> int:
        """How many arguments."""
        return self.stars + (self.letter not in "%m" and self.flags != "*") if self.letter else 0

    @property
    def bits(self) -> int:
        """Of an integer."""
        return 64 if self.letter == "p" else {"hh": 8, "h": 16, "": 32}.get(self.size, 64)

    @property
    def is_wide(self) -> bool:
        return self.letter in "CS" or self.bits == 64

    @property
    def is_long_double(self) -> bool:
        return self.size in ("L", "ll", "q")


Format = tuple[str | Conversion, ...]


@lru_cache(maxsize=1024)
def parsed(text: str, scans: bool) -> Format:
    """It ends at the first conversion that is not known."""
    parts: list[str | Conversion] = []
    end = 0
    for match in (_SCANNED if scans else _PRINTED).finditer(text):
        item = _conversion(match.groupdict())
        parts += text[end : match.start()], item
        if not item.letter:
            return tuple(parts)
        end = match.end()
    return *parts, text[end:]


def _conversion(fields: dict[str, str]) -> Conversion:
    """One with a width or a precision that no `int` holds is not known."""
    for name in fields.keys() & {"width", "precision"}:
        if fields[name] and fields[name] != "*":
            digits = fields[name] = fields[name].lstrip("0") or "0"
            if (len(digits), digits) > (len(_INT_MAX), _INT_MAX):
                return Conversion(flags="", width="", size="", letter="")
    return Conversion(**fields)


def conversions(parts: Format) -> list[Conversion]:
    return [part for part in parts if isinstance(part, Conversion)]


def read_format(
    call: Call, index: int, width: int, given: int | None, scans: bool
) -> Format | Text:
    """Checks that it takes no more than the `given` arguments. A format for printing that depends
    on input and has no conversions is returned as its text."""
    step = call.step
    rows = walk([call.place(index)], op.nonzero, width=width)
    letters = [step.settled(row.bytes[0]) for row in rows]
    if not all(letter.is_constant for letter in letters):
        inside = [op.nonzero(letters[0])]
        for letter in letters[1:]:
            inside.append(op.and_(inside[-1], op.nonzero(letter)))
        if given is not None and "format-string" in step.run.plan.checks:
            _look_for_excess(step, letters, inside, given)
        percents = (op.and_(it, is_among(c, "%")) for it, c in zip(inside, letters, strict=True))
        if not scans and not step.trace.choose(op.any_of(percents)):
            return Text(letters, counted(inside, 64))
    text = ""
    for letter in letters:
        if not (code := letter.low if letter.is_constant else step.fix(letter, _FIXED)):
            break
        if code > 0x10FFFF:
            raise Unmodelled(UNCHECKED)
        text += chr(code)
    parts = parsed(text, scans)
    if given is not None and sum(item.takes for item in conversions(parts)) > given:
        if "format-string" not in step.run.plan.checks:
            step.trace.abandon("a format has a conversion with no argument")
        step.hazard("format-string", TRUE)
    if not all(item.letter for item in conversions(parts)):
        raise Unmodelled(UNCHECKED)
    return parts


def _look_for_excess(step: CStep, letters: list[Term], inside: list[Term], given: int) -> None:
    """Counts conversions of two characters, up to the first that is longer."""
    taken = stores = ZERO
    plain, after_percent = TRUE, FALSE
    for letter, is_inside in zip(letters, inside, strict=True):
        percent, converts = is_among(letter, "%"), op.all_of([is_inside, plain, after_percent])
        takes = is_among(letter, INTEGERS + REALS + "cspn")
        taken = op.ite(op.and_(converts, takes), op.add(taken, word(1)), taken)
        stores = op.ite(op.and_(converts, is_among(letter, "n")), op.add(stores, word(1)), stores)
        plain = op.and_(plain, op.any_of([op.not_(after_percent), takes, percent]))
        after_percent = op.and_(percent, op.not_(after_percent))
    # Each %n writes through whatever a register holds, so a few are sure to crash.
    crashes = [op.ule(word(given + more), stores) for more in (6, 4, 2, 1)]
    step.hazard("format-string", op.ult(word(given), taken), crashes)


class Arguments:
    """Those after the format, in turn. From a va_list each comes as a number and a pointer, and
    only one of the two is set."""

    def __init__(self, call: Call) -> None:
        assert call.effects.format is not None
        self.format, self.unpacked = call.effects.format, call.effects.unpacked
        self._next, self._end = self.format + 1, len(call.step.site.operands) - 1
        self.given = None if self.unpacked else self._end - self._next

    def take(self, as_pointer: bool) -> int:
        """The next one's position in the call."""
        index = self._next
        self._next += 1 + self.unpacked
        if self._next > self._end:
            raise Unmodelled("a format takes very many arguments from a va_list")
        return index + (self.unpacked and as_pointer)
