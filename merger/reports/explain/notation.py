"""Prints terms as expressions of a language that a table describes.

A term is a graph that may be exponentially large as a tree, so printing has a budget of operators
and writes an ellipsis for what lies beyond it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from merger.engine.cells import Cell, Version
from merger.findings.safe import shortened
from merger.terms.ieee import FORMATS, OPERATIONS
from merger.terms.term import BOOL, INT, TRUE, Term, constant, signed

_CHOICE, _OR, _AND, _NOT, _COMPARISON, _BITS, _SUM, _PRODUCT, _PREFIX, ATOM = range(1, 11)
"""Precedences. The last is of what never needs parentheses."""
_INFIX = {
    "|| or": (_OR, (_OR, _OR)),
    "&& and": (_AND, (_AND, _AND)),
    "== != < <= > >=": (_COMPARISON, (_SUM, _SUM)),
    # Few readers know how tightly the bit operators bind, so these get parentheses.
    "& | ^ << >>": (_BITS, (_PREFIX, _PREFIX)),
    "+ -": (_SUM, (_SUM, _PRODUCT)),
    "* / // %": (_PRODUCT, (_PRODUCT, _PREFIX)),
}
_MOST_OPERATORS, _MOST_CHARS = 30, 100  # about one line


@dataclass(frozen=True)
class Operator:
    """`form` has a `{}` for each operand, and may use the term's `{value}` and `{bits}`.

    `needs` is the least precedence that each operand must have, if parentheses can matter.
    `signed` says how the operands are read, where that matters. A comparison names the operators
    that it becomes when `negated`, and when its operands are `swapped`.
    """

    form: str
    precedence: int = ATOM
    needs: tuple[int, ...] = ()
    signed: bool | None = None
    kind: Literal["arithmetic", "comparison", "conversion", "other"] = "other"
    negated: str | None = None
    swapped: str | None = None


def infix(symbol: str, **more: Any) -> Operator:
    [(precedence, needs)] = (row for symbols, row in _INFIX.items() if symbol in symbols.split())
    return Operator(f"{{}} {symbol} {{}}", precedence, needs, **more)


def prefix(text: str, operand: int = 0) -> Operator:
    precedence = _NOT if text == "not " else _PREFIX
    return Operator(f"{text}{{}}", precedence, (operand or precedence,))


def choice(form: str) -> Operator:
    return Operator(form, _CHOICE, (_OR, _OR, _CHOICE))


class Name(NamedTuple):
    text: str
    signed: bool = False


@dataclass(frozen=True)
class Notation:
    operators: Mapping[str, Operator]
    """By `Term.op`. An operator that is missing is written as a call."""
    name: Callable[[Term], Name]
    """Of a symbol or a version."""
    number: Callable[[int, int], str]
    """A constant, given its value and its sort. The value of a float is its bits."""
    idioms: Callable[[Sequence[Term]], Sequence[Term]]
    """Restates conjuncts as the language would put them. See `verbatim`."""
    cast: Callable[[int, bool], Operator] = lambda bits, signed: Operator("{}")
    """The conversion to so many bits, signed or not."""
    promoted_bits: int = 0
    """The language widens narrower operands to this by itself."""


def verbatim(text: str, sort: int) -> Term:
    """A term that is only for printing, and is printed as `text`."""
    return Term("verbatim", sort, (), text)


def cell_of(term: Term) -> Cell | None:
    if isinstance(term, Version):
        return term.cell
    return term.value if term.op == "symbol" and isinstance(term.value, Cell) else None


class _Text(NamedTuple):
    text: str
    precedence: int = ATOM


class Printer:
    """Different symbols with one name are told apart, so use one printer for one formula."""

    def __init__(self, notation: Notation) -> None:
        self._notation = notation
        self._namesakes: dict[str, list[Term]] = {}
        self._budget = 0

    def conjunction(self, terms: Iterable[Term]) -> str:
        """Empty if there is nothing to say."""
        self._budget = _MOST_OPERATORS
        conjuncts = self._notation.idioms(_conjuncts(terms))
        both = self._notation.operators["and"]
        needs = both.precedence if len(conjuncts) > 1 else 0
        text = ""
        for shown, conjunct in enumerate(conjuncts):
            part = shortened(_within(self._print(conjunct), needs), _MOST_CHARS)
            longer = both.form.format(text, part) if text else part
            if text and (len(longer) > _MOST_CHARS or self._budget < 0):
                return both.form.format(text, f"… {len(conjuncts) - shown} more")
            text = longer
        return text

    def _print(self, term: Term, is_signed: bool = False) -> _Text:
        """`is_signed` is for constants, which do not know."""
        if term.is_constant:
            value = signed(term.low, term.sort) if is_signed and _has_bits(term) else term.low
            return _Text(self._notation.number(value, term.sort))
        if term.op == "numeral":
            return self._print(term.args[0], is_signed)
        if term.op == "verbatim":
            return _Text(term.value)
        if term.op in ("symbol", "version"):
            name = self._notation.name(term).text
            namesakes = self._namesakes.setdefault(name, [])
            if term not in namesakes:
                namesakes.append(term)
            return _Text(name + "′" * namesakes.index(term))  # noqa: RUF001
        self._budget -= 1
        if self._budget < 0:
            return _Text("…")
        return self._apply(self._restated(term))

    def _operator(self, term: Term) -> Operator:
        operands = ", ".join(["{}"] * len(term.args))
        return self._notation.operators.get(term.op) or Operator(f"{term.op}({operands})")

    def _restated(self, term: Term) -> Term:
        """Undoes the engine's normal forms, which have few comparisons and no `x - 1`."""
        takes_floats = term.op in OPERATIONS and term.op not in ("from_int", "float_numeral")
        if takes_floats and term.args[0].sort < INT:
            bits = term.args[0].sort
            args = [_real(a) if a.is_constant and a.sort == bits else a for a in term.args]
            kept = term.args[1:] if term.op == "float_scale" else args[1:]
            return Term(term.op, term.sort, (args[0], *kept), term.value)
        if term.op == "not" and (negated := self._operator(term.args[0]).negated):
            term = Term(negated, BOOL, term.args[0].args, None)
        if (swapped := self._operator(term).swapped) and term.args[0].is_constant:
            term = Term(swapped, BOOL, term.args[::-1], None)
        match term.op, term.args:
            case "add", (a, b) if b.is_constant and signed(b.low, b.sort) < 0:
                return Term("sub", term.sort, (a, constant(-b.low, b.sort)), None)
            case "int_add", (a, b) if b.is_constant and b.low < 0:
                return Term("int_sub", INT, (a, constant(-b.low, INT)), None)
            case "int_add", (a, b) if b.op == "int_mul" and b.args[1] is constant(-1, INT):
                return Term("int_sub", INT, (a, b.args[0]), None)
            case "int_mul", (a, b) if b is constant(-1, INT):
                return Term("int_neg", INT, (a,), None)
            case "bitand", (a, mask) if a.op == "zext" and a.args[0].op == "extract":
                part = a.args[0]
                is_masked = mask.high >> part.sort == 0 and part.value == 0
                if is_masked and part.args[0].sort == term.sort:
                    return Term("bitand", term.sort, (part.args[0], mask), None)
            case "ule" | "ugt", (a, span) if a.op == "add" and a.args[1].is_constant:
                return (span.is_constant and self._range(term.op == "ule", a, span.low)) or term
        return term

    def _range(self, inside: bool, shifted: Term, span: int) -> Term | None:
        """`x - low <= span` as two comparisons, unless the range wraps round."""
        (x, shift), bits = shifted.args, shifted.sort
        is_signed, low = self._is_signed(x), constant(-shift.low, bits)
        if (signed(low.low, bits) if is_signed else low.low) + span >= 1 << bits - is_signed:
            return None
        sign, tests = "s" if is_signed else "u", ("ge", "le") if inside else ("lt", "gt")
        ends = zip(tests, (low, constant(low.low + span, bits)), strict=True)
        parts = tuple(Term(sign + test, BOOL, (x, end), None) for test, end in ends)
        return Term("and" if inside else "or", BOOL, parts, None)

    def _apply(self, term: Term) -> _Text:
        operator, notation = self._operator(term), self._notation
        reading = operator.signed
        if reading is None:
            reading = any(self._is_signed(arg) for arg in term.args if _has_bits(arg))
        operands = [self._operand(arg, operator, reading) for arg in term.args]
        text = _filled(operator, operands, term)
        narrow = 0 < term.sort < notation.promoted_bits
        implied = len(operands) == 1 and term.args[0].sort < term.sort == notation.promoted_bits
        if (operator.kind == "conversion" and not implied) or (
            operator.kind == "arithmetic" and narrow
        ):
            return _filled(notation.cast(term.sort, self._is_signed(term)), [text], term)
        return text

    def _operand(self, term: Term, operator: Operator, is_signed: bool) -> _Text:
        if operator.kind == "comparison" and term.op in ("zext", "sext"):
            # Widening keeps the value, which is all that a comparison sees.
            text = self._operand(term.args[0], self._operator(term), term.op == "sext")
        else:
            text = self._print(term, is_signed)
        has_sign = _has_bits(term) and not term.is_constant and term.high >> term.sort - 1
        matters = operator.signed is not None or operator.kind == "comparison"
        if has_sign and matters and self._is_signed(term) != is_signed:
            return _filled(self._notation.cast(term.sort, is_signed), [text], term)
        return text

    def _is_signed(self, term: Term) -> bool:
        """How a reader of the printed term takes it."""
        promoted = self._notation.promoted_bits
        while term.op not in ("symbol", "version"):
            if (is_signed := self._operator(term).signed) is not None:
                return is_signed or (term.op == "zext" and term.args[0].sort < promoted)
            varying = [arg for arg in term.args if _has_bits(arg) and not arg.is_constant]
            if not varying or term.op == "select":
                return term.op == "ite"
            term = varying[0]
        return self._notation.name(term).signed


def _filled(operator: Operator, operands: Sequence[_Text], term: Term) -> _Text:
    needs = operator.needs or (0,) * len(operands)
    texts = map(_within, operands, needs)
    text = operator.form.format(*texts, value=term.value, bits=term.sort)
    # A form that is only its operand binds as that does.
    return operands[0] if operator.form == "{}" else _Text(text, operator.precedence)


def _real(bits: Term) -> Term:
    double = FORMATS[64]
    return verbatim(
        str(double.number(double.nearest(FORMATS[bits.sort].number(bits.low)))), bits.sort
    )


def _has_bits(term: Term) -> bool:
    return BOOL < term.sort < INT


def _within(text: _Text, needs: int) -> str:
    return text.text if text.precedence >= needs else f"({text.text})"


def _conjuncts(terms: Iterable[Term]) -> list[Term]:
    found, seen, pending = [], {TRUE}, list(terms)[::-1]
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            if term.op == "and":
                pending += reversed(term.args)
            else:
                found.append(term)
    return found
