"""The built-in functions of gcc that take types, or arguments of any type.

Those with an ordinary prototype are in `prelude.h`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from merger.frontend.c.semantics import (
    atomics,
    bits,
    complexes,
    constants,
    expressions,
    layout,
    literals,
    operators,
    tree,
    types,
)
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import INT, SIZE, Float, Integer, Pointer, Type
from merger.frontend.c.semantics.use import Builtins, Use
from merger.frontend.c.syntax.nodes import ast
from merger.frontend.c.syntax.tokens import Span

# With these offsets a va_list says that no argument is left in a register.
_REGISTERS_USED = {"gp_offset": 48, "fp_offset": 304}
_FRAME = "__builtin_frame_address(0)"
_SMALLEST_NORMAL = {24: -126, 53: -1022, 64: -16382, 113: -16382}


def expand(scope: Scope, name: str, arguments: list[ast.Node], span: Span) -> Expression | None:
    """None if `name` is not one of these functions."""
    table = _BUILTINS if name.startswith("__builtin_") else atomics.BUILTINS
    if not (found := table.get(name.removeprefix("__builtin_"))):
        return None
    count, build = found
    if len(arguments) < count:
        raise span.error(f"'{name}' takes {count} arguments, not {len(arguments)}")
    return build(Use(scope, arguments, span))


def _expect(use: Use) -> Expression:
    value, expected = operators.cast(use.value(0), types.LONG, use.span), use.value(1)
    if tree.has_effects(expected):
        return tree.Comma(types.LONG, use.span, [expected], value)
    return value


def _offsetof(use: Use) -> Expression:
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


def _choose(use: Use) -> Expression:
    index = 1 if constants.integer(use.value(0)) else 2
    return expressions.check(use.scope, use.arguments[index])


def _is_constant(use: Use) -> Expression:
    match constants.evaluate(use.value(0)):
        case constants.Location(base, offset):
            return use.number(int(isinstance(base, tree.String) and not offset))
        case value:
            return use.number(int(value is not None))


def _same_types(use: Use) -> Expression:
    left, right = (types.unqualified(use.type(index)) for index in (0, 1))
    return use.number(int(types.is_same(left, right)))


def _list(use: Use, index: int) -> Expression:
    if not use.scope.unit.target.x86_64:
        raise use.span.unsupported("on this architecture, a variable argument list")
    return use.value(index)


def _field(use: Use, pointer: Expression, name: str) -> Expression:
    return operators.member(operators.dereference(pointer, use.span), name, use.span)


def _va_start(use: Use) -> Expression:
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


def _va_arg(use: Use) -> Expression:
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


def _va_copy(use: Use) -> Expression:
    target, source = (operators.dereference(_list(use, index), use.span) for index in (0, 1))
    return use.discard([operators.assign(target, source, use.span)])


def _special(value: float, suffix: str, use: Use) -> Expression:
    wide = literals.long_double(use.scope.unit.target)
    return Number({"": types.DOUBLE, "f": types.FLOAT, "l": wide}[suffix], use.span, value)


def _real(use: Use, index: int) -> Expression:
    value = use.value(index)
    if not isinstance(value.type, Float):
        raise use.span.error("a floating-point argument is needed here")
    return value


def _beyond(use: Use, x: Expression, limit: Fraction | float) -> tuple[Expression, Expression]:
    """`x >= limit` and `x <= -limit`."""
    above = use.binary(">=", x, Number(x.type, use.span, limit))
    return above, use.binary("<=", x, Number(x.type, use.span, -limit))


def _classes(use: Use, x: Expression) -> dict[str, Expression]:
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


def _classify(name: str, use: Use) -> Expression:
    return use.let(_real(use, 0), lambda x: _classes(use, x)[name])


def _fpclassify(use: Use) -> Expression:
    def select(x: Expression) -> Expression:
        tests = _classes(use, x)
        total = use.number(0)
        for index, name in enumerate(("isnan", "isinf", "isnormal", "issubnormal", "iszero")):
            total = use.binary("+", total, use.binary("*", tests[name], use.value(index)))
        return total

    return use.let(_real(use, 5), select)


def _signbit(use: Use) -> Expression:
    return use.call("sign_of", [_real(use, 0)])


def _compare(operator: str, use: Use) -> Expression:
    def compare(a: Expression, b: Expression) -> Expression:
        if operator == "<>":
            return use.binary("|", use.binary("<", a, b), use.binary(">", a, b))
        if operator == "?":
            return use.binary("|", use.binary("!=", a, a), use.binary("!=", b, b))
        return use.binary(operator, a, b)

    return use.let(use.value(0), lambda a: use.let(use.value(1), partial(compare, a)))


def _overflow(operation: str, given: Type | None, use: Use) -> Expression:
    """The prelude computes the exact result from each operand's sign and low 64 bits.

    The operands are converted to `given`, if there is one. If the third argument is no pointer,
    only its type counts.
    """
    result = use.value(2)
    type_ = result.type.target if isinstance(result.type, Pointer) else result.type
    operands = [operators.promote(use.value(index)) for index in (0, 1)]
    if given:
        operands = [operators.convert(item, given, written=True) for item in operands]
    if not isinstance(type_, Integer) or not all(isinstance(x.type, Integer) for x in operands):
        raise use.span.error("two integers and a pointer to an integer are needed here")
    if max(type_.size, *(types.size_of(item.type) for item in operands)) > 8:
        raise use.span.unsupported("an overflow test on 128-bit integers")
    width = 8 * type_.size - type_.signed
    limits = [use.number((1 << width) - 1, SIZE), use.number(type_.signed << width, SIZE)]

    def compute(a: Expression, b: Expression) -> Expression:
        low = use.binary(operation, *(operators.cast(x, SIZE, use.span) for x in (a, b)))
        store = result
        if isinstance(result.type, Pointer):
            store = operators.assign(operators.dereference(result, use.span), low, use.span)
        negative = [use.binary("<", a, 0), use.binary("<", b, 0)]
        if operation == "*":
            test = use.call("product_exceeds", [a, b, *negative, *limits])
        else:
            subtract = use.number(int(operation == "-"))
            test = use.call("sum_exceeds", [a, b, *negative, subtract, *limits])
        return use.let(test, lambda flag: tree.Comma(flag.type, use.span, [store], flag))

    return use.let(operands[0], lambda a: use.let(operands[1], partial(compute, a)))


def _object_size(use: Use) -> Expression:
    """Without optimisation gcc only knows the size behind the address of a named object."""
    mode, pointer = constants.integer(use.value(1)), use.value(0)
    while isinstance(pointer, tree.Convert):
        pointer = pointer.operand
    if isinstance(pointer, tree.AddressOf):
        part = whole = pointer.operand
        offset = 0
        while isinstance(whole, tree.Member):
            offset, whole = offset + whole.field.offset, whole.record
        if isinstance(whole, (tree.Name, tree.String)) and types.size_of(part.type):
            size = types.size_of(part.type) if mode & 1 else types.size_of(whole.type) - offset
            return use.number(size, SIZE)
    return use.number(0 if mode & 2 else SIZE.wrap(-1), SIZE)


def _unfortified(name: str, dropped: tuple[int, ...], use: Use) -> Expression:
    """The plain function has the same checks, from the object's real size."""
    kept = [index for index in range(len(use.arguments)) if index not in dropped]
    return use.call(name, [use.value(index) for index in kept])


def _frame_address(use: Use) -> Expression:
    if constants.integer(use.value(0)):
        raise use.span.unsupported("the address of a caller's frame")
    frame = use.scope.in_function(use.span).body.frame
    local = next((item for item in frame.locals if item.name == _FRAME), None)
    if local is None:
        frame.locals.append(local := tree.Local(_FRAME, SIZE, use.span, hidden=True))
    address = operators.address_of(tree.Name(SIZE, use.span, local), use.span)
    return operators.cast(address, types.VOID_POINTER, use.span)


def _type_generic(use: Use) -> Expression:
    """What tgmath.h expands to: the variants of a function, and then its arguments."""
    items = [expressions.check(use.scope, node) for node in use.arguments]
    variants = [item for item in items if isinstance(item.type, types.Function)]
    arguments = items[len(variants) :]
    signatures: list[Sequence[types.Type]] = [
        getattr(item.type, "parameters", None) or () for item in variants
    ]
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
                return expressions.call(variant, arguments, use.span, written=True)
    raise use.span.unsupported("this use of tgmath.h")


def _refuse(use: Use) -> Expression:
    """For the library that is written in C."""
    text = expressions.check(use.scope, use.arguments[0])
    raise use.span.unsupported(text.data[:-1].decode() if isinstance(text, tree.String) else "this")


_BUILTINS: Builtins = {
    "object_size": (2, _object_size),
    "dynamic_object_size": (2, _object_size),
    "frame_address": (1, _frame_address),
    "complex": (2, lambda use: complexes.pair(_real(use, 0), _real(use, 1), use.span)),
    "tgmath": (3, _type_generic),
    "refuse": (1, _refuse),
    "speculation_safe_value": (1, lambda use: use.value(0)),
    "alloca_with_align": (2, partial(_unfortified, "alloca", (1,))),
    "LINE": (0, lambda use: use.number(use.span.at.line.number)),
    "FUNCTION": (0, lambda use: expressions.check(use.scope, ast.ID("__func__", use.span))),
    **{
        f"__{name}_chk": (max(dropped) + 1, partial(_unfortified, name, dropped))
        for names, dropped in (
            ("memcpy memmove mempcpy memset strncpy strncat", (3,)),
            ("strcpy stpcpy strcat", (2,)),
            ("sprintf vsprintf", (1, 2)),
            ("snprintf vsnprintf", (2, 3)),
            ("printf", (0,)),
            ("fprintf", (1,)),
        )
        for name in names.split()
    },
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
    "c23_va_start": (1, _va_start),
    **bits.BUILTINS,
    "va_arg": (2, _va_arg),
    "va_copy": (2, _va_copy),
    "va_end": (1, lambda use: use.discard([use.value(0)])),
    "fpclassify": (6, _fpclassify),
    **{f"signbit{suffix}": (1, _signbit) for suffix in ("", "f", "l")},
    **{
        name + suffix: (1, partial(_classify, test))
        for name, test in (("isnan", "isnan"), ("isinf", "isinf"), ("finite", "isfinite"))
        for suffix in ("", "f", "l")
    },
    **{
        name + suffix: (0, partial(_special, value, suffix))
        for name, value in (("inf", math.inf), ("huge_val", math.inf), ("nan", math.nan))
        for suffix in ("", "f", "l")
    },
    **{name: (1, partial(_classify, name)) for name in ("isinf_sign", "isfinite", "isnormal")},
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
        form.format(name): (3, partial(_overflow, operation, given))
        for name, operation in (("add", "+"), ("sub", "-"), ("mul", "*"))
        for form, given in (
            ("{}_overflow", None),
            ("{}_overflow_p", None),
            ("s{}_overflow", INT),
            ("s{}l_overflow", types.LONG),
            ("s{}ll_overflow", types.LONG),
            ("u{}_overflow", types.UNSIGNED),
            ("u{}l_overflow", SIZE),
            ("u{}ll_overflow", SIZE),
        )
    },
}
