"""scanf's directives on any source, as glibc carries them out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from merger.c.arithmetic import as_int
from merger.c.models import numerals
from merger.c.models.stdio import tokens
from merger.c.models.stdio.formats import REALS, Conversion, Format
from merger.c.models.stdio.integers import Numeral
from merger.c.models.stdio.sources import Reader, Source
from merger.c.models.stdio.tokens import Converted
from merger.c.models.text import counted, dropped, is_among, is_space
from merger.c.stdin import NO_BYTE, NONE, number
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term

_BASES = {"d": 10, "u": 10, "i": 0, "o": 8, "x": 16, "X": 16, "p": 16}
_SPACES = " \t\n\v\f\r"


class Stored(NamedTuple):
    """What goes to one argument: values side by side, each on a condition that implies the one
    before it."""

    values: Sequence[Term]
    when: Sequence[Term]


class Scanner:
    """With `wide`, the source's characters are wide ones, and any that is not ASCII is 128. With
    `ranges`, the program looks at errno, so it can tell a number that is `out_of_range`."""

    def __init__(self, source: Source, wide: bool, ranges: bool = False) -> None:
        self._source, self._wide, self._ranges = source, wide, ranges
        self.out_of_range = FALSE
        self.stored: list[Stored] = []
        self.result = NONE
        self.unsure = FALSE
        """Whether it meets a very long numeral, or a wide character that is null or not ASCII."""
        self._done = 0
        self._counts = False

    def scan(self, parts: Format) -> None:
        self._counts = any(isinstance(part, Conversion) and part.letter == "n" for part in parts)
        skips = False
        for part in parts:
            if isinstance(part, Conversion):
                self._convert(part, skips)
                skips = False
                continue
            for letter in part:
                if letter not in _SPACES:
                    self._match(letter, skips)
                skips = letter in _SPACES
        if skips:
            self._skip()

    def _goes_on_if(self, succeeds: Term, starved: Term) -> None:
        source = self._source
        if not self._done:
            self.result = op.ite(op.and_(source.active, starved), number(-1), self.result)
        source.active = op.and_(source.active, succeeds)

    def _run(self, window: Sequence[Term], belongs: Callable[[Term], Term]) -> list[Term]:
        """For each byte, whether it and all before it belong."""
        run, so_far = [], TRUE
        for index, byte in enumerate(window):
            so_far = op.all_of([so_far, self._source.at.has(index), belongs(byte)])
            if so_far is FALSE:
                break
            run.append(so_far)
        return run

    def _skip(self) -> None:
        source = self._source
        if isinstance(source, Reader):
            tokens.spaces(source)
        else:
            window = source.window(None)
            source.take(window, counted(self._run(window, is_space), 32), TRUE)

    def _match(self, letter: str, skips: bool) -> None:
        if skips:
            self._skip()
        source = self._source
        there, window = source.at.has(0), source.window(1)
        matches = op.and_(there, is_among(window[0], letter))
        source.take(window, as_int(matches), op.not_(matches))
        self._goes_on_if(matches, op.not_(there))
        source.matched()

    def _convert(self, item: Conversion, skips: bool) -> None:
        source, width = self._source, int(item.width or 0) or None
        if item.letter == "%":
            return self._match("%", True)
        if item.letter in "cCsS[n":
            if skips or item.letter in "sS":
                self._skip()
            if item.letter == "n":
                return self._store(item, [op.resize(source.used, item.bits)], [TRUE])
            self._string(item, width)
        else:
            got = self._real(item, width) if item.letter in REALS else self._integer(item, width)
            self._goes_on_if(got.succeeds, got.starved)
            self._store(item, [got.value], [TRUE])
            self.out_of_range = op.or_(self.out_of_range, op.and_(source.active, got.out_of_range))
        if item.takes:
            self._done += 1
            self.result = op.ite(source.active, number(self._done), self.result)
        return None

    def _store(self, item: Conversion, values: Sequence[Term], when: Sequence[Term]) -> None:
        if item.takes:
            self.stored.append(Stored(values, [op.and_(self._source.active, it) for it in when]))

    def _string(self, item: Conversion, width: int | None) -> None:
        source, plain = self._source, item.letter in "cC"
        width = width or (1 if plain else None)
        there, window = source.at.has(0), source.window(width)
        if item.set is not None:
            run = self._run(window, _member_of(item.set))
        else:
            run = self._run(window, lambda byte: TRUE if plain else op.not_(is_space(byte)))
        is_full = run[-1] if len(run) == width else FALSE
        source.take(window, counted(run, 32), op.not_(is_full), digit=item.set is not None)
        self._goes_on_if(run[0] if run else FALSE, op.not_(there))
        pairs = list(zip(run, window, strict=False))
        if item.is_wide or self._wide:
            high = op.any_of(op.and_(it, op.not_(op.between(byte, 1, 127))) for it, byte in pairs)
            self.unsure = op.or_(self.unsure, op.and_(source.active, high))
        values = [byte if plain else op.ite(it, byte, NO_BYTE) for it, byte in pairs]
        if not plain:
            values, run = [*values, NO_BYTE], [TRUE, *run]
        self._store(item, [op.zext(it, 32 if item.is_wide else 8) for it in values], run)

    def _as_token(self, form: str) -> Reader | None:
        """The source, if the next number can be one symbol."""
        source = self._source
        if not isinstance(source, Reader) or source.repeats("spaces"):
            return None
        no_digit = op.not_(op.and_(source.active, source.at.digit))
        if source.step.settled(no_digit) is TRUE or source.step.trace.proves(no_digit):
            return source
        return source if source.repeats(form) else None

    def _integer(self, item: Conversion, width: int | None) -> Converted:
        source, is_signed = self._source, item.letter in "di"
        decimal = item.letter in "du" and not width
        if decimal and (reader := self._as_token("integer")):
            return tokens.integer(reader, item.bits, is_signed, self._ranges)
        if width or item.letter == "p" or isinstance(source, Reader):
            self._skip()
        window, numeral = source.window(width and width + 1), Numeral(_BASES[item.letter])
        starved = op.sle(source.at.remaining, counted(self._run(window, is_space), 32))
        run = []
        for index, byte in enumerate(window[:width]):
            if (belongs := numeral.take(byte, source.at.has(index))) is FALSE:
                break
            run.append(belongs)
        size, is_nil = counted(run, 32), FALSE
        if item.letter == "p" and (width or 5) >= 5:
            letters = iter(["(", "nN", "iI", "lL", ")"])
            nil = self._run(window[:5], lambda byte: is_among(byte, next(letters)))
            size, is_nil = op.add(size, counted(nil, 32)), nil[4] if len(nil) == 5 else FALSE
        source.take(window, size, op.not_(is_nil), digit=not decimal)
        value = numeral.value(item.bits, is_signed)
        too_large = numeral.out_of_range(is_signed) if self._ranges else FALSE
        return Converted(value, op.or_(numeral.has_digits, is_nil), starved, too_large)

    def _real(self, item: Conversion, width: int | None) -> Converted:
        bits = 128 if item.is_long_double else max(item.bits, 32)
        is_plain = bits < 128 and not (width or self._counts or self._ranges)
        if is_plain and (reader := self._as_token("real")):
            return tokens.real(reader, bits)
        self._skip()
        source, numeral = self._source, numerals.Numeral()
        window, starved, run = source.window(width), op.not_(source.at.has(0)), []
        for index, byte in enumerate(window):
            # Unlike strtod, scanf takes no "nan(...)", nor an x that would fill the width.
            refused = is_among(byte, "(xX" if index + 1 == width else "(")
            offered = op.ite(op.and_(source.at.has(index), op.not_(refused)), byte, NO_BYTE)
            if (belongs := numeral.feed(offered)) is FALSE:
                break
            run.append(belongs)
        self.unsure = op.or_(self.unsure, op.and_(source.active, numeral.too_long))

        size, sign = counted(run, 32), as_int(is_among(window[0], "+-"))
        first, second = dropped([*window[:3], NO_BYTE, NO_BYTE], sign)[:2]
        has_two, has_three, has_eight = (op.equal(op.sub(size, sign), number(n)) for n in (2, 3, 8))
        is_word = op.and_(op.slt(sign, size), is_among(first, "iInN"))
        has_digits = op.and_(
            op.nonzero(numeral.length), op.not_(op.and_(has_two, is_among(second, "xX")))
        )
        succeeds = op.ite(is_word, op.or_(has_three, has_eight), has_digits)
        # A wrong letter in a word is lost, and nothing is read after "nan" or "infinity".
        is_over = op.or_(has_eight, op.and_(has_three, is_among(first, "nN")))
        is_full = run[-1] if len(run) == width else FALSE
        looks = op.not_(op.or_(is_full, op.and_(is_word, is_over)))
        loses = op.all_of([looks, is_word, op.not_(succeeds), op.slt(size, source.at.remaining)])
        source.take(window, op.add(size, as_int(loses)), op.and_(looks, op.not_(loses)))
        out_of_range = numeral.out_of_range(bits) if self._ranges else FALSE
        return Converted(numeral.value(bits), succeeds, starved, out_of_range)


def _member_of(written: str) -> Callable[[Term], Term]:
    letters, ranges = written.removeprefix("^"), []
    for index, code in enumerate(map(ord, letters)):
        inner = letters[index] == "-" and 0 < index < len(letters) - 1
        if inner and letters[index - 1] <= letters[index + 1]:
            ranges.append((ord(letters[index - 1]), ord(letters[index + 1])))
        else:
            ranges.append((code, code))

    def is_member(byte: Term) -> Term:
        listed = op.any_of(op.between(byte, low, high) for low, high in ranges)
        return op.not_(listed) if written.startswith("^") else listed

    return is_member
