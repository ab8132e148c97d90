"""What printf's conversions read, and the text that they make."""

from __future__ import annotations

from merger.c.memory.objects import Place
from merger.c.models.call import NO_LIMIT, Call, index_of_stop, length_of, walk
from merger.c.models.stdio import glibc
from merger.c.models.stdio.formats import (
    INTEGERS,
    REALS,
    UNCHECKED,
    Arguments,
    Conversion,
    read_format,
)
from merger.c.models.text import Text, digit_count, dropped, joined
from merger.c.step import Unmodelled
from merger.c.values import NO_OBJECT, ZERO, word
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term, constant, signed

_RADIXES = {"o": 8, "x": 16, "X": 16, "p": 16}
_FIXED = "a floating-point number that is printed was fixed to one value"
_MISMATCH = "an argument does not have the type that its conversion takes"
_ADDRESS_LENGTH = 14
"""The objects of a lowered program all lie where %p prints so many characters."""


def _excess(a: Term, b: Term) -> Term:
    return op.ite(op.ult(b, a), op.sub(a, b), ZERO)


def _digits(magnitude: Term, radix: int, count: int) -> list[Term]:
    """So many, highest first. Subtraction is far quicker to solve than division."""
    digits, rest = [], magnitude
    for place in reversed(range(count)):
        digit = constant(0, 8)
        if radix != 10:
            each = radix.bit_length() - 1
            start = place * each
            digit = op.zext(op.extract(magnitude, start, min(each, magnitude.sort - start)), 8)
        for times in (8, 4, 2, 1) if radix == 10 else ():
            if (part := times * 10**place) <= rest.high:
                has = op.ule(constant(part, rest.sort), rest)
                digit = op.bitor(digit, op.ite(has, constant(times, 8), constant(0, 8)))
                rest = op.ite(has, op.sub(rest, constant(part, rest.sort)), rest)
                rest = op.resize(rest, min(rest.sort, part.bit_length()))
        digits.append(digit)
    return digits


class Printer:
    """One call. Characters have `width` bytes, and only the first `most` of them are worked out."""

    def __init__(self, call: Call, width: int, most: int = 0) -> None:
        self._call, self._step = call, call.step
        self._width, self._bits, self._most = width, 8 * width, most
        self.strings: list[tuple[Place, Term]] = []
        """What `text` has read, with the number of bytes."""
        self.arguments = Arguments(call)
        self._parts = read_format(
            call, self.arguments.format, width, self.arguments.given, scans=False
        )

    def check(self) -> None:
        """Only reads the strings."""
        for item in () if isinstance(self._parts, Text) else self._parts:
            if isinstance(item, str):
                continue
            if item.letter == "n":
                raise Unmodelled(UNCHECKED)
            if item.letter not in "sS":
                for _ in range(item.takes):
                    self.arguments.take(as_pointer=False)
                continue
            if item.width == "*":
                self.arguments.take(as_pointer=False)
            precision = self._precision(item)
            length_of(self._call.place(self.arguments.take(True)), precision, 4**item.is_wide)

    def text(self) -> Text:
        if isinstance(self._parts, Text):
            return self._parts
        parts = [
            self._plain(item) if isinstance(item, str) else self._converted(item)
            for item in self._parts
        ]
        return joined(parts, self._most)

    def _plain(self, letters: str) -> Text:
        return Text.of(letters, self._bits)

    def _repeated(self, letter: str, count: Term) -> Text:
        return Text(self._plain(letter * min(count.high, self._most)).characters, count)

    def _number(self, bits: int, is_star: bool = False) -> Term:
        index = self.arguments.take(as_pointer=is_star)
        if self._step.site.operands[index + 1].type.kind == "float":
            raise Unmodelled(_MISMATCH)
        return self._step.settled(self._call.number(index, bits))

    def _precision(self, item: Conversion) -> Term:
        if item.precision != "*":
            return NO_LIMIT if item.precision is None else word(int(item.precision or 0))
        given = self._number(32, is_star=True)
        return op.ite(op.slt(given, constant(0, 32)), NO_LIMIT, op.zext(given, 64))

    def _converted(self, item: Conversion) -> Text:
        left = TRUE if "-" in item.flags else FALSE
        if item.width == "*":
            given, zero = self._number(32, is_star=True), constant(0, 32)
            left = op.or_(left, op.slt(given, zero))
            width = op.zext(op.ite(op.slt(given, zero), op.sub(zero, given), given), 64)
        else:
            width = word(int(item.width or 0))
        precision = self._precision(item)
        match item.letter:
            case "%":
                return self._plain("%")
            case "s" | "S":
                body = self._string(item, precision)
            case "c" | "C":
                body = self._recoded(Text([self._number(32 if item.is_wide else 8)], word(1)))
            case "p":
                body = self._address(item)
            case letter if letter in INTEGERS:
                fills = op.and_(op.not_(left), op.equal(precision, NO_LIMIT))
                filled = op.ite(fills, width, ZERO) if "0" in item.flags else ZERO
                body = self._integer(item, self._number(item.bits), precision, filled)
            case letter if letter in REALS:
                return self._real(item, left, width, precision)
            case _:
                raise Unmodelled(UNCHECKED)
        padding = self._repeated(" ", _excess(width, body.length))
        return joined([padding.when(op.not_(left)), body, padding.when(left)], self._most)

    def _string(self, item: Conversion, precision: Term) -> Text:
        place = self._call.place(self.arguments.take(as_pointer=True))
        rows = walk([place], op.nonzero, precision, 4**item.is_wide)
        length = self._step.settled(index_of_stop(rows))
        read = op.ite(op.ult(length, precision), op.add(length, word(1)), length)
        self.strings.append((place, op.mul(read, word(4**item.is_wide))))
        return self._recoded(Text([row.bytes[0] for row in rows], length))

    def _recoded(self, text: Text) -> Text:
        foreign = op.any_of(
            op.and_(op.ult(word(index), text.length), op.ult(constant(127, it.sort), it))
            for index, it in enumerate(text.characters)
            if it.sort != self._bits
        )
        if self._step.trace.choose(foreign):
            raise Unmodelled("a character that is not ASCII is printed as, or from, a wide one")
        return Text([op.resize(it, self._bits) for it in text.characters], text.length)

    def _integer(self, item: Conversion, value: Term, precision: Term, filled: Term) -> Text:
        """Zeros make it `filled` characters long."""
        radix, zero = _RADIXES.get(item.letter, 10), constant(0, value.sort)
        is_zero, prefix = op.equal(value, zero), self._plain("")
        if item.letter in "di":
            negative = op.slt(value, zero)
            value = op.ite(negative, op.sub(zero, value), value)
            minus, other = self._plain("-+" if "+" in item.flags else "- ").characters
            always = TRUE if {*"+ "} & {*item.flags} else FALSE
            prefix = Text([op.ite(negative, minus, other)], word(1)).when(op.or_(always, negative))
        elif item.letter == "p" or (radix == 16 and "#" in item.flags):
            prefix = self._plain("0X" if item.letter == "X" else "0x").when(op.not_(is_zero))

        count, characters = op.zext(digit_count(value, radix), 64), []
        for digit in _digits(value, radix, count.high) if self._most else ():
            first = constant(ord("A" if item.letter == "X" else "a") - 10, 8)
            is_letter = op.ult(constant(9, 8), digit) if radix == 16 else FALSE
            character = op.add(digit, op.ite(is_letter, first, constant(ord("0"), 8)))
            characters.append(op.zext(character, self._bits))
        vanishes = op.and_(is_zero, op.equal(precision, ZERO))
        digits = Text(dropped(characters, op.sub(word(count.high), count)), count)
        digits = digits.when(op.not_(vanishes))
        zeros = _excess(op.ite(op.equal(precision, NO_LIMIT), ZERO, precision), digits.length)
        if radix == 8 and "#" in item.flags:
            lacks = op.and_(op.equal(zeros, ZERO), op.or_(vanishes, op.not_(is_zero)))
            zeros = op.ite(lacks, word(1), zeros)
        zeros = op.add(zeros, _excess(filled, op.add(zeros, op.add(prefix.length, digits.length))))
        return joined([prefix, self._repeated("0", zeros), digits], self._most)

    def _address(self, item: Conversion) -> Text:
        index = self.arguments.take(as_pointer=True)
        pointer, trace = self._step.operand(index + 1), self._step.trace
        if item.precision is not None or item.flags.strip("-"):
            raise Unmodelled(UNCHECKED)
        if not trace.choose(op.equal(pointer.tag, NO_OBJECT)):
            if self._most or self._call.place(index).object is None:
                raise Unmodelled("an address is used as a number")
            return Text([], word(_ADDRESS_LENGTH))
        value = self._step.settled(op.resize(pointer.term, 64))
        digits = self._integer(item, value, NO_LIMIT, ZERO).when(op.nonzero(value))
        return joined([digits, self._plain("(nil)").when(op.equal(value, ZERO))], self._most)

    def _real(self, item: Conversion, left: Term, width: Term, precision: Term) -> Text:
        step, size = self._step, 16 if item.is_long_double else 8
        index = 1 + self.arguments.take(as_pointer=False)
        scalar = step.site.operands[index].type
        if scalar.size != size or (scalar.kind != "float" and not self.arguments.unpacked):
            raise Unmodelled(UNCHECKED if self.arguments.unpacked else _MISMATCH)
        terms = step.operand(index).term, left, width, precision
        bits, is_left, wide, places = (step.fix(term, _FIXED) for term in terms)
        if max(wide, signed(places, 64)) >> 20:
            raise Unmodelled(UNCHECKED)
        written = f"%{item.flags}{'-' * is_left}{wide or ''}"
        written += f".{places}" * (places != NO_LIMIT.low) + "L" * (size == 16) + item.letter
        return self._plain(glibc.print_real(written, bits, size))
