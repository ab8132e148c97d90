"""The built-in functions behind math.h, tgmath.h, stdbit.h and stdckdint.h."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial

from merger.frontend.c.semantics import complexes, floats, literals, operators, tree, types
from merger.frontend.c.semantics.builtins.call import Builtins, Call
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import INT, LONG, SIZE, Float, Integer, Pointer, Type

_BIT_COUNTS = """leading_zeros leading_ones trailing_zeros trailing_ones first_leading_zero
first_leading_one first_trailing_zero first_trailing_one count_zeros count_ones bit_width"""
_OVERFLOW_OPERANDS = {
    **dict.fromkeys(("{}_overflow", "{}_overflow_p")),
    **dict.fromkeys(("s{}l_overflow", "s{}ll_overflow"), LONG),
    **dict.fromkeys(("u{}l_overflow", "u{}ll_overflow"), SIZE),
    "s{}_overflow": INT,
    "u{}_overflow": types.UNSIGNED,
}


def _special(value: float, suffix: str, call: Call) -> Expression:
    wide = literals.long_double(call.scope.unit.target)
    return Number({"": types.DOUBLE, "f": types.FLOAT, "l": wide}[suffix], call.span, value)


def _real(call: Call, index: int) -> Expression:
    value = call.value(index)
    if not isinstance(value.type, Float):
        raise call.span.error("a floating-point argument is needed here")
    return value


def _beyond(call: Call, x: Expression, limit: floats.Real) -> tuple[Expression, Expression]:
    """`x >= limit` and `x <= -limit`."""
    above = call.binary(">=", x, Number(x.type, call.span, limit))
    return above, call.binary("<=", x, Number(x.type, call.span, -limit))


def _classes(call: Call, index: int) -> dict[str, Expression]:
    """Tests of one argument. They have no branches, so they add no paths."""
    x, binary = call.once(_real(call, index)), call.binary
    assert isinstance(x.type, Float)
    nan, zero, infinities = binary("!=", x, x), binary("==", x, 0), _beyond(call, x, math.inf)
    infinite = binary("|", *infinities)
    finite = binary("^", binary("|", nan, infinite), 1)
    large = binary("|", *_beyond(call, x, Fraction(2) ** (1 - floats.bias(x.type.digits))))
    return {
        "isnan": nan,
        "isinf": infinite,
        "isnormal": binary("&", finite, large),
        "issubnormal": binary("&", finite, binary("^", binary("|", large, zero), 1)),
        "iszero": zero,
        "isfinite": finite,
        "isinf_sign": binary("-", *infinities),
    }


def _classify(name: str, call: Call) -> Expression:
    return _classes(call, 0)[name]


def _fpclassify(call: Call) -> Expression:
    tests, total = _classes(call, 5), call.number(0)
    for index, name in enumerate(("isnan", "isinf", "isnormal", "issubnormal", "iszero")):
        total = call.binary("+", total, call.binary("*", tests[name], call.value(index)))
    return total


def _compare(operator: str, call: Call) -> Expression:
    a, b = call.once(call.value(0)), call.once(call.value(1))
    if operator == "<>":
        return call.binary("|", call.binary("<", a, b), call.binary(">", a, b))
    if operator == "?":
        return call.binary("|", call.binary("!=", a, a), call.binary("!=", b, b))
    return call.binary(operator, a, b)


def _type_generic(call: Call) -> Expression:
    """What tgmath.h expands to: the variants of a function, and then its arguments."""
    items = [call.scope.check(node) for node in call.arguments]
    variants = [item for item in items if isinstance(item.type, types.Function)]
    arguments = items[len(variants) :]
    signatures = [list(getattr(item.type, "parameters", None) or ()) for item in variants]
    generic = [
        operators.rvalue(argument).type
        for argument, *taken in zip(arguments, *signatures, strict=False)
        if not all(types.compatible(taken[0], type_) for type_ in taken)
    ]
    widest = complexes.common(*(types.DOUBLE if isinstance(x, Integer) else x for x in generic))
    real = None if any(map(types.part_of, generic)) else types.part_of(widest)
    for wanted in filter(None, (real, widest)):
        for variant, signature in zip(variants, signatures, strict=True):
            if types.compatible(signature[0], wanted):
                return operators.call(variant, arguments, call.span, written=True)
    raise call.span.unsupported("this use of tgmath.h")


def _bits(name: str, result: Type | None, call: Call) -> Expression:
    """The prelude has a function of the value and its width. `result` is the value's by default."""
    value = call.value(0)
    if not isinstance(value.type, Integer):
        raise call.span.error("an unsigned integer is needed here")
    if value.type.size > 8:
        raise call.span.unsupported("counting the bits of a 128-bit integer")
    answer = call.prelude(f"of_width_{name}", value, call.number(value.type.bits))
    return call.cast(answer, result or value.type)


def _overflow(operation: str, given: Type | None, call: Call) -> Expression:
    """The prelude computes the exact result from each operand's sign and low 64 bits.

    The operands are converted to `given`, if there is one. If the third argument is no pointer,
    only its type counts.
    """
    result = call.value(2)
    type_ = result.type.target if isinstance(result.type, Pointer) else result.type
    operands = [operators.promote(call.value(index)) for index in (0, 1)]
    if given:
        operands = [operators.convert(item, given, written=True) for item in operands]
    if not isinstance(type_, Integer) or not all(isinstance(x.type, Integer) for x in operands):
        raise call.span.error("two integers and a pointer to an integer are needed here")
    if max(type_.size, *(types.size_of(item.type) for item in operands)) > 8:
        raise call.span.unsupported("an overflow test on 128-bit integers")
    width = 8 * type_.size - type_.signed
    limits = call.number((1 << width) - 1, SIZE), call.number(type_.signed << width, SIZE)
    a, b = map(call.once, operands)
    low = call.binary(operation, call.cast(a, SIZE), call.cast(b, SIZE))
    store = call.store(result, low) if isinstance(result.type, Pointer) else result
    negative = call.binary("<", a, 0), call.binary("<", b, 0)
    if operation == "*":
        test = call.prelude("product_exceeds", a, b, *negative, *limits)
    else:
        subtract = call.number(int(operation == "-"))
        test = call.prelude("sum_exceeds", a, b, *negative, subtract, *limits)
    return tree.Comma(test.type, call.span, [store], call.once(test))


_SUFFIXED: Builtins = {
    "signbit": (1, lambda call: call.prelude("sign_of", _real(call, 0))),
    "isnan": (1, partial(_classify, "isnan")),
    "isinf": (1, partial(_classify, "isinf")),
    "finite": (1, partial(_classify, "isfinite")),
}
BUILTINS: Builtins = {
    **{name + suffix: row for name, row in _SUFFIXED.items() for suffix in ("", "f", "l")},
    **{
        name + suffix: (0, partial(_special, value, suffix))
        for name, value in (("inf", math.inf), ("huge_val", math.inf), ("nan", math.nan))
        for suffix in ("", "f", "l")
    },
    **{name: (1, partial(_classify, name)) for name in ("isinf_sign", "isfinite", "isnormal")},
    "fpclassify": (6, _fpclassify),
    "isgreater": (2, partial(_compare, ">")),
    "isgreaterequal": (2, partial(_compare, ">=")),
    "isless": (2, partial(_compare, "<")),
    "islessequal": (2, partial(_compare, "<=")),
    "islessgreater": (2, partial(_compare, "<>")),
    "isunordered": (2, partial(_compare, "?")),
    "complex": (2, lambda call: complexes.pair(_real(call, 0), _real(call, 1), call.span)),
    "tgmath": (3, _type_generic),
    **{f"stdc_{name}": (1, partial(_bits, name, types.UNSIGNED)) for name in _BIT_COUNTS.split()},
    "stdc_has_single_bit": (1, partial(_bits, "has_single_bit", types.BOOL)),
    "stdc_bit_floor": (1, partial(_bits, "bit_floor", None)),
    "stdc_bit_ceil": (1, partial(_bits, "bit_ceil", None)),
    "popcountg": (1, partial(_bits, "count_ones", INT)),
    **{
        form.format(name): (3, partial(_overflow, operation, given))
        for name, operation in (("add", "+"), ("sub", "-"), ("mul", "*"))
        for form, given in _OVERFLOW_OPERANDS.items()
    },
}
