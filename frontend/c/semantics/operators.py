"""The typing rules of C's conversions and operators. Each function builds one typed node."""

from __future__ import annotations

from merger.frontend.c.semantics import complexes, constants, tree, types
from merger.frontend.c.semantics.constants import fold, zero
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import Array, Float, Integer, Pointer, Record, Type, Void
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
        raise span.error(f"the type {types.describe(type_)} is incomplete")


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
        raise span.error(f"cannot dereference a value of type {types.describe(pointer.type)}")
    return tree.Dereference(pointer.type.target, span, pointer)


def member(node: Expression, name: str, span: Span) -> Expression:
    if not isinstance(node.type, Record):
        raise span.error(f"a value of type {types.describe(node.type)} has no members")
    require_complete(node.type, span)
    path = types.find_member(node.type, name)
    if not path:
        raise span.error(f"{types.describe(node.type)} has no member named '{name}'")
    for field in path:
        type_ = types.qualified(field.type, node.type.const, node.type.volatile)
        node = tree.Member(type_, span, node, field)
    return node


def cast(node: Expression, type_: Type, span: Span, *, implicit: bool = False) -> Expression:
    node, type_ = rvalue(node), types.unqualified(type_)
    if isinstance(type_, types.Opaque):
        raise span.unsupported(type_.name)
    if complexes.is_mixed(node.type, type_):
        if types.part_of(type_):
            return complexes.convert(node, type_, span)
        if types.is_bool(type_):
            return cast(binary("!=", node, zero(types.INT, span), span), type_, span)
        return cast(complexes.part(node, "real", span), type_, span)
    if types.is_scalar(type_) and types.is_scalar(node.type):
        allowed = {type(type_), type(node.type)} != {Pointer, Float}
    else:
        allowed = isinstance(type_, Void) or types.alike(node.type, type_)
    if not allowed:
        raise span.error(f"cannot convert {types.describe(node.type)} to {types.describe(type_)}")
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
    same = types.alike if isinstance(type_, Record) else types.compatible
    if same(node.type, type_):
        return node
    return cast(node, type_, node.span, implicit=written)


def _promoted(type_: Type, width: int | None) -> Type:
    if not isinstance(type_, Integer):
        return types.unqualified(type_)
    width = width or type_.bits
    if width <= 32:
        return types.INT if width < 32 or type_.signed else types.UNSIGNED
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
        raise node.span.error(f"a value of type {types.describe(node.type)} cannot be a condition")
    return node


def size_in_bytes(type_: Type, span: Span) -> Expression:
    if isinstance(type_, Array) and types.is_variable(type_):
        count: Expression = Number(types.SIZE, span, type_.count or 0)
        if type_.length:
            count = tree.Name(types.SIZE, span, type_.length)
        each = size_in_bytes(type_.element, span)
        is_byte = isinstance(each, Number) and each.value == 1
        return count if is_byte else tree.Binary(types.SIZE, span, "*", count, each)
    if not isinstance(type_, (Void, types.Function)):
        require_complete(type_, span)
    return Number(types.SIZE, span, types.size_of(type_))


def unary(operator: str, node: Expression, span: Span) -> Expression:
    if operator == "!":
        return binary("==", condition(node), zero(types.INT, span), span)
    if types.part_of(node.type):
        return complexes.unary(operator, node, span)
    node = promote(node)
    if not isinstance(node.type, Integer if operator == "~" else (Integer, Float)):
        raise span.error(f"unary {operator} cannot be applied to {types.describe(node.type)}")
    if operator == "+":
        return cast(node, node.type, span)
    return _fitted(tree.Unary(types.unqualified(node.type), span, operator, node))


def binary(
    operator: str, left: Expression, right: Expression, span: Span, *, written: bool = False
) -> Expression:
    if operator in ("&&", "||"):
        return fold(tree.Binary(types.INT, span, operator, condition(left), condition(right)))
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
                result = types.INT if compares else type_
                return _fitted(tree.Binary(result, span, operator, left, right, written))
        case (Pointer(), Pointer() | Integer()) if compares:
            return fold(tree.Binary(types.INT, span, operator, left, convert(right, left.type)))
        case Integer(), Pointer() if compares:
            return fold(tree.Binary(types.INT, span, operator, convert(left, right.type), right))
        case Pointer(target=target), Integer() if operator in ("+", "-"):
            return _advance(left, target, right, 1 if operator == "+" else -1, span)
        case Integer(), Pointer(target=target) if operator == "+":
            return _advance(right, target, left, 1, span)
        case Pointer(target=target), Pointer() if operator == "-":
            distance = tree.Distance(types.LONG, span, left, right)
            size = convert(size_in_bytes(target, span), types.LONG)
            is_byte = isinstance(size, Number) and size.value == 1
            return distance if is_byte else tree.Binary(types.LONG, span, "/", distance, size)
    operands = f"{types.describe(left.type)} and {types.describe(right.type)}"
    raise span.error(f"{operator} cannot be applied to {operands}")


def _advance(
    pointer: Expression, target: Type, index: Expression, sign: int, span: Span
) -> Expression:
    size, index = size_in_bytes(target, span), convert(index, types.LONG)
    if isinstance(size, Number):
        return tree.Advance(Pointer(target), span, pointer, index, sign * int(size.value))
    index = tree.Binary(types.LONG, span, "*", index, convert(size, types.LONG))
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
                target = first if types.alike(first, second) else types.VOID
                for side in first, second:
                    target = types.qualified(target, side.const, side.volatile)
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


def _assigned_type(target: Expression, span: Span) -> Type:
    if not is_lvalue(target) or isinstance(target.type, (Array, types.Function, Void)):
        raise span.error("this expression cannot be assigned to")
    if target.type.const:
        raise span.error(f"'{target.span.text}' is read-only")
    return types.unqualified(rvalue(target).type)


def assign(
    target: Expression, value: Expression, span: Span, *, written: bool = False
) -> Expression:
    type_ = _assigned_type(target, span)
    return tree.Assign(type_, span, target, convert(value, type_, written=written))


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
    type_ = _assigned_type(target, span)
    if postfix and types.part_of(type_):
        raise span.unsupported("a postfix operator on a complex number")
    operand, bindings = promote(operand), tree.Bindings()
    if tree.has_effects(operand):
        operand = bindings.bind(operand, span)
    old = tree.Slot(type_, target.span)
    left = convert(old, _promoted(type_, bit_width(target)))
    value = convert(binary(operator, left, operand, span, written=written), type_, written=written)
    return bindings.around(tree.Update(type_, span, target, old, value, postfix))


def call(
    callee: Expression, arguments: list[Expression], span: Span, *, written: bool = False
) -> Expression:
    if isinstance(callee, tree.Name) and isinstance(callee.type, types.Function):
        callee = tree.AddressOf(Pointer(callee.type), callee.span, callee)
    callee = rvalue(callee)
    function = callee.type.target if isinstance(callee.type, Pointer) else None
    if not isinstance(function, types.Function):
        raise span.error(f"'{callee.span.text}' is not a function")
    parameters = function.parameters or ()
    open_ended = function.variadic or function.parameters is None
    if len(arguments) < len(parameters) or (len(arguments) > len(parameters) and not open_ended):
        raise span.error(
            f"'{callee.span.text}' takes {len(parameters)} arguments, not {len(arguments)}"
        )
    passed = [
        convert(argument, passed_as(parameter), written=written)
        for argument, parameter in zip(arguments, parameters, strict=False)
    ]
    for argument in arguments[len(parameters) :]:
        promoted = promote(argument)
        if isinstance(promoted.type, types.Void):
            raise argument.span.error("a void value cannot be an argument")
        passed.append(convert(promoted, argument_type(promoted.type)))
    return rvalue(tree.Call(function.result, span, callee, passed))


def passed_as(parameter: Type) -> Type:
    """A transparent union, which glibc's socket functions take, travels as its first member."""
    if isinstance(parameter, Record) and parameter.tag.transparent:
        return parameter.layout.fields[0].type
    return parameter
