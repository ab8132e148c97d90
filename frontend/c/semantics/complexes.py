"""Arithmetic on complex numbers, written out on their parts as gcc and its library compute it."""

from __future__ import annotations

from fractions import Fraction

from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.constants import fold, zero
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import DOUBLE, Float, Type
from merger.frontend.c.syntax.tokens import Span

# Within this factor of 1, the scaling in gcc's division changes no digit.
_ORDINARY = Fraction(2) ** 120


def is_mixed(*given: Type) -> bool:
    """Whether all are numbers, and one of them is complex."""
    numbers = all(types.is_arithmetic(type_) or types.part_of(type_) for type_ in given)
    return numbers and any(map(types.part_of, given))


def common(*given: Type) -> Type:
    parts = (types.part_of(type_) or type_ for type_ in given)
    reals = (part for part in parts if isinstance(part, Float))
    return types.complex_of(max(reals, key=lambda real: real.size))


def pair(real: Expression, imag: Expression, span: Span) -> Expression:
    assert isinstance(real.type, Float)
    return tree.Pair(types.complex_of(real.type), span, real, imag)


def part(node: Expression, name: str, span: Span) -> Expression:
    """`__real__` or `__imag__` of a complex number."""
    match node:
        case tree.Pair(real=Number() as real, imag=Number() as imag):
            return real if name == "real" else imag
    assert isinstance(node.type, types.Record)
    [field] = types.find_member(node.type, name)
    type_ = types.qualified(field.type, node.type.const, node.type.volatile)
    return tree.Member(type_, span, node, field)


def convert(node: Expression, type_: Type, span: Span) -> Expression:
    """To a complex type."""
    parts = _Parts(type_, span)
    real, imag = parts.split(node)
    return parts.around(pair(real, imag or parts.zero, span))


def unary(operator: str, node: Expression, span: Span) -> Expression:
    """`~` gives the conjugate."""
    parts = _Parts(node.type, span)
    real, imag = parts.split(node)
    assert imag
    real = parts.negated(real) if operator == "-" else real
    return parts.around(pair(real, imag if operator == "+" else parts.negated(imag), span))


def binary(operator: str, left: Expression, right: Expression, span: Span) -> Expression:
    if operator not in ("+", "-", "*", "/", "==", "!="):
        raise span.error(f"{operator} cannot be applied to a complex number")
    parts = _Parts(common(left.type, right.type), span)
    return parts.around(parts.compute(left, operator, right))


def _as(node: Expression, type_: Type) -> Expression:
    same = types.compatible(node.type, type_)
    return node if same else fold(tree.Convert(type_, node.span, node))


class _Parts(tree.Bindings):
    """The real arithmetic of one operation in a complex type."""

    def __init__(self, complex_type: Type, span: Span) -> None:
        super().__init__()
        type_ = types.part_of(complex_type)
        assert type_
        self.type, self.span, self.zero = type_, span, zero(type_, span)

    def split(self, node: Expression) -> tuple[Expression, Expression | None]:
        """A real operand has no imaginary part, not even a zero."""
        span = node.span
        if isinstance(node, tree.Pair):
            real, imag = node.real, node.imag
        elif types.part_of(node.type):
            whole = self.bind(node, span)
            real, imag = part(whole, "real", span), part(whole, "imag", span)
        else:
            return self.bind(_as(node, self.type), span), None
        return self.bind(_as(real, self.type), span), self.bind(_as(imag, self.type), span)

    def negated(self, x: Expression) -> Expression:
        return fold(tree.Unary(x.type, self.span, "-", x))

    def apply(self, left: Expression, operator: str, right: Expression) -> Expression:
        type_ = max(left.type, right.type, key=types.size_of)
        result = types.INT if operator in tree.COMPARISONS else type_
        return fold(tree.Binary(result, self.span, operator, _as(left, type_), _as(right, type_)))

    def compute(self, left: Expression, operator: str, right: Expression) -> Expression:
        apply, span = self.apply, self.span
        (a, left_imag), (c, right_imag) = self.split(left), self.split(right)
        b, d, real = left_imag or self.zero, right_imag or self.zero, apply(a, operator, c)
        match operator, left_imag, right_imag:
            case "==" | "!=", _, _:
                return apply(real, "&" if operator == "==" else "|", apply(b, operator, d))
            case "+" | "-", _, None:
                return pair(real, b, span)
            case "+" | "-", None, _:
                return pair(real, self.negated(d) if operator == "-" else d, span)
            case "+" | "-", _, _:
                return pair(real, apply(b, operator, d), span)
            case _, _, None:
                return pair(real, apply(b, operator, c), span)
            case "*", None, _:
                return pair(real, apply(a, "*", d), span)
            case "*", _, _:
                # Where both parts come out as NaN, gcc's library looks for a lost infinity.
                x = self.bind(self._cross(a, c, "-", b, d), span)
                y = self.bind(self._cross(a, d, "+", b, c), span)
                usable = apply(apply(x, "==", x), "|", apply(y, "==", y))
                what = "a complex product that is not a number"
                return self._only_if(usable, pair(x, y, span), what)
        return self._quotient(a, b, c, d)

    def _cross(
        self, a: Expression, b: Expression, sign: str, c: Expression, d: Expression
    ) -> Expression:
        return self.apply(self.apply(a, "*", b), sign, self.apply(c, "*", d))

    def _quotient(self, a: Expression, b: Expression, c: Expression, d: Expression) -> Expression:
        apply, span = self.apply, self.span
        usable = apply(apply(c, "!=", self.zero), "|", apply(d, "!=", self.zero))
        for x in a, b, c, d:
            usable = apply(usable, "&", self._is_ordinary(x))

        def expanded_by(p: Expression, q: Expression) -> Expression:
            """Both sides of the fraction are multiplied by `p - qi`, which makes the lower real."""
            divisor = self._cross(c, p, "+", d, q)
            x, y = self._cross(a, p, "+", b, q), self._cross(b, p, "-", a, q)
            real, imag = (_as(apply(z, "/", divisor), self.type) for z in (x, y))
            return pair(real, imag, span)

        if self.type.size < DOUBLE.size:
            a, b, c, d = (_as(x, DOUBLE) for x in (a, b, c, d))
            value = expanded_by(c, d)
        else:  # Smith's method, which divides through by the divisor's larger part
            one = Number(self.type, span, Fraction(1))
            steep, flat = expanded_by(apply(c, "/", d), one), expanded_by(one, apply(d, "/", c))
            value = self._choose(apply(apply(c, "*", c), "<", apply(d, "*", d)), steep, flat)
        return self._only_if(usable, value, "complex division by zero or of extreme values")

    def _is_ordinary(self, x: Expression) -> Expression:
        apply, wide = self.apply, _as(x, DOUBLE) if self.type.size < DOUBLE.size else x
        square, limit = apply(wide, "*", wide), Number(DOUBLE, self.span, _ORDINARY**2)
        large = apply(square, ">", Number(DOUBLE, self.span, _ORDINARY**-2))
        return apply(apply(x, "==", self.zero), "|", apply(large, "&", apply(square, "<", limit)))

    def _choose(self, test: Expression, then: Expression, otherwise: Expression) -> Expression:
        if isinstance(test, Number):
            return then if test.value else otherwise
        return tree.Conditional(then.type, self.span, test, then, otherwise)

    def _only_if(self, test: Expression, value: Expression, what: str) -> Expression:
        refusal = tree.Unreachable(types.VOID, self.span, self.span.unsupported(what))
        return self._choose(test, value, tree.Comma(value.type, self.span, [refusal], value))
