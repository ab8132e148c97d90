"""Values as text: `str`, `format`, f-strings and `%`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import partial

from merger.python.models.building import is_char, is_negative, within
from merger.python.models.conversions import STRICT, UTF8, checked, decode
from merger.python.models.operands import (
    LAST_CHAR,
    MOST_CHARS,
    Chars,
    alike,
    codes,
    fixed,
    integer,
    literal,
)
from merger.python.models.tables import element, member
from merger.python.pure import Bool, Int, Model, Path, Pure, Text, Unmodelled
from merger.terms import integers
from merger.terms.integers import number
from merger.terms.term import Term

_EMPTY = Text(())
_BASES = {"d": 10, "b": 2, "o": 8, "x": 16, "X": 16}
_LARGEST = 1 << 512  # each length of a numeral is a path
_LONGEST_FIELD = 40  # each of its characters is fixed, by a path for each value

_SPEC = (
    r"(?s)(?:(?P<fill>.)?(?P<align>[<>^=]))?(?P<sign>[-+ ]?)(?P<prefix>#?)(?P<zero>0?)"
    r"(?P<width>[0-9]{0,4})(?P<separator>[,_]?)(?:\.(?P<most>[0-9]{1,4}))?(?P<kind>[dboxXs]?)"
)
_FIELD = r"(?s)(?P<name>[0-9]{0,4}|[A-Za-z_]\w*)(?:!(?P<conversion>[sra]))?(?::(?P<spec>[^{]*))?"
_DIRECTIVE = r"(?P<flags>[-+ 0]*)(?P<width>[0-9]{0,4})(?P<kind>[sdioxXc])"


def _parsed(pattern: str, string: str) -> re.Match[str]:
    if (match := re.fullmatch(pattern, string)) is None:
        raise Unmodelled
    return match


def _numeral(
    path: Path, value: Term, kind: str, positive: str = "", width: int = 0
) -> tuple[Chars, Chars]:
    """The sign and the digits. Zeros fill `width`, so the lengths below it need no paths."""
    low, high = integers.bounds(value) if value.is_constant else path.bounds(value)
    if low is None or high is None or (largest := max(-low, high)) > _LARGEST:
        raise Unmodelled
    negative = path.decide(is_negative(value))
    sign, base = "-" if negative else positive, _BASES[kind]
    magnitude = integers.neg(value) if negative else value
    count = max(min(width, _LONGEST_FIELD) - len(sign), 1)
    most = next(each for each in itertools.count(count) if base**each > largest)
    while count < most:  # by doubling and then halving, since a long chain of decisions is slow
        middle = min(2 * count - 1, (count + most) // 2)
        if path.decide(integers.less(magnitude, number(base**middle))):
            most = middle
        else:
            count = middle + 1
    alphabet = codes("0123456789ABCDEF" if kind == "X" else "0123456789abcdef")[:base]
    top, *rest = (integers.floordiv(magnitude, number(base**at)) for at in reversed(range(count)))
    digits = within(top, 0, base - 1), *(integers.mod(each, number(base)) for each in rest)
    return codes(sign), tuple(element(path, alphabet, digit) for digit in digits)


def _padded(sign: Chars, body: Chars, width: str, fill: str, align: str) -> Chars:
    margin = max(int(width or 0) - len(sign) - len(body), 0)
    if margin > MOST_CHARS:
        raise Unmodelled
    if align == "=":
        return sign + codes(fill) * margin + body
    left = {"<": 0, ">": margin, "^": margin // 2}[align]
    return codes(fill) * left + sign + body + codes(fill) * (margin - left)


def _shown(path: Path, value: Pure) -> Chars:
    match value:
        case None:
            return codes("None")
        case Bool(term):
            return codes(str(path.decide(term)))
        case Int(term):
            sign, digits = _numeral(path, term, "d")
            return sign + digits
    return alike(_EMPTY, value)


def _str(path: Path, /, object: Pure, encoding: Pure = UTF8, errors: Pure = STRICT) -> Text:
    if encoding is UTF8 and errors is STRICT:
        return Text(_shown(path, object))
    if not isinstance(object, Text) or not object.binary:
        raise Unmodelled
    return decode(path, object, encoding, errors)


def _repr(path: Path, value: Pure, /) -> Text:
    if isinstance(value, Text):
        raise Unmodelled
    return Text(_shown(path, value))


def _by_spec(path: Path, value: Pure, spec: str) -> Chars:
    if not spec:
        return _shown(path, value)
    match = _parsed(_SPEC, spec)
    kind, align = match["kind"], match["align"]
    fill = match["fill"] or match["zero"] or " "
    if isinstance(value, Text):
        if kind not in ("", "s") or any(match.group("sign", "prefix", "separator")) or align == "=":
            raise Unmodelled
        body = _shown(path, value)[: int(match["most"]) if match["most"] else None]
        return _padded((), body, match["width"], fill, align or "<")
    if kind == "s" or match["most"]:
        raise Unmodelled
    prefix = "0" + kind if match["prefix"] and kind not in ("", "d") else ""
    align = align or ("=" if match["zero"] else ">")
    zeros = int(match["width"] or 0) - len(prefix) if fill + align == "0=" else 0
    sign, digits = _numeral(path, integer(value), kind or "d", match["sign"].strip("-"), zeros)
    if separator := match["separator"]:
        if zeros or (separator == "," and kind not in ("", "d")):
            raise Unmodelled
        digits = _grouped(digits, separator, 3 if kind in ("", "d") else 4)
    return _padded(sign + codes(prefix), digits, match["width"], fill, align)


def _grouped(digits: Chars, separator: str, size: int) -> Chars:
    if len(digits) <= size:
        return digits
    return _grouped(digits[:-size], separator, size) + codes(separator) + digits[-size:]


def _prefixed(spec: str, path: Path, value: Pure, /) -> Text:
    return Text(_by_spec(path, Int(integer(value)), spec))


def _next_char(path: Path, chars: Iterator[Term]) -> str:
    if (char := next(chars, None)) is None:
        raise Unmodelled
    return chr(fixed(path, char))


def _format_method(path: Path, template: Text, /, *args: Pure, **kwargs: Pure) -> Text:
    named = {str(at): arg for at, arg in enumerate(args)} | kwargs
    result: list[Term] = []
    chars, automatic, manual = iter(template.chars), 0, False
    for char in chars:
        if not path.decide(member(path, char, codes("{}"))):
            result.append(char)
            continue
        field = chr(fixed(path, char)) + _next_char(path, chars)
        if field in ("{{", "}}"):
            result += codes(field[0])
            continue
        while not field.endswith("}") and len(field) < _LONGEST_FIELD:
            field += _next_char(path, chars)
        match = _parsed(_FIELD, _parsed(r"(?s)\{(.*)\}", field)[1])
        name = match["name"] or str(automatic)
        automatic, manual = automatic + (not match["name"]), manual or match["name"].isdigit()
        if (automatic and manual) or name not in named:
            raise Unmodelled
        value, conversion = named[name], match["conversion"]
        if conversion in ("r", "a") and isinstance(value, Text):
            raise Unmodelled
        value = Text(_shown(path, value)) if conversion else value
        result += _by_spec(path, value, match["spec"] or "")
    return Text(tuple(result))


def interpolated(path: Path, template: Text, operand: Pure) -> Text:
    """The operator `%`."""
    pending = list(operand[::-1]) if isinstance(operand, tuple) else [operand]
    result: list[Term] = []
    chars = iter(template.chars)
    for char in chars:
        if not path.decide(is_char(char, "%")):
            result.append(char)
            continue
        directive = _next_char(path, chars)
        while directive[-1] in "-+ 0123456789" and len(directive) < _LONGEST_FIELD:
            directive += _next_char(path, chars)
        if directive == "%":
            result += codes("%")
        elif pending:
            result += _directed(path, template, _parsed(_DIRECTIVE, directive), pending.pop())
        else:
            raise Unmodelled
    if pending:
        raise Unmodelled
    return Text(tuple(result), template.binary)


def _directed(path: Path, template: Text, directive: re.Match[str], value: Pure) -> Chars:
    flags, width, kind = directive.groups()
    align = "<" if "-" in flags else ">"
    if kind == "s":
        body = alike(template, value) if template.binary else _shown(path, value)
    elif kind == "c":
        body = _single(path, template, value)
    else:
        positive = "+" if "+" in flags else " " if " " in flags else ""
        zeros = "0" in flags and align == ">"
        filled = int(width or 0) * zeros
        sign, body = _numeral(path, integer(value), kind.replace("i", "d"), positive, filled)
        return _padded(sign, body, width, *(("0", "=") if zeros else (" ", align)))
    return _padded((), body, width, " ", align)


def _single(path: Path, template: Text, value: Pure) -> Chars:
    if isinstance(value, Text) and len(value.chars) == 1:
        return alike(template, value)
    return (checked(path, integer(value), 0xFF if template.binary else LAST_CHAR, OverflowError),)


MODELS: dict[str, Model] = {
    "str": _str,
    "repr": _repr,
    "format": lambda path, value, spec=_EMPTY, /: Text(_by_spec(path, value, literal(path, spec))),
    "hex": partial(_prefixed, "#x"),
    "oct": partial(_prefixed, "#o"),
    "bin": partial(_prefixed, "#b"),
}
METHODS: dict[str, Model] = {"format": _format_method}
