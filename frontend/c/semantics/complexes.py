"""Arithmetic on complex numbers, spelled out on their parts as gcc and its library compute it."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from merger.frontend.c.semantics import operators, tree, types
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import Float, Type
from merger.frontend.c.syntax.tokens import Span

# Within this factor of 1, the scaling in gcc's division changes no digit.
_ORDINARY = Fraction(2) ** 120


class _Parts(NamedTuple):
    """A real operand has no imaginary part, not even a zero."""

    real: Expression
    imag: Expression | None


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
    """`__real__` and `__imag__`."""
    match node:
        case tree.Pair(real=Number() as real, imag=Number() as imag):
            return real if name == "real" else imag
    if types.part_of(node.type):
        return operators.member(node, name, span)
    node = operators.rvalue(node)
    zero = operators.zero(node.type, span)
    return node if name == "real" else tree.Comma(node.type, span, [node], zero)


def _split(node: Expression, type_: Type, body: Callable[[_Parts], Expression]) -> Expression:
    """Evaluates `node` once, and gives `body` its parts as values of `type_`."""
    span = node.span

    def bound(value: Expression, then: Callable[[Expression], Expression]) -> Expression:
        return operators.let(operators.convert(value, type_), then, span)

    def both(real: Expression, imag: Expression) -> Expression:
        return bound(real, lambda x: bound(imag, lambda y: body(_Parts(x, y))))

    if isinstance(node, tree.Pair):
        return both(node.real, node.imag)
    if not types.part_of(node.type):
        return bound(node, lambda x: body(_Parts(x, None)))
    return operators.let(node, lambda z: both(part(z, "real", span), part(z, "imag", span)), span)


def convert(node: Expression, type_: Type, span: Span) -> Expression:
    if types.is_bool(type_):
        return operators.cast(binary("!=", node, Number(types.INT, span, 0), span), type_, span)
    if wanted := types.part_of(type_):
        zero = operators.zero(wanted, span)
        return _split(node, wanted, lambda z: pair(z.real, z.imag or zero, span))
    return operators.cast(part(node, "real", span), type_, span)


def unary(operator: str, node: Expression, span: Span) -> Expression:
    """`~` gives the conjugate."""

    def compute(z: _Parts) -> Expression:
        assert z.imag
        real = operators.unary("-", z.real, span) if operator == "-" else z.real
        return pair(real, z.imag if operator == "+" else operators.unary("-", z.imag, span), span)

    return _split(node, types.part_of(node.type) or node.type, compute)


def binary(operator: str, left: Expression, right: Expression, span: Span) -> Expression:
    if operator not in ("+", "-", "*", "/", "==", "!="):
        raise span.error(f"{operator} cannot be applied to a complex number")
    type_ = types.part_of(common(left.type, right.type))
    assert type_
    compute = _Arithmetic(type_, span).compute
    return _split(left, type_, lambda z: _split(right, type_, lambda w: compute(operator, z, w)))


class _Arithmetic(NamedTuple):
    type: Float
    span: Span

    def apply(self, left: Expression, operator: str, right: Expression) -> Expression:
        return operators.binary(operator, left, right, self.span)

    def compute(self, operator: str, z: _Parts, w: _Parts) -> Expression:
        apply, span, zero = self.apply, self.span, operators.zero(self.type, self.span)
        a, b, c, d = z.real, z.imag or zero, w.real, w.imag or zero
        if operator in ("==", "!="):
            joint = "&" if operator == "==" else "|"
            return apply(apply(a, operator, c), joint, apply(b, operator, d))
        real = apply(a, operator, c)
        match operator, z.imag, w.imag:
            case "+" | "-", _, None:
                return pair(real, b, span)
            case "+" | "-", None, _:
                return pair(real, operators.unary(operator, d, span), span)
            case "+" | "-", _, _:
                return pair(real, apply(b, operator, d), span)
            case _, _, None:
                return pair(real, apply(b, operator, c), span)
            case "*", None, _:
                return pair(real, apply(a, "*", d), span)
            case "*", _, _:
                return self._product(a, b, c, d)
        return self._quotient(a, b, c, d)

    def _cross(
        self, a: Expression, b: Expression, sign: str, c: Expression, d: Expression
    ) -> Expression:
        return self.apply(self.apply(a, "*", b), sign, self.apply(c, "*", d))

    def _product(self, a: Expression, b: Expression, c: Expression, d: Expression) -> Expression:
        """Where both parts come out as NaN, gcc's library looks for a lost infinity."""
        apply, span = self.apply, self.span

        def checked(x: Expression, y: Expression) -> Expression:
            usable = apply(apply(x, "==", x), "|", apply(y, "==", y))
            return self._only_if(usable, pair(x, y, span), "a complex product that is not a number")

        real, imag = self._cross(a, c, "-", b, d), self._cross(a, d, "+", b, c)
        return operators.let(
            real, lambda x: operators.let(imag, lambda y: checked(x, y), span), span
        )

    def _quotient(self, a: Expression, b: Expression, c: Expression, d: Expression) -> Expression:
        apply, span, zero = self.apply, self.span, operators.zero(self.type, self.span)
        divisible = apply(apply(c, "!=", zero), "|", apply(d, "!=", zero))
        usable = reduce(
            lambda so_far, x: apply(so_far, "&", self._is_ordinary(x)), (a, b, c, d), divisible
        )

        def over(x: Expression, y: Expression, divisor: Expression) -> Expression:
            real, imag = (operators.convert(apply(z, "/", divisor), self.type) for z in (x, y))
            return pair(real, imag, span)

        if self.type.size < types.DOUBLE.size:
            a, b, c, d = (operators.convert(x, types.DOUBLE) for x in (a, b, c, d))
            x, y = self._cross(a, c, "+", b, d), self._cross(b, c, "-", a, d)
            value = over(x, y, self._cross(c, c, "+", d, d))
        else:  # Smith's method, which divides through by the divisor's larger part
            one, steep, flat = (
                Number(self.type, span, Fraction(1)),
                apply(c, "/", d),
                apply(d, "/", c),
            )
            sides = (
                over(
                    self._cross(a, p, "+", b, q),
                    self._cross(b, p, "-", a, q),
                    self._cross(c, p, "+", d, q),
                )
                for p, q in ((steep, one), (one, flat))
            )
            is_steep = apply(apply(c, "*", c), "<", apply(d, "*", d))
            value = self._choose(is_steep, *sides)
        return self._only_if(usable, value, "complex division by zero or of extreme values")

    def _is_ordinary(self, x: Expression) -> Expression:
        apply, wide = self.apply, operators.convert(x, types.DOUBLE) if self.type.size < 8 else x
        square, limit = apply(wide, "*", wide), Number(types.DOUBLE, self.span, _ORDINARY**2)
        large = apply(square, ">", Number(types.DOUBLE, self.span, _ORDINARY**-2))
        is_zero = apply(x, "==", operators.zero(self.type, self.span))
        return apply(is_zero, "|", apply(large, "&", apply(square, "<", limit)))

    def _choose(self, test: Expression, then: Expression, otherwise: Expression) -> Expression:
        if isinstance(test, Number):
            return then if test.value else otherwise
        return tree.Conditional(then.type, self.span, test, then, otherwise)

    def _only_if(self, test: Expression, value: Expression, what: str) -> Expression:
        refusal = tree.Unreachable(types.VOID, self.span, self.span.unsupported(what))
        return self._choose(test, value, tree.Comma(value.type, self.span, [refusal], value))
