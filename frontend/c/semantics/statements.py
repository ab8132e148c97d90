"""Checks the statements of functions, and flattens them to tests, labels and jumps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

from merger.frontend.c.semantics import constants, declarations, declarators, operators, tree, types
from merger.frontend.c.semantics.builtins import assembly
from merger.frontend.c.semantics.scope import Flow, Scope
from merger.frontend.c.semantics.tree import Goto, Label, Mark
from merger.frontend.c.syntax.nodes import (
    Assembly,
    ComputedGoto,
    LocalLabels,
    Refused,
    ast,
    innermost,
)
from merger.frontend.c.syntax.tokens import Span, UnsupportedError, span_of
from merger.frontend.limits import PastLimit
from merger.frontend.source import InputError

_NO_VALUE = (
    *(ast.Decl, ast.Typedef, ast.StaticAssert, Assembly, ComputedGoto),
    *(ast.Compound, ast.If, ast.While, ast.DoWhile, ast.For, ast.Switch, ast.Case, ast.Default),
    *(ast.Label, ast.Goto, ast.Break, ast.Continue, ast.Return, ast.EmptyStatement),
)
_FIRST_LABEL_ADDRESS = 1 << 16


def define_function(scope: Scope, node: ast.FuncDef) -> None:
    span = node.decl.coord = innermost(node.decl).coord
    type_ = declarators.declared_type(scope, node.decl, span)
    if not isinstance(type_, types.Function) or not isinstance(node.decl.type, ast.FuncDecl):
        raise span.error(f"'{node.decl.name}' has a body but is not a function")
    symbol = declarations.link(scope, node.decl, type_)
    is_gnu = "gnu_inline" in symbol.attributes
    if symbol.definition is not None and (symbol.exported or not is_gnu):
        raise span.error(f"'{node.decl.name}' is defined twice")
    if is_gnu:  # GNU's older inline rules give `extern` the opposite meaning to C99's
        is_hint = "inline" in node.decl.funcspec and "extern" in node.decl.storage
        symbol.exported = not is_hint or "emitted" in symbol.attributes
    symbol.span = span
    if span.at.line.system:
        symbol.definition = partial(_body, scope, node, type_)
        return
    try:
        symbol.definition = _body(scope, node, type_)
    except PastLimit:
        raise
    except InputError as error:
        symbol.definition = error
        scope.unit.doubtful |= not isinstance(error, UnsupportedError)


def _body(outer: Scope, node: ast.FuncDef, type_: types.Function) -> tree.Body:
    span = node.decl.coord
    wraps = outer.unit.target.signed_wraps
    body = tree.Body(node.decl.name, type_.result, node.body.coord, tree.Frame(None), wraps)
    flow = Flow(body, body.frame, body.statements)
    scope = Scope(outer.unit, outer, flow)
    declared = node.decl.type.args.params if node.decl.type.args else []
    if type_.parameters is None:
        declarators.parameters(scope, node.param_decls or [], span)
        for name in declared:
            local = scope.names.setdefault(name.name, tree.Local(name.name, types.INT, name.coord))
            assert isinstance(local, tree.Local)
            body.parameters.append(local)
        body.passed = [operators.argument_type(local.type) for local in body.parameters]
    else:
        body.parameters = declarators.parameters(scope, declared, span)
        body.passed = [operators.passed_as(local.type) for local in body.parameters]
    for local in body.parameters:
        operators.require_complete(local.type, local.span)
    if not isinstance(type_.result, types.Void):
        operators.require_complete(type_.result, span)
    if type_.variadic:
        if not outer.unit.target.x86_64:
            raise span.unsupported("on this architecture, defining a variadic function")
        body.extra = tree.Local("...", types.VOID_POINTER, span, hidden=True)
    body.statements += [tree.Evaluate(span, length) for length in scope.take_lengths()]
    try:
        _statements(scope, flow, node.body.block_items or ())
    except InputError as error:
        raise flow.undeclared or error from None
    _require_defined(flow.labels)
    if flow.computed_goto:
        for label in body.addressed:
            _note_skippable(label.frame, flow.computed_goto)
    return body


def label_address(scope: Scope, name: str, span: Span) -> tree.Expression:
    """A number, different for each label of the translation unit."""
    flow = scope.in_function(span)
    label = _label(scope, flow, name, span)
    number = flow.body.addressed.setdefault(label, _FIRST_LABEL_ADDRESS + span.at.start)
    return tree.Number(types.VOID_POINTER, span, number)


@contextmanager
def _refusing(flow: Flow, span: Span) -> Iterator[None]:
    """What is not supported ends the paths that reach it, and the function goes on after it."""
    frame, statements = flow.frame, flow.statements
    try:
        yield
    except UnsupportedError as error:
        if flow.statements is not statements:  # it was in a statement expression
            flow.frame, flow.statements = frame, statements
        statements.append(tree.Evaluate(span, tree.Unreachable(types.VOID, span, error)))


def statement_expression(outer: Scope, node: ast.Compound) -> tree.Expression:
    flow = outer.in_function(node.coord)
    around, flow.statements = flow.statements, []
    scope, frame = outer.nested(), flow.enter(span_of(node.coord.first))
    *items, last = node.block_items or [ast.EmptyStatement(node.coord)]
    _statements(scope, flow, items)
    while isinstance(last, ast.Label):
        _define_label(scope, flow, last)
        last = last.stmt
    value = None
    if isinstance(last, _NO_VALUE):
        _statements(scope, flow, [last])
    else:
        value = scope.value(last)
    leave = _leave(scope, flow, frame, node.coord)
    inner, flow.statements = flow.statements, around
    type_ = types.unqualified(value.type) if value else types.VOID
    return tree.Statements(type_, node.coord, inner, value, leave)


def _leave(scope: Scope, flow: Flow, frame: tree.Frame, span: Span) -> tree.Leave:
    _require_defined(scope.labels)
    assert frame.parent
    flow.frame = frame.parent
    return tree.Leave(span_of(span.last), frame)


def _statements(scope: Scope, flow: Flow, nodes: Iterable[ast.Node | None]) -> None:
    for node in nodes:
        if node is not None:
            with _refusing(flow, node.coord):
                _flatten(scope, flow, node)


def _flatten(scope: Scope, flow: Flow, node: ast.Node) -> None:
    span: Span = node.coord
    emit = flow.statements.append
    match node:
        case ast.Decl() | ast.Typedef() | ast.StaticAssert() | Refused():
            try:
                declarations.declare(scope, node)
            except UnsupportedError as error:
                flow.undeclared = flow.undeclared or error
                raise
        case ast.Compound() | ast.For():
            inner, frame = scope.nested(), flow.enter(span_of(span.first))
            if isinstance(node, ast.For):
                _statements(inner, flow, getattr(node.init, "decls", [node.init]))
                _loop(inner, flow, node, node.next)
            else:
                _statements(inner, flow, node.block_items or ())
            emit(_leave(inner, flow, frame, span))
        case ast.If():
            _if(scope, flow, node)
        case ast.While() | ast.DoWhile():
            _loop(scope, flow, node, None)
        case ast.Switch():
            _switch(scope, flow, node)
        case ast.Case() | ast.Default():
            _case(scope, flow, node)
            _statements(scope, flow, node.stmts)
        case ast.Break() | ast.Continue():
            targets = flow.breaks if isinstance(node, ast.Break) else flow.continues
            if not targets:
                raise span.error(f"'{span.text}' is outside a loop")
            emit(Goto(span, targets[-1], written=True))
        case ast.Goto():
            emit(Goto(span, _label(scope, flow, node.name, span), written=True))
        case ComputedGoto():
            flow.computed_goto = flow.computed_goto or span
            target = operators.convert(scope.check(node.target), types.VOID_POINTER)
            emit(tree.ComputedGoto(span, target))
        case Assembly():
            emit(tree.Evaluate(span, assembly.check(scope, node)))
        case ast.Label():
            _define_label(scope, flow, node)
            _statements(scope, flow, [node.stmt])
        case LocalLabels():
            scope.labels.update({name: Label(None) for name in node.names})
        case ast.Return():
            value = node.expr and scope.check(node.expr)
            value = value and operators.convert(value, flow.body.result, written=True)
            emit(tree.Return(span, value))
        case ast.EmptyStatement():
            pass
        case _:
            emit(tree.Evaluate(span, scope.value(node)))


def _test(scope: Scope, flow: Flow, node: ast.Node, then: Label, otherwise: Label) -> None:
    with _refusing(flow, node.coord):
        condition = operators.condition(scope.check(node))
        flow.statements.append(tree.Test(node.coord, condition, then, otherwise))


def _if(scope: Scope, flow: Flow, node: ast.If) -> None:
    span, emit = node.coord, flow.statements.append
    then, otherwise, end = Label(flow.frame), Label(flow.frame), Label(flow.frame)
    _test(scope, flow, node.cond, then, otherwise)
    emit(Mark(span, then))
    _statements(scope, flow, [node.iftrue])
    emit(Goto(span, end))
    emit(Mark(span, otherwise))
    _statements(scope, flow, [node.iffalse])
    emit(Mark(span, end))


def _loop(scope: Scope, flow: Flow, node: ast.Node, step: ast.Node | None) -> None:
    span, emit = (node.cond or node).coord, flow.statements.append
    head, body, again, end = (Label(flow.frame) for _ in range(4))
    tests_last = isinstance(node, ast.DoWhile)
    emit(Mark(span, head, starts_loop=True))
    if node.cond is not None and not tests_last:
        _test(scope, flow, node.cond, body, end)
    emit(Mark(span, body))
    flow.breaks.append(end)
    flow.continues.append(again)
    _statements(scope, flow, [node.stmt])
    flow.breaks.pop()
    flow.continues.pop()
    emit(Mark(span, again))
    _statements(scope, flow, [step])
    if tests_last:
        _test(scope, flow, node.cond, head, end)
    else:
        emit(Goto(span, head))
    emit(Mark(span, end))


def _switch(scope: Scope, flow: Flow, node: ast.Switch) -> None:
    span = node.cond.coord
    value: tree.Expression = constants.zero(types.LONG, span)
    with _refusing(flow, span):
        value = operators.promote(scope.check(node.cond))
    if not isinstance(value.type, types.Integer):
        raise span.error("a switch needs an integer")
    switch, end = tree.Switch(span, value, [], Label(None)), Label(flow.frame)
    flow.statements.append(switch)
    flow.switches.append(switch)
    flow.breaks.append(end)
    _statements(scope, flow, [node.stmt])
    flow.breaks.pop()
    flow.switches.pop()
    if switch.default.frame is None:
        switch.default.frame = flow.frame
        flow.statements.append(Mark(span, switch.default))
    flow.statements.append(Mark(span, end))
    for before, after in pairwise(sorted(switch.cases, key=lambda case: case.low)):
        if after.low <= before.high:
            raise after.span.error("duplicate case value")


def _case(scope: Scope, flow: Flow, node: ast.Node) -> None:
    if not flow.switches:
        raise node.coord.error("this label is outside a switch")
    switch = flow.switches[-1]
    if isinstance(node, ast.Default):
        label = switch.default
        if label.frame:
            raise node.coord.error("this switch already has a default label")
    else:
        # Cases that share a statement share a label, and so one decision.
        last = flow.statements[-1]
        if switch.cases and isinstance(last, Mark) and last.label is switch.cases[-1].label:
            flow.statements.pop()
            label = last.label
        else:
            label = Label(None)
        assert isinstance(switch.value.type, types.Integer)
        low, high = map(switch.value.type.wrap, scope.integer_range(node.expr))
        if low <= high:
            switch.cases.append(tree.Case(node.coord, low, high, label))
    label.frame = flow.frame
    flow.statements.append(Mark(node.coord, label))


def _label(scope: Scope, flow: Flow, name: str, use: Span | None = None) -> Label:
    while name not in scope.labels and scope.parent:
        scope = scope.parent
    label = scope.labels.get(name) or flow.labels.setdefault(name, Label(None))
    label.first_use = label.first_use or use
    return label


def _define_label(scope: Scope, flow: Flow, node: ast.Label) -> None:
    label = _label(scope, flow, node.name)
    if label.frame:
        raise node.coord.error(f"the label '{node.name}' is defined twice")
    if label.first_use:
        _note_skippable(flow.frame, label.first_use)
    label.frame = flow.frame
    flow.statements.append(Mark(node.coord, label))


def _note_skippable(frame: tree.Frame | None, jump: Span) -> None:
    assert frame
    for outer in frame.outwards():
        for local in outer.locals:
            local.skippable |= local.span.at.start > jump.at.start


def _require_defined(labels: dict[str, Label]) -> None:
    for name, label in labels.items():
        if label.first_use and label.frame is None:
            raise label.first_use.error(f"the label '{name}' is not defined")
