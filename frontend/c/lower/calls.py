"""Lowers calls.

An aggregate argument is a pointer to a copy, and an aggregate result is written through a hidden
first parameter. The further arguments of the program's own variadic functions are packed like
the x86-64 overflow area, whose address is a hidden last parameter.
"""

from __future__ import annotations

from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.lower import overruns, places, shapes
from merger.frontend.c.lower.builder import NOTHING, Builder
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.types import Record, Type


class Prepared(NamedTuple):
    """A call whose operands are evaluated. `symbol` is None for a call through a pointer.

    `pointee` is what the result is converted to point at. `home` can take an aggregate result.
    """

    node: tree.Call
    symbol: tree.Static | None
    callee: ir.Operand
    arguments: list[ir.Operand]
    wanted: bool = True
    pointee: Type | None = None
    home: ir.Operand | None = None


def prepare(
    b: Builder, node: tree.Call, *, wanted: bool = True, pointee: Type | None = None
) -> Prepared:
    match node.callee:
        case tree.AddressOf(operand=tree.Name(symbol=tree.Static() as named)):
            symbol: tree.Static | None = named
            callee: ir.Operand = ir.Address(b.symbols.resolve(named, node.span))
        case _:
            symbol, callee = None, b.value(node.callee)
    for use in overruns.USES.get(symbol.name, ()) if symbol else ():
        for pointer in node.arguments[use.argument : use.argument + 1]:
            places.note_access(b, pointer)
    direction = -1 if b.symbols.target.x86_64 else 1
    arguments = [b.value(argument) for argument in node.arguments[::direction]]
    return Prepared(node, symbol, callee, arguments[::direction], wanted, pointee)


def finish(b: Builder, call: Prepared, into: ir.Variable | None = None) -> ir.Operand:
    node, span, type_ = call.node, call.node.span, _function_type(call.node)
    may_be_external = call.symbol is None and type_.variadic and not isinstance(node.type, Record)
    externals = b.symbols.variadic_externals(type_) if may_be_external else []
    if not externals:
        return _emit(b, call, into)
    scalar = shapes.result(node.type) if call.wanted else None
    result, end = scalar and b.temporary(scalar, span), ir.Block()

    def alternative(chosen: Prepared) -> None:
        value = _emit(b, chosen._replace(arguments=[*chosen.arguments]), None)
        if result:
            b.code(span).move(result, value)
        b.jump(end, span)

    for symbol in externals:
        address = ir.Address(b.symbols.resolve(symbol, span))
        with b.if_equal(call.callee, address, span, span):
            alternative(call._replace(symbol=symbol, callee=address))
    alternative(call)
    b.block = end
    return result or NOTHING


def _function_type(node: tree.Call) -> types.Function:
    pointer = node.callee.type
    assert isinstance(pointer, types.Pointer) and isinstance(pointer.target, types.Function)
    return pointer.target


def _emit(b: Builder, call: Prepared, into: ir.Variable | None) -> ir.Operand:
    node, span, home = call.node, call.node.span, call.home
    target = call.callee.symbol if call.symbol and isinstance(call.callee, ir.Address) else None
    is_external = isinstance(target, ir.External)
    if target and is_external and any(isinstance(x.type, Record) for x in (node, *node.arguments)):
        raise span.unsupported(f"passing a struct by value to or from '{target.name}'")
    if isinstance(target, ir.Global) or (target and not getattr(target, "is_function", True)):
        raise span.error(f"'{target.name}' is not a function")
    guards = []
    if call.symbol and (is_external or getattr(target, "library", False)) and b.is_users(span):
        guards = overruns.check_before(b, node, call.arguments, call.symbol.name)
    unpacked = tuple(call.arguments) if target in b.symbols.fixed_counts else ()
    arguments, objects = _pass(b, call, target)
    if isinstance(node.type, Record):
        home = home or b.scratch(node.type, span)
        arguments.insert(0, home)
    expected = actual = shapes.result(node.type) if call.wanted or guards else None
    if target:
        arguments = _matched(b, node, target, arguments)
        if expected and not target.result:
            raise span.error(f"the result of '{target.name}' is used, but it has none")
        actual = expected and target.result
    direct = actual == expected and not guards
    result = b.temporary(actual, span, into if direct else None) if actual else None
    shape = _shape(node, call.pointee)
    b.emit(ir.Call(b.at(span), result, call.callee, tuple(arguments), shape, unpacked))
    if result:
        for guard in guards:
            guard(result)
    if call.symbol and b.symbols.never_returns(call.symbol):
        b.end(ir.Unreachable(b.at(span)))
    for pointer in reversed(objects):
        b.emit(ir.Release(b.at(span), pointer))
    if result and expected:
        return b.convert(result, expected, span, into)
    return home or NOTHING


def _shape(node: tree.Call, pointee: Type | None) -> ir.Shape | None:
    untyped = isinstance(node.type, types.Pointer) and isinstance(node.type.target, types.Void)
    return shapes.shape(pointee) if untyped and pointee and types.is_complete(pointee) else None


def _pass(b: Builder, call: Prepared, target: object) -> tuple[list[ir.Operand], list[ir.Variable]]:
    """The arguments as they travel, and the objects that were made for them."""
    node, type_ = call.node, _function_type(call.node)
    fixed = b.symbols.fixed_counts.get(target)  # how many are not packed, or None for all
    if target is None and type_.variadic and b.symbols.packs_indirectly():
        fixed = len(type_.parameters or ())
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


def _pack(
    b: Builder, node: tree.Call, extra: list[tree.Expression], values: list[ir.Operand]
) -> ir.Variable:
    fields = []
    end, alignment = 0, 16
    for number, argument in enumerate(extra, 1):
        wanted = max(8, types.alignment_of(argument.type))
        start = types.round_up(end, wanted)
        fields.append(types.Field(f"argument{number}", argument.type, start, wanted))
        end = start + types.round_up(types.size_of(argument.type), 8)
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
    callee = f"'{target.name}', declared at {target.at}"
    if len(arguments) < len(parameters):
        raise node.span.error(f"too few arguments for {callee}")
    matched = []
    for argument, parameter in zip(arguments, parameters, strict=False):
        if argument.type != parameter and "float" in (argument.type.kind, parameter.kind):
            raise node.span.error(f"an argument does not match its parameter in {callee}")
        matched.append(b.convert(argument, parameter, node.span))
    return matched + arguments[len(parameters) :] if open_ended else matched
