"""The typing rules of C's conversions and operators. Each function builds one typed node."""

from __future__ import annotations

from collections.abc import Callable

from merger.frontend.c.semantics import complexes, constants, floats, tree, types
from merger.frontend.c.semantics.constants import fold
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import (
    INT,
    LONG,
    SIZE,
    Array,
    Float,
    Integer,
    Pointer,
    Record,
    Type,
    Void,
    describe,
)
from merger.frontend.c.syntax.tokens import Span


def rvalue(node: Expression) -> Expression:
    """Arrays and functions decay to pointers."""
    match node.type:
        case Array(element=element):
            return tree.AddressOf(Pointer(element), node.span, node, decayed=True)
        case types.Function():
            return address_of(node, node.span)
        case types.Opaque(name=name):
            raise node.span.unsupported(name)
        case Record():
            require_complete(node.type, node.span)
    return node


def require_complete(type_: Type, span: Span) -> None:
    if not types.is_complete(type_):
        raise span.error(f"the type {describe(type_)} is incomplete")


def is_lvalue(node: Expression) -> bool:
    while isinstance(node, tree.Member):
        node = node.record
    return isinstance(node, (tree.Name, tree.Dereference, tree.String, tree.Literal))


def bit_width(node: Expression) -> int | None:
    """gcc keeps a bit-field's width through assignments and commas."""
    match node:
        case tree.Member():
            return node.field.width
        case tree.Assign() | tree.Update():
            return bit_width(node.target)
        case tree.Comma() | tree.Let():
            return bit_width(node.value)
    return None


def address_of(node: Expression, span: Span) -> Expression:
    if isinstance(node, tree.Dereference):
        return fold(tree.Convert(Pointer(node.type), span, node.pointer))
    if not is_lvalue(node) or bit_width(node) is not None:
        raise span.error("cannot take the address of this expression")
    if isinstance(node, tree.Name):
        node.symbol.address_taken = True
    return tree.AddressOf(Pointer(node.type), span, node)


def dereference(node: Expression, span: Span) -> Expression:
    pointer = rvalue(node)
    if not isinstance(pointer.type, Pointer):
        raise span.error(f"cannot dereference a value of type {describe(pointer.type)}")
    return tree.Dereference(pointer.type.target, span, pointer)


def member(node: Expression, name: str, span: Span) -> Expression:
    if not isinstance(node.type, Record):
        raise span.error(f"a value of type {describe(node.type)} has no members")
    require_complete(node.type, span)
    path = types.find_member(node.type, name)
    if not path:
        raise span.error(f"{describe(node.type)} has no member named '{name}'")
    for field in path:
        type_ = types.qualified(field.type, node.type.const, node.type.volatile)
        node = tree.Member(type_, span, node, field)
    return node


def cast(node: Expression, type_: Type, span: Span, *, implicit: bool = False) -> Expression:
    node, type_ = rvalue(node), types.unqualified(type_)
    if isinstance(type_, types.Opaque):
        raise span.unsupported(type_.name)
    if complexes.is_mixed(node.type, type_):
        return complexes.convert(node, type_, span)
    if types.is_scalar(type_) and types.is_scalar(node.type):
        allowed = {type(type_), type(node.type)} != {Pointer, Float}
    else:
        allowed = isinstance(type_, Void) or types.compatible(types.unqualified(node.type), type_)
    if not allowed:
        raise span.error(f"cannot convert {describe(node.type)} to {describe(type_)}")
    if isinstance(node.type, Pointer) and isinstance(type_, Integer):
        address = constants.evaluate(node)  # the hand-written form of offsetof
        if isinstance(address, int):
            node = Number(node.type, span, address)
    return _fitted(tree.Convert(type_, span, node, implicit))


def _fitted(node: Expression) -> Expression:
    """Folds `node`, and wraps it around if its type is that of a wide unsigned bit-field."""
    type_, node = node.type, fold(node)
    if isinstance(type_, Integer) and type_.width and not type_.signed:
        mask = Number(type_, node.span, (1 << type_.width) - 1)
        return fold(tree.Binary(type_, node.span, "&", node, mask))
    return node


def convert(node: Expression, type_: Type, *, written: bool = False) -> Expression:
    """As if by assignment. gcc only warns when pointers and integers are mixed.

    Here and below, `written` says that the user's own text asks for the operation.
    """
    node = rvalue(node)
    if node.type is type_ or types.compatible(node.type, type_):
        return node
    if isinstance(type_, Record) and types.compatible(*map(types.unqualified, (node.type, type_))):
        return node
    return cast(node, type_, node.span, implicit=written)


def _promoted(type_: Type, width: int | None) -> Type:
    if not isinstance(type_, Integer):
        return types.unqualified(type_)
    width = width or type_.bits
    if width <= 32:
        return INT if width < 32 or type_.signed else types.UNSIGNED
    if width < type_.bits:
        return Integer(f"{type_.name}:{width}", type_.size, type_.signed, width)
    return types.unqualified(type_)


def promote(node: Expression) -> Expression:
    node = rvalue(node)
    if not isinstance(node.type, Integer):
        return node
    return convert(node, _promoted(node.type, bit_width(node)))


def argument_type(type_: Type) -> Type:
    """The default argument promotions."""
    return types.DOUBLE if isinstance(type_, Float) and type_.size < 8 else _promoted(type_, None)


def _common(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions, for promoted types."""
    reals = [type_ for type_ in (left, right) if isinstance(type_, Float)]
    if reals:
        return types.unqualified(max(reals, key=lambda real: real.rank))
    assert isinstance(left, Integer) and isinstance(right, Integer)
    if left.bits != right.bits:
        return left if left.bits > right.bits else right
    if left.width:
        return right if left.signed else left
    signed = left.signed and right.signed
    if "long long" in left.name or "long long" in right.name:
        return types.LONG_LONG if signed else types.UNSIGNED_LONG_LONG
    return types.INTEGERS[left.size, signed]


def condition(node: Expression) -> Expression:
    node = rvalue(node)
    if types.part_of(node.type):
        return cast(node, types.BOOL, node.span)
    if not types.is_scalar(node.type):
        raise node.span.error(f"a value of type {describe(node.type)} cannot be a condition")
    return node


def size_in_bytes(type_: Type, span: Span) -> Expression:
    if isinstance(type_, Array) and types.is_variable(type_):
        count: Expression = Number(SIZE, span, type_.count or 0)
        if type_.length:
            count = tree.Name(SIZE, span, type_.length)
        each = size_in_bytes(type_.element, span)
        is_byte = isinstance(each, Number) and each.value == 1
        return count if is_byte else tree.Binary(SIZE, span, "*", count, each)
    if not isinstance(type_, (Void, types.Function)):
        require_complete(type_, span)
    return Number(SIZE, span, types.size_of(type_))


def let(bound: Expression, body: Callable[[Expression], Expression], span: Span) -> Expression:
    """Evaluates `bound` once, however often `body` uses it."""
    if isinstance(bound, Number):
        return body(bound)
    slot = tree.Slot(bound.type, bound.span)
    value = body(slot)
    return tree.Let(value.type, span, slot, bound, value)


def zero(type_: Type, span: Span) -> Number:
    return Number(type_, span, floats.rounded(0, type_.digits) if isinstance(type_, Float) else 0)


def unary(operator: str, node: Expression, span: Span) -> Expression:
    if operator == "!":
        node = condition(node)
        return binary("==", node, zero(INT, span), span)
    if types.part_of(node.type):
        return complexes.unary(operator, node, span)
    node = promote(node)
    if not isinstance(node.type, Integer if operator == "~" else (Integer, Float)):
        raise span.error(f"unary {operator} cannot be applied to {describe(node.type)}")
    if operator == "+":
        return cast(node, node.type, span)
    return _fitted(tree.Unary(types.unqualified(node.type), span, operator, node))


def binary(
    operator: str, left: Expression, right: Expression, span: Span, *, written: bool = False
) -> Expression:
    if operator in ("&&", "||"):
        return fold(tree.Binary(INT, span, operator, condition(left), condition(right)))
    left, right = promote(left), promote(right)
    if complexes.is_mixed(left.type, right.type):
        return complexes.binary(operator, left, right, span)
    compares = operator in tree.COMPARISONS
    match left.type, right.type:
        case Integer(), Integer() if operator in ("<<", ">>"):
            return _fitted(tree.Binary(left.type, span, operator, left, right, written))
        case (Integer() | Float(), Integer() | Float()):
            type_ = _common(left.type, right.type)
            if compares or operator in "+-*/" or isinstance(type_, Integer):
                left, right = (convert(side, type_, written=written) for side in (left, right))
                result = INT if compares else type_
                return _fitted(tree.Binary(result, span, operator, left, right, written))
        case (Pointer(), Pointer() | Integer()) if compares:
            return fold(tree.Binary(INT, span, operator, left, convert(right, left.type)))
        case Integer(), Pointer() if compares:
            return fold(tree.Binary(INT, span, operator, convert(left, right.type), right))
        case Pointer(target=target), Integer() if operator in ("+", "-"):
            return _advance(left, target, right, 1 if operator == "+" else -1, span)
        case Integer(), Pointer(target=target) if operator == "+":
            return _advance(right, target, left, 1, span)
        case Pointer(target=target), Pointer() if operator == "-":
            distance = tree.Distance(LONG, span, left, right)
            size = convert(size_in_bytes(target, span), LONG)
            is_byte = isinstance(size, Number) and size.value == 1
            return distance if is_byte else tree.Binary(LONG, span, "/", distance, size)
    raise span.error(
        f"{operator} cannot be applied to {describe(left.type)} and {describe(right.type)}"
    )


def _advance(
    pointer: Expression, target: Type, index: Expression, sign: int, span: Span
) -> Expression:
    size, index = size_in_bytes(target, span), convert(index, LONG)
    if isinstance(size, Number):
        return tree.Advance(Pointer(target), span, pointer, index, sign * int(size.value))
    index = tree.Binary(LONG, span, "*", index, convert(size, LONG))
    return tree.Advance(Pointer(target), span, pointer, index, sign)


def conditional(
    test: Expression, then: Expression, otherwise: Expression, span: Span
) -> Expression:
    test, then, otherwise = condition(test), promote(then), promote(otherwise)
    type_: Type
    match then.type, otherwise.type:
        case (Void(), _) | (_, Void()):
            type_ = types.VOID
        case (Integer() | Float(), Integer() | Float()):
            type_ = _common(then.type, otherwise.type)
        case _ if complexes.is_mixed(then.type, otherwise.type):
            type_ = complexes.common(then.type, otherwise.type)
        case Pointer(target=first), Pointer(target=second):
            if _is_null(then) or _is_null(otherwise):
                target = second if _is_null(then) else first
            else:
                same = types.compatible(types.unqualified(first), types.unqualified(second))
                target = types.qualified(
                    first if same else types.VOID,
                    first.const or second.const,
                    first.volatile or second.volatile,
                )
            type_ = Pointer(target)
        case _:
            wider = otherwise if isinstance(otherwise.type, Pointer) else then
            type_ = types.unqualified(wider.type)
    then, otherwise = (convert(side, type_, written=True) for side in (then, otherwise))
    if isinstance(test, Number):
        return cast(then if test.value else otherwise, type_, span)
    return tree.Conditional(type_, span, test, then, otherwise)


def _is_null(node: Expression) -> bool:
    if isinstance(node.type, types.NullPointer):
        return True
    is_zero = isinstance(node, Number) and node.value == 0
    return is_zero and types.compatible(node.type, types.VOID_POINTER)


def _require_assignable(target: Expression, span: Span) -> None:
    if not is_lvalue(target) or isinstance(target.type, (Array, types.Function, Void)):
        raise span.error("this expression cannot be assigned to")
    if target.type.const:
        raise span.error(f"'{target.span.text}' is read-only")


def assign(
    target: Expression, value: Expression, span: Span, *, written: bool = False
) -> Expression:
    _require_assignable(target, span)
    type_ = types.unqualified(rvalue(target).type)
    value = convert(value, type_, written=written)
    return tree.Assign(type_, span, target, value)


def update(
    operator: str,
    target: Expression,
    operand: Expression,
    span: Span,
    *,
    postfix: bool = False,
    written: bool = False,
) -> Expression:
    """A compound assignment, `++` or `--`. gcc evaluates an operand with side effects first."""
    _require_assignable(target, span)
    type_ = types.unqualified(rvalue(target).type)
    if postfix and types.part_of(type_):
        raise span.unsupported("a postfix operator on a complex number")
    operand = promote(operand)
    early = tree.Slot(operand.type, operand.span) if tree.has_effects(operand) else None
    old = tree.Slot(type_, target.span)
    left = convert(old, _promoted(type_, bit_width(target)))
    value = convert(
        binary(operator, left, early or operand, span, written=written), type_, written=written
    )
    node = tree.Update(type_, span, target, old, value, postfix)
    return tree.Let(type_, span, early, operand, node) if early else node
