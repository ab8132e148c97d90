"""Lowers a function's statements, and begins and ends the lives of its locals."""

from __future__ import annotations

from functools import partial, reduce
from itertools import groupby

from merger.frontend.c import ir
from merger.frontend.c.lower import calls, expressions, places, shapes
from merger.frontend.c.lower.builder import NOTHING, Builder
from merger.frontend.c.lower.code import Code
from merger.frontend.c.lower.passes import stack
from merger.frontend.c.lower.symbols import Symbols
from merger.frontend.c.semantics import operators, tree, types
from merger.frontend.c.syntax.tokens import Span, UnsupportedError, span_of

# A longer initialiser of constants is copied from a global, rather than stored piece by piece.
_MOST_STORES = 32
_SILENT = tree.Mark, tree.Enter, tree.Leave


def lower_body(symbols: Symbols, function: ir.Function, body: tree.Body) -> None:
    b, incoming = _Builder(symbols, function, body), list(function.parameters)
    if isinstance(body.result, types.Record):
        b.returned = incoming.pop(0)
    elif function.result:
        b.returned = ir.Variable(f"{body.name}()", function.result, temporary=True)
    if body.extra:
        b.variables[body.extra] = incoming.pop()
    for local, type_, variable in zip(body.parameters, body.passed, incoming, strict=True):
        _receive(b, local, type_, variable)
    _enter(b, body.frame)
    closing = span_of(body.span.last)
    _statements(b, [*body.statements, tree.Return(closing, None)])
    b.block = b.exit
    b.end(ir.Return(b.at(closing), b.returned if function.result else None))
    b.finish()
    if not function.synthetic:
        function.frame_size = stack.frame_size(body, b.declared)


def _receive(b: Builder, local: tree.Local, passed: types.Type, variable: ir.Variable) -> None:
    own = shapes.scalar(local.type)
    if isinstance(passed, types.Record) or (not local.in_memory and variable.type == own):
        b.variables[local] = variable
    elif local.in_memory:
        _allocate(b, local)
        value = b.convert(variable, own, local.span) if types.is_scalar(local.type) else variable
        with b.initialising():
            b.emit(ir.Store(b.at(local.span), b.variable(local), value))
    else:
        b.emit(ir.Move(b.at(local.span), b.variable(local), variable))


def _statement_expression(b: Builder, node: tree.Statements) -> ir.Operand:
    around = b.statement
    _statements(b, node.statements)
    result: ir.Operand = NOTHING
    if node.value is not None:
        span = node.value.span
        b.statement = span.lines
        b.begin(span)
        result = expressions.value(b, node.value)
        if isinstance(node.type, types.Record):
            source, result = result, b.scratch(node.type, span)
            b.copy(result, source, types.size_of(node.type), span)
        elif isinstance(result, ir.Variable) and not result.temporary:
            result = b.define(span, result.type, None, ir.Move, result)
    _statements(b, [node.leave])
    b.statement = around
    return result


def _statements(b: Builder, nodes: list[tree.Statement]) -> None:
    for node in nodes:
        frame = b.frame
        try:
            _lower(b, node)
        except UnsupportedError as error:
            b.refuse(error)
            b.frame = node.frame.parent or frame if isinstance(node, tree.Leave) else frame


def _lower(b: Builder, node: tree.Statement) -> None:
    span = node.span
    b.statement = span.lines
    if not isinstance(node, _SILENT) and getattr(node, "written", True):
        b.begin(span)
    match node:
        case tree.Evaluate():
            with b.full_expression(span):
                expressions.effects(b, node.expression)
        case tree.Initialize():
            with b.full_expression(span):
                _initialize(b, node)
        case tree.Test():
            expressions.branch(b, node.condition, b.labels[node.then], b.labels[node.otherwise])
        case tree.Mark():
            if node.starts_loop:
                b.kept.add(b.block)
            b.jump(b.labels[node.label], span)
            b.block = b.labels[node.label]
        case tree.Goto():
            _goto(b, node.label, span)
        case tree.Enter():
            b.frame = node.frame
            _enter(b, node.frame)
        case tree.Leave():
            assert node.frame.parent
            _cross(b, node.frame.parent, span)
            b.frame = node.frame.parent
        case tree.Switch():
            _switch(b, node)
        case tree.Return():
            _return(b, node)
        case tree.ComputedGoto():
            _computed_goto(b, node)


def _allocate(b: Builder, local: tree.Local) -> None:
    if not b.function.synthetic:
        _check_factors(b, local, local.type)
    size = b.value(operators.size_in_bytes(local.type, local.span))
    alignment = local.alignment or types.alignment_of(local.type)
    at, shape, const = b.at(local.span), shapes.shape(local.type), _is_const(b, local)
    b.emit(ir.Allocate(at, b.variable(local), local.name, shape, size, alignment, const))


def _check_factors(b: Builder, local: tree.Local, type_: types.Type) -> None:
    if isinstance(type_, types.Array) and types.is_variable(type_):
        _check_factors(b, local, type_.element)
        each = b.value(operators.size_in_bytes(type_.element, local.span))
        count = b.variable(type_.length) if type_.length else ir.Constant(type_.count or 0, ir.SIZE)
        stack.check_factors(b.code(local.span), count, each, local.name)


def _is_const(b: Builder, local: tree.Local) -> bool:
    return local.type.const and not b.function.synthetic


def _enter(b: Builder, frame: tree.Frame, *, jumping: bool = False) -> None:
    for local in frame.locals:
        if local.in_memory:
            _allocate(b, local)
        elif jumping or local.skippable:
            b.emit(ir.Declare(b.at(local.span), b.variable(local)))


def _cross(b: Builder, target: tree.Frame, span: Span) -> None:
    """Leaves and enters the frames between the current one and `target`."""
    frame, entered = b.frame, []
    while frame is not target:
        if frame.depth >= target.depth:
            if frame.cleanup:
                expressions.effects(b, frame.cleanup)
            for local in reversed(frame.locals):
                if local.in_memory:
                    b.emit(ir.Release(b.at(span), b.variable(local)))
            frame = frame.parent or frame
        else:
            entered.append(target)
            target = target.parent or target
    for frame in reversed(entered):
        if any(types.is_variable(local.type) for local in frame.locals):
            raise span.error("this jump enters the scope of a variable-length array")
        _enter(b, frame, jumping=True)


def _computed_goto(b: Builder, node: tree.ComputedGoto) -> None:
    """The jumps of an interpreter share one chain of tests, which makes them a single loop."""
    span, inner = node.span, b.frame
    holding = {x for label in b.body.addressed if label.frame for x in label.frame.outwards()}
    frame = next((frame for frame in inner.outwards() if frame in holding), inner)
    is_new, fresh = frame not in b.dispatchers, b.temporary(ir.POINTER, node.target.span)
    target, tests = b.dispatchers.get(frame) or (fresh, ir.Block())
    expressions.assign(b, target, node.target, span)
    _cross(b, frame, span)
    b.dispatchers[frame] = target, tests
    b.jump(tests, span)
    if not is_new:
        return
    b.block, b.frame = tests, frame
    for label, number in b.body.addressed.items():
        with b.if_equal(target, ir.Constant(number, ir.POINTER), node.target.span, span):
            _goto(b, label, span)
    b.end(ir.Unreachable(b.at(span)))
    b.frame = inner


def _goto(b: Builder, label: tree.Label, span: Span) -> None:
    assert label.frame
    _cross(b, label.frame, span)
    b.jump(b.labels[label], span)


def _switch(b: Builder, node: tree.Switch) -> None:
    subject = expressions.value(b, node.value)
    if isinstance(subject, ir.Constant):
        chosen = [case.label for case in node.cases if case.low <= subject.value <= case.high]
        _goto(b, chosen[0] if chosen else node.default, node.span)
        return
    for label, group in groupby(node.cases, key=lambda case: case.label):
        cases = list(group)
        hit, miss = ir.Block(), ir.Block()
        b.branch(_matches(b, subject, cases, node.span), hit, miss, cases[0].span)
        b.block = hit
        _goto(b, label, cases[0].span)
        b.block = miss
        if cases[-1] is not node.cases[-1]:
            b.begin(node.span)
    _goto(b, node.default, node.span)


def _matches(b: Builder, subject: ir.Operand, cases: list[tree.Case], span: Span) -> ir.Variable:
    def compare(operator: str, limit: int) -> ir.Variable:
        code = Code(b.block.instructions, b.at(span), f"{span.text} {operator} {limit}")
        return code.compute(subject, operator, ir.Constant(limit, subject.type))

    def combine(operator: str, left: ir.Variable, right: ir.Variable) -> ir.Variable:
        code = Code(b.block.instructions, b.at(span), f"{left.name} {2 * operator} {right.name}")
        return code.compute(left, operator, right)

    ranges: list[tuple[int, int]] = []
    for low, high in sorted((case.low, case.high) for case in cases):
        adjoins = ranges and ranges[-1][1] + 1 == low
        ranges.append((ranges.pop()[0] if adjoins else low, high))
    tests = (
        compare("==", low) if low == high else combine("&", compare(">=", low), compare("<=", high))
        for low, high in ranges
    )
    return reduce(partial(combine, "|"), tests)


def _return(b: Builder, node: tree.Return) -> None:
    if b.returned is None:
        if node.value is not None:
            expressions.effects(b, node.value)
    elif node.value is not None and isinstance(node.value.type, types.Record):
        source = expressions.value(b, node.value)
        b.copy(b.returned, source, types.size_of(node.value.type), node.value.span)
    elif node.value is not None:
        expressions.assign(b, b.returned, node.value, node.span)
    for cleanup in filter(None, (frame.cleanup for frame in b.frame.outwards())):
        expressions.effects(b, cleanup)
    if b.returned and b.function.result and node.value is None:
        is_defined = b.function.name == "main" or b.function.synthetic
        zero = ir.Constant(0, b.returned.type)
        b.emit((ir.Move if is_defined else ir.NoValue)(b.at(node.span), b.returned, zero))
    b.jump(b.exit, node.span)


def _initialize(b: Builder, node: tree.Initialize) -> None:
    span, local, entries = node
    variable = b.variable(local)
    if local.used or entries is not None:  # gcc gives no room to the others
        b.declared[b.frame] += types.size_of(local.type)
    if entries is None:
        if not local.in_memory:
            b.emit(ir.Declare(b.at(span), variable))
        return
    if not local.in_memory:
        expressions.assign(b, variable, entries[0].value, span)
        return
    size = types.size_of(local.type)
    if len(entries) > _MOST_STORES and all(isinstance(e.value, tree.Number) for e in entries):
        with b.initialising():
            b.copy(variable, b.symbols.template(local, entries), size, span)
        return
    cleared = size > sum(types.size_of(entry.value.type) for entry in entries if not entry.bits)
    if cleared:
        with b.initialising():
            b.emit(ir.Clear(b.at(span), variable, size))
    for offset, value, bits in entries:
        is_built_there = isinstance(value.type, types.Record) and not _is_const(b, local)
        if isinstance(value, tree.Call) and is_built_there:
            calls.finish(b, calls.prepare(b, value)._replace(home=b.moved(variable, offset, span)))
            continue
        operand = expressions.value(b, value)
        if not (cleared and isinstance(operand, ir.Constant) and operand.value == 0):
            with b.initialising():
                places.store(b, places.Place(variable, offset, bits), value.type, operand, span)


class _Builder(Builder):
    value = expressions.value
    initialize = _initialize
    statement_expression = _statement_expression
