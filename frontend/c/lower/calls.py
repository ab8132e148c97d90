"""Lowers calls.

An aggregate argument is a pointer to a copy, and an aggregate result is written through a hidden
first parameter. The further arguments of the program's own variadic functions are packed like
the x86-64 overflow area, whose address is a hidden last parameter.
"""

from __future__ import annotations

from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.lower import expressions, overruns, places, shapes
from merger.frontend.c.lower.builder import Builder
from merger.frontend.c.semantics import layout, tree, types
from merger.frontend.c.semantics.types import Record, Type


class Prepared(NamedTuple):
    """A call whose operands are evaluated. `symbol` is None for a call through a pointer."""

    node: tree.Call
    symbol: tree.Static | None
    callee: ir.Operand
    arguments: list[ir.Operand]


def prepare(b: Builder, node: tree.Call) -> Prepared:
    symbol: tree.Static | None = None
    callee: ir.Operand
    match node.callee:
        case tree.AddressOf(operand=tree.Name(symbol=tree.Static() as named)):
            symbol = named
            callee = ir.Address(b.linker.resolve(symbol, node.span))
        case _:
            callee = expressions.value(b, node.callee)
    for use in overruns.USES.get(symbol.name, ()) if symbol else ():
        for pointer in node.arguments[use.argument : use.argument + 1]:
            places.note_access(b, pointer)
    direction = -1 if b.linker.target.x86_64 else 1
    arguments = [expressions.value(b, argument) for argument in node.arguments[::direction]]
    return Prepared(node, symbol, callee, arguments[::direction])


def finish(
    b: Builder,
    call: Prepared,
    into: ir.Variable | None = None,
    *,
    wanted: bool = True,
    pointee: Type | None = None,
    room: ir.Operand | None = None,
) -> ir.Operand:
    """`pointee` is what the result is converted to point at; `room` can take an aggregate."""
    node, span, type_ = call.node, call.node.span, _function_type(call.node)
    may_be_external = call.symbol is None and type_.variadic and not isinstance(node.type, Record)
    externals = b.linker.variadic_externals(type_) if may_be_external else []
    if not externals:
        return _emit(b, call, into, wanted, pointee, room)
    scalar = shapes.result(node.type) if wanted else None
    result, end = scalar and b.temporary(scalar, span), ir.Block()

    def alternative(chosen: Prepared) -> None:
        value = _emit(
            b, chosen._replace(arguments=[*chosen.arguments]), None, wanted, pointee, room
        )
        if result:
            b.emit(ir.Move(b.at(span), result, value))
        b.jump(end, span)

    for symbol in externals:
        address = ir.Address(b.linker.resolve(symbol, span))
        same, direct, other = b.temporary(ir.INT, span), ir.Block(), ir.Block()
        b.emit(ir.Compare(b.at(span), same, "==", call.callee, address))
        b.branch(same, direct, other, span, hidden=True)
        b.block = direct
        alternative(call._replace(symbol=symbol, callee=address))
        b.block = other
    alternative(call)
    b.block = end
    return result or expressions.NOTHING


def _function_type(node: tree.Call) -> types.Function:
    pointer = node.callee.type
    assert isinstance(pointer, types.Pointer) and isinstance(pointer.target, types.Function)
    return pointer.target


def _emit(
    b: Builder,
    call: Prepared,
    into: ir.Variable | None,
    wanted: bool,
    pointee: Type | None,
    room: ir.Operand | None,
) -> ir.Operand:
    node, span = call.node, call.node.span
    target = call.callee.symbol if call.symbol and isinstance(call.callee, ir.Address) else None
    if isinstance(target, ir.External):
        if any(isinstance(item.type, Record) for item in (node, *node.arguments)):
            raise span.unsupported(f"passing a struct by value to or from '{target.name}'")
        if not target.is_function:
            raise span.error(f"'{target.name}' is not a function")
    guards = []
    if (isinstance(target, ir.External) or getattr(target, "library", False)) and b.is_users(span):
        assert call.symbol
        guards = overruns.check_before(b, node, call.arguments, call.symbol.name)
    is_packed = isinstance(target, ir.Function) and target in b.linker.fixed_counts
    unpacked = tuple(call.arguments) if is_packed else ()
    arguments, objects = _pass(b, call, target)
    if isinstance(node.type, Record):
        room = room or b.scratch(node.type, span)
        arguments.insert(0, room)
    expected = actual = shapes.result(node.type) if wanted or guards else None
    if isinstance(target, (ir.Function, ir.External)):
        arguments = _matched(b, node, target, arguments)
        if expected and not target.result:
            raise span.error(f"the result of '{target.name}' is used, but it has none")
        actual = expected and target.result
    elif target:
        raise span.error(f"'{target.name}' is not a function")
    direct = actual == expected and not guards
    result = b.temporary(actual, span, into if direct else None) if actual else None
    shape = _shape(node, pointee)
    b.emit(ir.Call(b.at(span), result, call.callee, tuple(arguments), shape, unpacked))
    for guard in guards if result else ():
        guard.check(b, result)
    if call.symbol and b.linker.never_returns(call.symbol):
        b.end(ir.Unreachable(b.at(span)))
    for pointer in reversed(objects):
        b.emit(ir.Release(b.at(span), pointer))
    if result and expected:
        return b.convert(result, expected, span, into)
    return room or expressions.NOTHING


def _shape(node: tree.Call, pointee: Type | None) -> ir.Shape | None:
    untyped = isinstance(node.type, types.Pointer) and isinstance(node.type.target, types.Void)
    return shapes.shape(pointee) if untyped and pointee and types.is_complete(pointee) else None


def _pass(b: Builder, call: Prepared, target: object) -> tuple[list[ir.Operand], list[ir.Variable]]:
    """The arguments as they travel, and the objects that were made for them."""
    node = call.node
    fixed = _fixed_count(b, call, target)
    arguments, objects = call.arguments[:fixed], []
    for index, argument in enumerate(node.arguments[:fixed]):
        if isinstance(argument.type, Record):
            copy = b.allocation(argument.span.text, argument.type, argument.span)
            b.emit(copy)
            b.copy(copy.result, arguments[index], types.size_of(argument.type), argument.span)
            arguments[index] = copy.result
            objects.append(copy.result)
    if fixed is not None:
        area = _pack(b, node, node.arguments[fixed:], call.arguments[fixed:])
        arguments.append(area)
        objects.append(area)
    return arguments, objects


def _fixed_count(b: Builder, call: Prepared, target: object) -> int | None:
    """How many arguments are not packed, or None if the callee takes no packed arguments."""
    if isinstance(target, ir.Function):
        return b.linker.fixed_counts.get(target)
    type_ = _function_type(call.node)
    if target is None and type_.variadic and b.linker.packs_indirectly():
        return len(type_.parameters or ())
    return None


def _pack(
    b: Builder, node: tree.Call, extra: list[tree.Expression], values: list[ir.Operand]
) -> ir.Variable:
    fields = []
    end, alignment = 0, 16
    for number, argument in enumerate(extra, 1):
        wanted = max(8, types.alignment_of(argument.type))
        start = layout.round_up(end, wanted)
        fields.append(types.Field(f"argument{number}", argument.type, start, wanted))
        end = start + layout.round_up(types.size_of(argument.type), 8)
        alignment = max(alignment, wanted)
    type_ = Record(types.Tag("", False, definition=types.Layout(fields, end, alignment)))
    area = b.allocation(f"{node.callee.span.text}(...)", type_, node.span)
    b.emit(area)
    for field, argument, value in zip(fields, extra, values, strict=True):
        places.store(b, places.Place(area.result, field.offset), field.type, value, argument.span)
    return area.result


def _matched(
    b: Builder, node: tree.Call, target: ir.Function | ir.External, arguments: list[ir.Operand]
) -> list[ir.Operand]:
    """Without a prototype, or with one from another file, a call may not fit its callee."""
    if isinstance(target, ir.Function):
        parameters, open_ended = tuple(item.type for item in target.parameters), False
    else:
        parameters, open_ended = target.parameters, target.variadic or not target.parameters
    if len(arguments) < len(parameters):
        raise node.span.error(f"too few arguments for '{target.name}', declared at {target.at}")
    matched = []
    for argument, parameter in zip(arguments, parameters, strict=False):
        if argument.type != parameter and "float" in (argument.type.kind, parameter.kind):
            raise node.span.error(
                f"an argument does not match its parameter in '{target.name}', "
                f"declared at {target.at}"
            )
        matched.append(b.convert(argument, parameter, node.span))
    return matched + arguments[len(parameters) :] if open_ended else matched
