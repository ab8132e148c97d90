"""The built-in functions of gcc that take types, or arguments of any type.

Those with an ordinary prototype are in `prelude.h`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from frontend.c.semantics import (
    constants,
    declarators,
    expressions,
    layout,
    literals,
    operators,
    tree,
    types,
)
from frontend.c.semantics.scope import Scope
from frontend.c.semantics.tree import Expression, Number
from frontend.c.semantics.types import INT, SIZE, Float, Integer, Pointer, Type
from frontend.c.syntax.parser import ast
from frontend.c.syntax.tokens import Span

# With these offsets a va_list says that no argument is left in a register.
_REGISTERS_USED = {"gp_offset": 48, "fp_offset": 304}
_SMALLEST_NORMAL = {24: -126, 53: -1022, 64: -16382, 113: -16382}


class _Use(NamedTuple):
    scope: Scope
    arguments: list[ast.Node]
    span: Span

    def value(self, index: int) -> Expression:
        return operators.rvalue(expressions.check(self.scope, self.arguments[index]))

    def type(self, index: int) -> Type:
        if not isinstance(self.arguments[index], ast.Typename):
            raise self.span.error("a type is needed as an argument here")
        return declarators.declared_type(self.scope, self.arguments[index], self.span)

    def number(self, value: int, type_: Type = INT) -> Expression:
        return Number(type_, self.span, value)

    def binary(self, operator: str, left: Expression, right: Expression | int) -> Expression:
        operand = self.number(right) if isinstance(right, int) else right
        return operators.binary(operator, left, operand, self.span)

    def let(self, bound: Expression, body: Callable[[Expression], Expression]) -> Expression:
        if isinstance(bound, Number):
            return body(bound)
        slot = tree.Slot(bound.type, bound.span)
        value = body(slot)
        return tree.Let(value.type, self.span, slot, bound, value)

    def discard(self, effects: list[Expression]) -> Expression:
        nothing = operators.cast(self.number(0), types.VOID, self.span)
        return tree.Comma(types.VOID, self.span, effects, nothing)


def expand(scope: Scope, name: str, arguments: list[ast.Node], span: Span) -> Expression | None:
    """None if `name` is not one of these functions."""
    if not name.startswith("__builtin_") or name[10:] not in _BUILTINS:
        return None
    count, build = _BUILTINS[name[10:]]
    if len(arguments) < count:
        raise span.error(f"'{name}' takes {count} arguments, not {len(arguments)}")
    return build(_Use(scope, arguments, span))


def _expect(use: _Use) -> Expression:
    value, expected = operators.cast(use.value(0), types.LONG, use.span), use.value(1)
    if tree.has_effects(expected):
        return tree.Comma(types.LONG, use.span, [expected], value)
    return value


def _offsetof(use: _Use) -> Expression:
    def designate(node: ast.Node) -> Expression:
        if isinstance(node, ast.ID):
            whole = operators.dereference(use.number(0, Pointer(use.type(0))), use.span)
            return operators.member(whole, node.name, use.span)
        if isinstance(node, ast.StructRef):
            return operators.member(designate(node.name), node.field.name, use.span)
        index = expressions.check(use.scope, node.subscript)
        return operators.dereference(use.binary("+", designate(node.name), index), use.span)

    def offset(node: Expression) -> Expression:
        match node:
            case tree.Member():
                return use.binary("+", offset(node.record), use.number(node.field.offset, SIZE))
            case tree.Dereference(pointer=tree.Advance(pointer=tree.AddressOf() as array) as step):
                distance = use.binary("*", step.index, use.number(step.scale, SIZE))
                return use.binary("+", offset(array.operand), distance)
        return use.number(0, SIZE)

    return offset(designate(use.arguments[1]))


def _choose(use: _Use) -> Expression:
    index = 1 if constants.integer(use.value(0)) else 2
    return expressions.check(use.scope, use.arguments[index])


def _is_constant(use: _Use) -> Expression:
    match constants.evaluate(use.value(0)):
        case constants.Location(base, offset):
            return use.number(int(isinstance(base, tree.String) and not offset))
        case value:
            return use.number(int(value is not None))


def _same_types(use: _Use) -> Expression:
    left, right = (types.unqualified(use.type(index)) for index in (0, 1))
    return use.number(int(types.compatible(left, right)))


def _list(use: _Use, index: int) -> Expression:
    if not use.scope.unit.target.x86_64:
        raise use.span.unsupported("on this architecture, a variable argument list")
    return use.value(index)


def _field(use: _Use, pointer: Expression, name: str) -> Expression:
    return operators.member(operators.dereference(pointer, use.span), name, use.span)


def _va_start(use: _Use) -> Expression:
    extra = use.scope.in_function(use.span).body.extra
    if extra is None:
        raise use.span.error("va_start is used in a function with fixed arguments")
    values = {name: use.number(offset) for name, offset in _REGISTERS_USED.items()}
    values["overflow_arg_area"] = tree.Name(extra.type, use.span, extra)
    values["reg_save_area"] = use.number(0)
    return use.let(
        _list(use, 0),
        lambda pointer: use.discard(
            [
                operators.assign(_field(use, pointer, name), value, use.span)
                for name, value in values.items()
            ]
        ),
    )


def _va_arg(use: _Use) -> Expression:
    type_ = use.type(1)
    operators.require_complete(type_, use.span)
    alignment = types.alignment_of(type_)

    def take(pointer: Expression) -> Expression:
        cursor = _field(use, pointer, "overflow_arg_area")
        size = use.number(layout.round_up(types.size_of(type_), 8))
        start = operators.update("+", cursor, size, use.span, postfix=True)
        if alignment <= 8:
            return start
        excess = use.binary("&", operators.cast(cursor, SIZE, use.span), alignment - 1)
        gap = use.binary("&", use.binary("-", use.number(alignment), excess), alignment - 1)
        return tree.Comma(
            start.type, use.span, [operators.update("+", cursor, gap, use.span)], start
        )

    address = operators.cast(use.let(_list(use, 0), take), Pointer(type_), use.span)
    return operators.cast(operators.dereference(address, use.span), type_, use.span)


def _va_copy(use: _Use) -> Expression:
    target, source = (operators.dereference(_list(use, index), use.span) for index in (0, 1))
    return use.discard([operators.assign(target, source, use.span)])


def _special(value: float, suffix: str, use: _Use) -> Expression:
    wide = literals.long_double(use.scope.unit.target)
    return Number({"": types.DOUBLE, "f": types.FLOAT, "l": wide}[suffix], use.span, value)


def _real(use: _Use, index: int) -> Expression:
    value = use.value(index)
    if not isinstance(value.type, Float):
        raise use.span.error("a floating-point argument is needed here")
    return value


def _beyond(use: _Use, x: Expression, limit: Fraction | float) -> tuple[Expression, Expression]:
    """`x >= limit` and `x <= -limit`."""
    above = use.binary(">=", x, Number(x.type, use.span, limit))
    return above, use.binary("<=", x, Number(x.type, use.span, -limit))


def _classes(use: _Use, x: Expression) -> dict[str, Expression]:
    """Tests without branches, so that they add no paths."""
    assert isinstance(x.type, Float)
    nan = use.binary("!=", x, x)
    infinities = _beyond(use, x, math.inf)
    infinite = use.binary("|", *infinities)
    finite = use.binary("^", use.binary("|", nan, infinite), 1)
    large = use.binary("|", *_beyond(use, x, Fraction(2) ** _SMALLEST_NORMAL[x.type.digits]))
    zero = use.binary("==", x, 0)
    return {
        "isnan": nan,
        "isinf": infinite,
        "isnormal": use.binary("&", finite, large),
        "issubnormal": use.binary("&", finite, use.binary("^", use.binary("|", large, zero), 1)),
        "iszero": zero,
        "isfinite": finite,
        "isinf_sign": use.binary("-", *infinities),
    }


def _classify(name: str, use: _Use) -> Expression:
    return use.let(_real(use, 0), lambda x: _classes(use, x)[name])


def _fpclassify(use: _Use) -> Expression:
    def select(x: Expression) -> Expression:
        tests = _classes(use, x)
        total = use.number(0)
        for index, name in enumerate(("isnan", "isinf", "isnormal", "issubnormal", "iszero")):
            total = use.binary("+", total, use.binary("*", tests[name], use.value(index)))
        return total

    return use.let(_real(use, 5), select)


def _signbit(use: _Use) -> Expression:
    return _helper(use, "sign_of", [_real(use, 0)])


def _compare(operator: str, use: _Use) -> Expression:
    def compare(a: Expression, b: Expression) -> Expression:
        if operator == "<>":
            return use.binary("|", use.binary("<", a, b), use.binary(">", a, b))
        if operator == "?":
            return use.binary("|", use.binary("!=", a, a), use.binary("!=", b, b))
        return use.binary(operator, a, b)

    return use.let(use.value(0), lambda a: use.let(use.value(1), partial(compare, a)))


def _helper(use: _Use, name: str, arguments: list[Expression]) -> Expression:
    symbol = use.scope.unit.find(f"__builtin_{name}")
    assert isinstance(symbol, tree.Static), "the prelude defines it"
    return expressions.call(tree.Name(symbol.type, use.span, symbol), arguments, use.span)


def _overflow(operation: str, use: _Use) -> Expression:
    """The prelude computes the exact result from each operand's sign and low 64 bits."""
    result = use.value(2)
    type_ = result.type.target if isinstance(result.type, Pointer) else None
    operands = [operators.promote(use.value(index)) for index in (0, 1)]
    if not isinstance(type_, Integer) or not all(isinstance(x.type, Integer) for x in operands):
        raise use.span.error("two integers and a pointer to an integer are needed here")
    bits = 8 * type_.size - type_.signed
    limits = [use.number((1 << bits) - 1, SIZE), use.number(type_.signed << bits, SIZE)]

    def compute(a: Expression, b: Expression) -> Expression:
        low = use.binary(operation, *(operators.cast(x, SIZE, use.span) for x in (a, b)))
        store = operators.assign(operators.dereference(result, use.span), low, use.span)
        negative = [use.binary("<", a, 0), use.binary("<", b, 0)]
        if operation == "*":
            test = _helper(use, "product_exceeds", [a, b, *negative, *limits])
        else:
            subtract = use.number(int(operation == "-"))
            test = _helper(use, "sum_exceeds", [a, b, *negative, subtract, *limits])
        return use.let(test, lambda flag: tree.Comma(flag.type, use.span, [store], flag))

    return use.let(operands[0], lambda a: use.let(operands[1], partial(compute, a)))


_BUILTINS: dict[str, tuple[int, Callable[[_Use], Expression]]] = {
    "expect": (2, _expect),
    "expect_with_probability": (3, _expect),
    "offsetof": (2, _offsetof),
    "choose_expr": (3, _choose),
    "constant_p": (1, _is_constant),
    "types_compatible_p": (2, _same_types),
    "unreachable": (0, lambda use: tree.Unreachable(types.VOID, use.span)),
    "prefetch": (1, lambda use: use.discard([use.value(0)])),
    "assume_aligned": (2, lambda use: operators.cast(use.value(0), types.VOID_POINTER, use.span)),
    "va_start": (1, _va_start),
    "va_arg": (2, _va_arg),
    "va_copy": (2, _va_copy),
    "va_end": (1, lambda use: use.discard([use.value(0)])),
    "fpclassify": (6, _fpclassify),
    "signbit": (1, _signbit),
    **{
        name + suffix: (0, partial(_special, value, suffix))
        for name, value in (("inf", math.inf), ("huge_val", math.inf), ("nan", math.nan))
        for suffix in ("", "f", "l")
    },
    **{
        name: (1, partial(_classify, name))
        for name in ("isnan", "isinf", "isinf_sign", "isfinite", "isnormal")
    },
    **{
        name: (2, partial(_compare, operator))
        for name, operator in (
            ("isgreater", ">"),
            ("isgreaterequal", ">="),
            ("isless", "<"),
            ("islessequal", "<="),
            ("islessgreater", "<>"),
            ("isunordered", "?"),
        )
    },
    **{
        f"{name}_overflow": (3, partial(_overflow, operation))
        for name, operation in (("add", "+"), ("sub", "-"), ("mul", "*"))
    },
}
