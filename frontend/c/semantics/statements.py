"""Checks statements, and flattens them to tests, labels and jumps."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from merger.frontend.c.semantics import declarations, expressions, operators, tree, types
from merger.frontend.c.semantics.scope import Flow, OpenSwitch, Scope
from merger.frontend.c.semantics.tree import Goto, Label, Mark
from merger.frontend.c.syntax.nodes import Barrier, ComputedGoto, LocalLabels, Refused, ast
from merger.frontend.c.syntax.tokens import Span, UnsupportedError, span_of
from merger.frontend.source import InputError

_DECLARATIONS = (ast.Decl, ast.Typedef, ast.StaticAssert)
_NO_VALUE = (
    *_DECLARATIONS,
    *(ast.Compound, ast.If, ast.While, ast.DoWhile, ast.For, ast.Switch, ast.Case, ast.Default),
    *(ast.Label, ast.Goto, ast.Break, ast.Continue, ast.Return, ast.EmptyStatement),
    *(Barrier, ComputedGoto),
)
_FIRST_LABEL_ADDRESS = 1 << 16


def function_body(scope: Scope, node: ast.Compound) -> None:
    flow = scope.in_function(node.coord)
    try:
        for item in node.block_items or ():
            _statement(scope, flow, item)
    except InputError as error:
        raise flow.undeclared or error from None
    _require_defined(flow.labels)
    if flow.computed_goto:
        for label in flow.body.addressed:
            _note_skippable(label.frame, flow.computed_goto)


def label_address(scope: Scope, name: str, span: Span) -> tree.Expression:
    """A number, different for each label of the translation unit."""
    flow = scope.in_function(span)
    label = _label(scope, flow, name)
    label.first_use = label.first_use or span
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
        statements.append(tree.Refusal(span, error))


def statement_expression(outer: Scope, node: ast.Compound) -> tree.Expression:
    flow = outer.in_function(node.coord)
    around, flow.statements = flow.statements, []
    scope, frame = _enter(outer, flow, node.coord)
    *items, last = node.block_items or [ast.EmptyStatement(node.coord)]
    for item in items:
        _statement(scope, flow, item)
    while isinstance(last, ast.Label):
        _define_label(scope, flow, last)
        last = last.stmt
    value = None
    if isinstance(last, _NO_VALUE):
        _statement(scope, flow, last)
    else:
        value = operators.rvalue(expressions.check(scope, last))
    leave = _leave(scope, flow, frame, node.coord)
    inner, flow.statements = flow.statements, around
    type_ = types.unqualified(value.type) if value else types.VOID
    return tree.Statements(type_, node.coord, inner, value, leave)


def _enter(outer: Scope, flow: Flow, span: Span) -> tuple[Scope, tree.Frame]:
    flow.frame = tree.Frame(flow.frame)
    flow.statements.append(tree.Enter(span_of(span.first), flow.frame))
    return outer.nested(), flow.frame


def _leave(scope: Scope, flow: Flow, frame: tree.Frame, span: Span) -> tree.Leave:
    _require_defined(scope.labels)
    assert frame.parent
    flow.frame = frame.parent
    return tree.Leave(span_of(span.last), frame)


def _statement(scope: Scope, flow: Flow, node: ast.Node) -> None:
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
        case ast.Compound():
            inner, frame = _enter(scope, flow, span)
            for item in node.block_items or ():
                _statement(inner, flow, item)
            emit(_leave(inner, flow, frame, span))
        case ast.If():
            _if(scope, flow, node)
        case ast.While() | ast.DoWhile():
            _loop(scope, flow, node, None)
        case ast.For():
            inner, frame = _enter(scope, flow, span)
            for item in node.init.decls if isinstance(node.init, ast.DeclList) else [node.init]:
                if item is not None:
                    _statement(inner, flow, item)
            _loop(inner, flow, node, node.next)
            emit(_leave(inner, flow, frame, span))
        case ast.Switch():
            _switch(scope, flow, node)
        case ast.Case() | ast.Default():
            _case(scope, flow, node)
            for item in node.stmts:
                _statement(scope, flow, item)
        case ast.Break() | ast.Continue():
            targets = flow.breaks if isinstance(node, ast.Break) else flow.continues
            if not targets:
                raise span.error(f"'{span.text}' is outside a loop")
            emit(Goto(span, targets[-1], written=True))
        case ast.Goto():
            label = _label(scope, flow, node.name)
            label.first_use = label.first_use or span
            emit(Goto(span, label, written=True))
        case ComputedGoto():
            flow.computed_goto = flow.computed_goto or span
            target = operators.convert(expressions.check(scope, node.target), types.VOID_POINTER)
            emit(tree.ComputedGoto(span, target))
        case Barrier():
            for item in node.operands:
                _statement(scope, flow, item)
        case ast.Label():
            _define_label(scope, flow, node)
            _statement(scope, flow, node.stmt)
        case LocalLabels():
            scope.labels.update({name: Label(None) for name in node.names})
        case ast.Return():
            _return(scope, flow, node)
        case ast.EmptyStatement():
            pass
        case _:
            emit(tree.Evaluate(span, operators.rvalue(expressions.check(scope, node))))


def _test(scope: Scope, flow: Flow, node: ast.Node, then: Label, otherwise: Label) -> None:
    with _refusing(flow, node.coord):
        condition = operators.condition(expressions.check(scope, node))
        flow.statements.append(tree.Test(node.coord, condition, then, otherwise))


def _if(scope: Scope, flow: Flow, node: ast.If) -> None:
    span, emit = node.coord, flow.statements.append
    then, otherwise, end = Label(flow.frame), Label(flow.frame), Label(flow.frame)
    _test(scope, flow, node.cond, then, otherwise)
    emit(Mark(span, then))
    _statement(scope, flow, node.iftrue)
    emit(Goto(span, end))
    emit(Mark(span, otherwise))
    if node.iffalse is not None:
        _statement(scope, flow, node.iffalse)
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
    _statement(scope, flow, node.stmt)
    flow.breaks.pop()
    flow.continues.pop()
    emit(Mark(span, again))
    if step is not None:
        _statement(scope, flow, step)
    if tests_last:
        _test(scope, flow, node.cond, head, end)
    else:
        emit(Goto(span, head))
    emit(Mark(span, end))


def _switch(scope: Scope, flow: Flow, node: ast.Switch) -> None:
    span = node.cond.coord
    value: tree.Expression = operators.zero(types.LONG, span)
    with _refusing(flow, span):
        value = operators.promote(expressions.check(scope, node.cond))
    if not isinstance(value.type, types.Integer):
        raise span.error("a switch needs an integer")
    switch, end = OpenSwitch(value.type, [], Label(None)), Label(flow.frame)
    flow.statements.append(tree.Switch(span, value, switch.cases, switch.default))
    flow.switches.append(switch)
    flow.breaks.append(end)
    _statement(scope, flow, node.stmt)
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
        low, high = map(switch.type.wrap, expressions.integer_range(scope, node.expr))
        if low <= high:
            switch.cases.append(tree.Case(node.coord, low, high, label))
    label.frame = flow.frame
    flow.statements.append(Mark(node.coord, label))


def _label(scope: Scope, flow: Flow, name: str) -> Label:
    outer: Scope | None = scope
    while outer:
        if name in outer.labels:
            return outer.labels[name]
        outer = outer.parent
    return flow.labels.setdefault(name, Label(None))


def _define_label(scope: Scope, flow: Flow, node: ast.Label) -> None:
    label = _label(scope, flow, node.name)
    if label.frame:
        raise node.coord.error(f"the label '{node.name}' is defined twice")
    if label.first_use:
        _note_skippable(flow.frame, label.first_use)
    label.frame = flow.frame
    flow.statements.append(Mark(node.coord, label))


def _note_skippable(frame: tree.Frame | None, jump: Span) -> None:
    while frame:
        for local in frame.locals:
            local.skippable |= local.span.at.start > jump.at.start
        frame = frame.parent


def _require_defined(labels: dict[str, Label]) -> None:
    for name, label in labels.items():
        if label.first_use and label.frame is None:
            raise label.first_use.error(f"the label '{name}' is not defined")


def _return(scope: Scope, flow: Flow, node: ast.Return) -> None:
    value = None
    if node.expr is not None:
        value = expressions.check(scope, node.expr)
        value = operators.convert(value, flow.body.result, written=True)
    flow.statements.append(tree.Return(node.coord, value))
