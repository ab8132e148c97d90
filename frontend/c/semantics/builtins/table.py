"""The table of built-in functions, with those about types, objects and argument lists."""

from __future__ import annotations

from functools import partial

from merger.frontend.c.semantics import constants, operators, tree, types
from merger.frontend.c.semantics.builtins import atomics, numbers
from merger.frontend.c.semantics.builtins.call import Builtins, Call
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Expression
from merger.frontend.c.semantics.types import SIZE, Pointer
from merger.frontend.c.syntax.nodes import ast
from merger.frontend.c.syntax.tokens import Span

# With these offsets a va_list says that no argument is left in a register.
_REGISTERS_USED = {"gp_offset": 48, "fp_offset": 304}
_FRAME = "__builtin_frame_address(0)"


def expand(scope: Scope, name: str, arguments: list[ast.Node], span: Span) -> Expression | None:
    """None if `name` is not one of these functions."""
    if name not in BUILTINS:
        return None
    count, build = BUILTINS[name]
    if len(arguments) < count:
        raise span.error(f"'{name}' takes {count} arguments, not {len(arguments)}")
    call = Call(scope, arguments, span)
    return call.around(build(call))


def _expect(call: Call) -> Expression:
    value, expected = call.cast(call.value(0), types.LONG), call.value(1)
    if tree.has_effects(expected):
        return tree.Comma(types.LONG, call.span, [expected], value)
    return value


def _offsetof(call: Call) -> Expression:
    def designate(node: ast.Node) -> Expression:
        if isinstance(node, ast.ID):
            return _field(call, call.number(0, Pointer(call.type(0))), node.name)
        if isinstance(node, ast.StructRef):
            return operators.member(designate(node.name), node.field.name, call.span)
        index = call.scope.check(node.subscript)
        return call.at(call.binary("+", designate(node.name), index))

    def offset(node: Expression) -> Expression:
        match node:
            case tree.Member():
                return call.binary("+", offset(node.record), call.number(node.field.offset, SIZE))
            case tree.Dereference(pointer=tree.Advance(pointer=tree.AddressOf() as array) as step):
                distance = call.binary("*", step.index, call.number(step.scale, SIZE))
                return call.binary("+", offset(array.operand), distance)
        return call.number(0, SIZE)

    return offset(designate(call.arguments[1]))


def _choose(call: Call) -> Expression:
    return call.scope.check(call.arguments[1 if constants.integer(call.value(0)) else 2])


def _is_constant(call: Call) -> Expression:
    match constants.evaluate(call.value(0)):
        case constants.Location(base, offset):
            return call.number(int(isinstance(base, tree.String) and not offset))
        case value:
            return call.number(int(value is not None))


def _same_types(call: Call) -> Expression:
    left, right = (types.unqualified(call.type(index)) for index in (0, 1))
    return call.number(int(types.is_same(left, right)))


def _list(call: Call, index: int) -> Expression:
    if not call.scope.unit.target.x86_64:
        raise call.span.unsupported("on this architecture, a variable argument list")
    return call.value(index)


def _field(call: Call, pointer: Expression, name: str) -> Expression:
    return operators.member(call.at(pointer), name, call.span)


def _va_start(call: Call) -> Expression:
    extra = call.scope.in_function(call.span).body.extra
    if extra is None:
        raise call.span.error("va_start is used in a function with fixed arguments")
    values = {name: call.number(offset) for name, offset in _REGISTERS_USED.items()}
    values["overflow_arg_area"] = tree.Name(extra.type, call.span, extra)
    values["reg_save_area"] = call.number(0)
    pointer = call.once(_list(call, 0))
    return call.discard(
        *(operators.assign(_field(call, pointer, name), x, call.span) for name, x in values.items())
    )


def _va_arg(call: Call) -> Expression:
    type_ = call.type(1)
    operators.require_complete(type_, call.span)
    alignment = types.alignment_of(type_)
    cursor = _field(call, call.once(_list(call, 0)), "overflow_arg_area")
    size = call.number(types.round_up(types.size_of(type_), 8))
    start = operators.update("+", cursor, size, call.span, postfix=True)
    if alignment > 8:
        excess = call.binary("&", call.cast(cursor, SIZE), alignment - 1)
        gap = call.binary("&", call.binary("-", call.number(alignment), excess), alignment - 1)
        skip = operators.update("+", cursor, gap, call.span)
        start = tree.Comma(start.type, call.span, [skip], start)
    return call.cast(call.at(call.cast(call.around(start), Pointer(type_))), type_)


def _object_size(call: Call) -> Expression:
    """Without optimisation gcc only knows the size behind the address of a named object."""
    mode, pointer = constants.integer(call.value(1)), call.value(0)
    while isinstance(pointer, tree.Convert):
        pointer = pointer.operand
    if isinstance(pointer, tree.AddressOf):
        part = whole = pointer.operand
        offset = 0
        while isinstance(whole, tree.Member):
            offset, whole = offset + whole.field.offset, whole.record
        if isinstance(whole, (tree.Name, tree.String)) and types.size_of(part.type):
            size = types.size_of(part.type) if mode & 1 else types.size_of(whole.type) - offset
            return call.number(size, SIZE)
    return call.number(0 if mode & 2 else SIZE.wrap(-1), SIZE)


def _unfortified(name: str, dropped: tuple[int, ...], call: Call) -> Expression:
    """The plain function has the same checks, from the object's real size."""
    kept = [call.value(index) for index in range(len(call.arguments)) if index not in dropped]
    return call.prelude(name, *kept)


def _frame_address(call: Call) -> Expression:
    if constants.integer(call.value(0)):
        raise call.span.unsupported("the address of a caller's frame")
    frame = call.scope.in_function(call.span).body.frame
    local = next((item for item in frame.locals if item.name == _FRAME), None)
    if local is None:
        frame.locals.append(local := tree.Local(_FRAME, SIZE, call.span, hidden=True))
    address = operators.address_of(tree.Name(SIZE, call.span, local), call.span)
    return call.cast(address, types.VOID_POINTER)


def _refuse(call: Call) -> Expression:
    """For the library that is written in C."""
    text = call.scope.check(call.arguments[0])
    what = text.data[:-1].decode() if isinstance(text, tree.String) else "this"
    raise call.span.unsupported(what)


_PREFIXED: Builtins = {
    "object_size": (2, _object_size),
    "dynamic_object_size": (2, _object_size),
    "frame_address": (1, _frame_address),
    "refuse": (1, _refuse),
    "speculation_safe_value": (1, lambda call: call.value(0)),
    "alloca_with_align": (2, partial(_unfortified, "alloca", (1,))),
    "LINE": (0, lambda call: call.number(call.span.at.line.number)),
    "FUNCTION": (0, lambda call: call.scope.check(ast.ID("__func__", call.span))),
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
    "unreachable": (0, lambda call: tree.Unreachable(types.VOID, call.span)),
    "prefetch": (1, lambda call: call.discard(call.value(0))),
    "assume_aligned": (2, lambda call: call.cast(call.value(0), types.VOID_POINTER)),
    "va_start": (1, _va_start),
    "c23_va_start": (1, _va_start),
    "va_arg": (2, _va_arg),
    "va_copy": (2, lambda call: call.discard(call.store(_list(call, 0), call.at(_list(call, 1))))),
    "va_end": (1, lambda call: call.discard(call.value(0))),
}
BUILTINS = atomics.BUILTINS | {
    f"__builtin_{name}": row for name, row in (_PREFIXED | numbers.BUILTINS).items()
}
