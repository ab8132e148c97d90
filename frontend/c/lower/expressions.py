"""Lowers expressions, in the order in which gcc evaluates them without optimisation.

Operands go left to right, and an assignment's right side comes before its left, with the
exceptions that the comments here name.
"""

from __future__ import annotations

from typing import Literal

from merger.frontend.c import ir
from merger.frontend.c.lower import calls, places, shapes, windows
from merger.frontend.c.lower.builder import NOTHING, Builder
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.tree import Binary, Expression, Number
from merger.frontend.c.syntax.tokens import Span

_SWAPPABLE = tree.COMPARISONS | {"+", "*", "&", "|", "^"}
_IN_MEMORY = (tree.Name, tree.Member, tree.Dereference)


def value(b: Builder, node: Expression, into: ir.Variable | None = None) -> ir.Operand:
    """The value of a scalar, or the address of an aggregate.

    If the last step can assign `into`, it does. No earlier step touches it.
    """
    span = node.span
    match node:
        case Number():
            return shapes.constant(node.value, node.type)
        case tree.Name() | tree.Member() | tree.Dereference() | tree.Literal() | tree.String():
            if variable := places.variable_of(b, node):
                return variable
            return places.load(b, places.locate(b, node), node.type, span, into)
        case tree.AddressOf():
            address = places.address(b, places.locate(b, node.operand, kept=True), span, into)
            return windows.address_taken(b, node, address, own=address is into)
        case tree.Convert():
            new = _convert(b, node, into)
            return windows.widened(b, new, span, own=new is into) if windows.widens(node) else new
        case Binary(operator="&&" | "||"):
            one, zero = Number(types.INT, span, 1), Number(types.INT, span, 0)
            return value(b, tree.Conditional(types.INT, span, node, one, zero), into)
        case Binary(operator="+" | "-" | "*" | "<<") if _wraps(b, node):
            left, right = _operands(b, node)
            return b.convert(_unsigned(b, left, node.operator, right, span), left.type, span, into)
        case Binary() if node.operator in tree.COMPARISONS:
            return b.define(span, ir.INT, into, ir.Compare, node.operator, *_operands(b, node))
        case Binary():
            left, right = _operands(b, node)
            type_, written = shapes.scalar(node.type), node.written and b.is_users(span)
            return b.define(span, type_, into, ir.Binary, node.operator, left, right, written)
        case tree.Unary(operator=operator):
            operand = value(b, node.operand)
            if operator == "-" and _wraps(b, node):
                negated = _unsigned(b, ir.Constant(0, operand.type), "-", operand, span)
                return b.convert(negated, operand.type, span, into)
            sign: Literal["-", "~"] = "-" if operator == "-" else "~"
            return b.define(span, operand.type, into, ir.Unary, sign, operand)
        case tree.Advance():
            pointer = value(b, node.pointer)
            if windows.points_to_row(node.pointer):  # `&m[i][j]` may stand for a part of `m`
                pointer = windows.widened(b, pointer, node.pointer.span)
            count = value(b, node.index)
            return b.offset(pointer, count, node.scale, span, into, kept=node not in b.accessed)
        case tree.Distance():
            left, right = value(b, node.left), value(b, node.right)
            return b.define(span, ir.LONG, into, ir.Distance, left, right)
        case tree.Call():
            return calls.finish(b, calls.prepare(b, node), into)
        case tree.Assign():
            return _assign(b, node, wanted=True)
        case tree.Update():
            return _update(b, node, wanted=True)
        case tree.Conditional():
            is_void = isinstance(node.type, types.Void)
            result = None if is_void else b.temporary(shapes.scalar(node.type), span, into)
            _alternatives(b, node.condition, node.then, node.otherwise, result)
            return result or NOTHING
        case tree.Comma() | tree.Let():
            return value(b, _last_step(b, node), into)
        case tree.Slot():
            return b.slots[node]
        case tree.Statements():
            return b.statement_expression(node)
        case tree.Pair():
            parts = value(b, node.real), value(b, node.imag)
            room = b.scratch(node.type, span)
            for index, part in enumerate(parts):
                b.code(span).store(b.moved(room, index * part.type.size, span), part)
            return room
    assert isinstance(node, tree.Unreachable)
    if node.refusal:
        b.refuse(node.refusal)
    b.end(ir.Unreachable(b.at(span)))
    return NOTHING


def assign(b: Builder, variable: ir.Variable, node: Expression, span: Span) -> None:
    operand = value(b, node, variable)
    if operand is not variable:
        b.emit(ir.Move(b.at(span), variable, operand))


def effects(b: Builder, node: Expression) -> None:
    """Evaluates `node` and drops its value. Whatever can fault still happens."""
    match node:
        case tree.Assign():
            _assign(b, node, wanted=False)
        case tree.Update():
            _update(b, node, wanted=False)
        case tree.Call():
            calls.finish(b, calls.prepare(b, node, wanted=False))
        case tree.Convert():
            effects(b, node.operand)
        case tree.Comma() | tree.Let():
            effects(b, _last_step(b, node))
        case tree.Conditional():
            _alternatives(b, node.condition, node.then, node.otherwise, None)
        case Binary(operator="&&"):
            _alternatives(b, node.left, node.right, None, None)
        case Binary(operator="||"):
            _alternatives(b, node.left, None, node.right, None)
        case _:
            value(b, node)


def branch(b: Builder, node: Expression, then: ir.Block, otherwise: ir.Block) -> None:
    span = node.span
    match node:
        case Binary(operator="&&" | "||"):
            second = ir.Block()
            is_and = node.operator == "&&"
            branch(b, node.left, second if is_and else then, otherwise if is_and else second)
            b.block = second
            b.begin(node.right.span)
            branch(b, node.right, then, otherwise)
        case Binary(operator="==" | "!=", right=Number(value=0)) if _is_test(node):
            if node.operator == "==":
                then, otherwise = otherwise, then
            branch(b, node.left, then, otherwise)
        case tree.Convert() if _keeps_truth(node):
            branch(b, node.operand, then, otherwise)
        case tree.Comma() | tree.Let():
            branch(b, _last_step(b, node), then, otherwise)
        case Number():
            b.jump(then if node.value else otherwise, span)
        case _:
            operand = value(b, node)
            if isinstance(operand, ir.Variable) and operand.type.kind == "int":
                b.branch(operand, then, otherwise, span)
            elif isinstance(operand, ir.Variable) or operand.type.kind == "float":
                b.branch(b.code(span).compute(operand, "!=", 0), then, otherwise, span)
            else:
                is_true = isinstance(operand, ir.Address) or operand.value
                b.jump(then if is_true else otherwise, span)


def _is_test(node: Binary) -> bool:
    """Whether this comparison with zero is a `!`, or compares a truth value."""
    left = node.left
    while isinstance(left, tree.Convert) and _keeps_truth(left):
        left = left.operand
    return node.span.at.value == "!" or (isinstance(left, Binary) and left.operator in ("&&", "||"))


def _keeps_truth(node: tree.Convert) -> bool:
    source, target = node.operand.type, node.type
    if isinstance(source, types.Integer) and isinstance(target, types.Integer):
        return types.is_bool(target) or target.size >= source.size
    return types.is_bool(target)


def _last_step(b: Builder, node: tree.Comma | tree.Let) -> Expression:
    if isinstance(node, tree.Let):
        bound = value(b, node.bound)
        if node.slot.copied and isinstance(bound, ir.Variable):
            bound = b.define(node.span, bound.type, None, ir.Move, bound)
        b.slots[node.slot] = bound
    else:
        for item in node.effects:
            effects(b, item)
    return node.value


def _convert(b: Builder, node: tree.Convert, into: ir.Variable | None) -> ir.Operand:
    source, target, span = node.operand, node.type, node.span
    if isinstance(target, types.Void):
        effects(b, source)
        return NOTHING
    wanted = shapes.scalar(target)
    if types.is_bool(target) and not types.is_bool(source.type):
        operand = value(b, source)
        if not (isinstance(source, Binary) and source.operator in tree.COMPARISONS):
            operand = b.code(span).compute(operand, "!=", 0)
        return b.convert(operand, wanted, span, into)
    if isinstance(source, tree.Call) and isinstance(target, types.Pointer):
        prepared = calls.prepare(b, source, pointee=target.target)
        return b.convert(calls.finish(b, prepared, into), wanted, span)
    if shapes.scalar(source.type) == wanted:
        return value(b, source, into)
    implicit = node.implicit and wanted.kind == "int" and types.is_arithmetic(source.type)
    return b.convert(value(b, source), wanted, span, into, implicit=implicit)


def _bare(node: Expression) -> Expression:
    """`node` without the conversions that change no bit."""
    while isinstance(node, tree.Convert):
        kinds = node.type, node.operand.type
        is_integral = all(isinstance(type_, (types.Integer, types.Pointer)) for type_ in kinds)
        if not is_integral or len(set(map(types.size_of, kinds))) > 1:
            break
        node = node.operand
    return node


def _operands(b: Builder, node: Binary) -> tuple[ir.Operand, ir.Operand]:
    # gcc lifts what precedes a comma out of either operand.
    left, right = node.left, node.right
    while isinstance(left, tree.Comma):
        left = _last_step(b, left)
    while isinstance(right, tree.Comma):
        right = _last_step(b, right)
    if _is_read_last(b, node.operator, left, right):
        early = value(b, right)
        return value(b, left), early
    return value(b, left), value(b, right)


def _is_read_last(b: Builder, operator: str, left: Expression, right: Expression) -> bool:
    """Where it may swap the operands, gcc puts a plain variable last."""
    if operator not in _SWAPPABLE:
        return False
    left, right = _bare(left), _bare(right)
    match left, right:
        # It compares and masks two narrow operands of one type without widening them.
        case tree.Convert(operand=first), tree.Convert(operand=second) if operator not in "+*":
            if shapes.scalar(first.type) == shapes.scalar(second.type):
                left = first
    in_memory = isinstance(left, tree.Name) and not places.variable_of(b, left)
    return in_memory and tree.has_effects(right)


def _wraps(b: Builder, node: Expression) -> bool:
    return b.body.wraps and isinstance(node.type, types.Integer) and node.type.signed


def _unsigned(
    b: Builder, left: ir.Operand, operator: str, right: ir.Operand, span: Span
) -> ir.Operand:
    """Signed arithmetic done as unsigned, which cannot overflow."""
    code, unsigned = b.code(span), ir.Scalar("int", left.type.size)
    left = code.convert(left, unsigned)
    right = right if operator == "<<" else code.convert(right, unsigned)
    return code.compute(left, operator, right)


def _alternatives(
    b: Builder,
    condition: Expression,
    then: Expression | None,
    otherwise: Expression | None,
    result: ir.Variable | None,
) -> None:
    first, second, end = ir.Block(), ir.Block(), ir.Block()
    branch(b, condition, first, second)
    for block, side in (first, then), (second, otherwise):
        b.block = block
        if side:
            b.begin(side.span)
            if result:
                assign(b, result, side, side.span)
            else:
                effects(b, side)
        b.jump(end, condition.span)
    b.block = end


def _blamed(node: tree.Assign | tree.Update) -> Span:
    """gcc blames a store on the operator's line. On that line, the target is the better mark."""
    target = node.target.span
    return target if target.at.line is node.span.at.line else target._replace(at=node.span.at)


def _assign(b: Builder, node: tree.Assign, *, wanted: bool) -> ir.Operand:
    if variable := places.variable_of(b, node.target):
        assign(b, variable, node.value, node.span)
        if _is_length(b, node):
            code = b.code(node.span)
            failing = code.apply(code.convert(variable, ir.LONG), "<=", 0)
            message = f"the array's length, `{node.span.text}`, is not above zero"
            code.check(failing, "invalid-array-length", message)
        return variable
    # When the right side is just a call or a load, that last step waits for the left side.
    source, widens = node.value, False
    while isinstance(source, tree.Convert) and _keeps_machine_type(source):
        widens, source = widens or windows.widens(source), source.operand
    if isinstance(source, tree.Call):
        pointee = node.type.target if isinstance(node.type, types.Pointer) else None
        prepared = calls.prepare(b, source, pointee=pointee)
        place = places.locate(b, node.target)
        operand = calls.finish(b, prepared)
    elif isinstance(source, _IN_MEMORY) and not places.variable_of(b, source):
        origin = places.locate(b, source)
        place = places.locate(b, node.target)
        operand = places.load(b, origin, source.type, source.span)
    else:
        operand = value(b, source)
        place = places.locate(b, node.target)
    if widens:
        operand = windows.widened(b, operand, node.span)
    places.store(b, place, node.type, operand, _blamed(node))
    return places.stored(b, place, operand, node.span) if wanted else operand


def _is_length(b: Builder, node: tree.Assign) -> bool:
    """Whether it gives a variable-length array its length. One in a parameter makes no array."""
    match node.target:
        case tree.Name(symbol=tree.Local(hidden=True, type=types.Integer())):
            return b.is_users(node.span) and node.span.at.start > b.body.span.first.start
    return False


def _keeps_machine_type(node: tree.Convert) -> bool:
    same = shapes.scalar(node.type) == shapes.scalar(node.operand.type)
    return same and not types.is_bool(node.type)


def _update(b: Builder, node: tree.Update, *, wanted: bool) -> ir.Operand:
    old: ir.Operand
    if variable := places.variable_of(b, node.target):
        b.slots[node.old] = old = variable
        if node.postfix and wanted:
            old = b.define(node.span, variable.type, None, ir.Move, variable)
        assign(b, variable, node.value, node.span)
        return old
    place = places.access(b, places.locate(b, node.target), node.target.span, write=False)
    b.slots[node.old] = old = places.load(b, place, node.type, node.target.span)
    new = value(b, node.value)
    places.store(b, place, node.type, new, _blamed(node))
    return old if node.postfix or not wanted else places.stored(b, place, new, node.span)
