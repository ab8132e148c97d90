"""Lowers statements."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from merger.frontend.python.cfg import is_plain, is_plain_range
from merger.frontend.python.emitter import Emitter, Step, Unsupported, Value, constant, load, store
from merger.frontend.python.expressions import (
    OPERATORS,
    assignment,
    condition,
    expression,
    iterator_of,
    next_item,
)
from merger.frontend.python.patterns import matches
from merger.frontend.python.scopes import names_bound


def block(e: Emitter, body: Sequence[ast.stmt]) -> list[ast.stmt]:
    return [ast.copy_location(new, node) for node in body for new in _statement(e, node)]


def rendered(steps: Sequence[Step]) -> list[ast.stmt]:
    return [ast.Assign([target], code) if target else ast.Expr(code) for target, code in steps]


def _do(value: Value) -> ast.stmt:
    return ast.Expr(value.code)


def _statement(e: Emitter, node: ast.stmt) -> list[ast.stmt]:
    match node:
        case ast.Expr():
            return [_do(e.frozen(expression(e, node.value), node))]
        case ast.Assign():
            return _assign(e, node, node.targets, node.value)
        case ast.AnnAssign(value=value):
            return _assign(e, node, [node.target], value) if value else [node]
        case ast.AugAssign():
            return _augment(e, node)
        case ast.Return():
            returned = expression(e, node.value or ast.Constant(None))
            left = e.emit("leave", node, returned)
            return [_do(left), node] if e.scope.is_async_generator else [ast.Return(left.code)]
        case ast.If():
            return [ast.If(condition(e, node.test), block(e, node.body), block(e, node.orelse))]
        case ast.While():
            return _while(e, node)
        case ast.For() | ast.AsyncFor():
            return _for(e, node)
        case ast.Break() | ast.Continue() | ast.Raise(exc=None):
            return [_do(e.emit("jump", node, traced=False)), node] if e.guarded else [node]
        case ast.Raise(exc=ast.expr() as error, cause=cause):
            parts = [expression(e, part) for part in (error, cause) if part]
            return [ast.Raise(e.emit("raising", node, *parts).code, None)]
        case ast.Assert(msg=message):
            test = condition(e, node.test)
            return [ast.Assert(test, message and e.emit("fail", node, expression(e, message)).code)]
        case ast.Try() | ast.TryStar():
            return _try(e, node)
        case ast.With() | ast.AsyncWith():
            return _with(e, node, node.items)
        case ast.Match():
            return _match(e, node)
        case ast.Delete():
            return [new for target in node.targets for new in _delete(e, target)]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            lowered: list[ast.stmt] = e.lower_nested(node)
            return lowered
        case ast.Import() | ast.ImportFrom():
            return _import(e, node)
        case ast.Pass() | ast.Global() | ast.Nonlocal():
            return [node]
    if type(node).__name__ == "TypeAlias":
        return [node, *rebound(e, vars(node)["name"], node)]
    raise Unsupported


def _import(e: Emitter, node: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
    """`from` reads a module's variable, which followed code may have assigned."""
    lowered = [_do(e.emit("importing", node, traced=False)), node, _do(e.emit("imported", node))]
    for alias in node.names:
        (name,) = names_bound(alias)
        value = Value(load(name))
        if isinstance(node, ast.ImportFrom):
            source = "." * node.level + (node.module or ""), alias.name
            value = e.emit("load_from", node, value, detail=source)
        lowered.append(ast.Expr(e.assigned(name, value, node)))
    return lowered


def rebound(e: Emitter, binder: ast.AST, at: ast.AST) -> list[ast.stmt]:
    """Reports the name that a statement which ran natively has bound."""
    return [ast.Expr(e.assigned(name, Value(load(name)), at)) for name in names_bound(binder)]


def _assign(e: Emitter, at: ast.AST, targets: list[ast.expr], source: ast.expr) -> list[ast.stmt]:
    steps: list[Step] = []
    match targets, source:
        case [ast.Name()], _:
            pairs = [(targets[0], expression(e, source))]
        case [ast.Tuple(elts=names)], ast.Tuple(elts=parts) if len(names) == len(parts) and not any(
            isinstance(part, ast.Starred) for part in (*names, *parts)
        ):
            values = [e.named(expression(e, part), at, steps) for part in parts]
            pairs = list(zip(names, values, strict=True))
        case _:
            value = e.named(expression(e, source), at, steps)
            pairs = [(target, value) for target in targets]
    for target, value in pairs:
        assignment(e, target, value, steps)
    return rendered(steps)


def _augment(e: Emitter, node: ast.AugAssign) -> list[ast.stmt]:
    steps: list[Step] = []

    def combined(old: Value) -> Value:
        name = "i" + OPERATORS[type(node.op)].rstrip("_")
        return e.emit("binary", node, old, expression(e, node.value), detail=name)

    match node.target:
        case ast.Name(id=name) if name in e.uniform:
            return [node]
        case ast.Name(id=name):
            assignment(e, node.target, combined(e.variable(name, node)), steps)
        case ast.Attribute(value=value, attr=attribute):
            owner, name = e.named(expression(e, value), node, steps), e.mangled(attribute)
            new = combined(e.emit("attribute", node, owner, detail=name))
            steps.append(Step(None, e.emit("set_attribute", node, owner, new, detail=name).code))
        case ast.Subscript(value=value, slice=index):
            place = [e.named(expression(e, part), node, steps) for part in (value, index)]
            new = combined(e.emit("item", node, *place))
            steps.append(Step(None, e.emit("set_item", node, *place, new).code))
    return rendered(steps)


def _delete(e: Emitter, target: ast.expr) -> list[ast.stmt]:
    match target:
        case ast.Attribute():
            owner = expression(e, target.value)
            return [_do(e.emit("delete_attribute", target, owner, detail=e.mangled(target.attr)))]
        case ast.Subscript():
            place = expression(e, target.value), expression(e, target.slice)
            return [_do(e.emit("delete_item", target, *place))]
        case ast.Tuple() | ast.List():
            return [new for part in target.elts for new in _delete(e, part)]
        case ast.Name(id=name):
            read = _do(e.frozen(e.variable(name, target), target))
            gone = ast.Expr(e.assigned(name, e.emit("unbound", target), target))
            return [read, gone, ast.Delete([target])]
    raise Unsupported


def _counted(e: Emitter, at: ast.AST, traced: int, loop: ast.While | ast.For) -> list[ast.stmt]:
    """Gives a loop its counter, unless nothing in it is traced."""
    if e.traced == traced:
        return [loop]
    again = e.emit("repeat", at, traced=False).code
    if isinstance(loop, ast.While):
        loop.test = ast.BoolOp(ast.And(), [again, loop.test])
    else:
        loop.body.insert(0, ast.Expr(again))
    return [_do(e.emit("restart", at, traced=False)), loop]


def _while(e: Emitter, node: ast.While) -> list[ast.stmt]:
    with e.counter():
        traced = e.traced
        loop = ast.While(condition(e, node.test), block(e, node.body), [])
        lowered = _counted(e, node, traced, loop)
    loop.orelse = block(e, node.orelse)
    return lowered


def _for(e: Emitter, node: ast.For | ast.AsyncFor) -> list[ast.stmt]:
    loop: ast.For | ast.AsyncFor
    if is_plain(node.target, e.uniform) and is_plain_range(node.iter, e.uniform):
        with e.counter():
            traced, source = e.traced, e.emit("cover_loop", node, Value(node.iter), traced=False)
            loop = ast.For(node.target, source.code, block(e, node.body), [])
            lowered = _counted(e, node, traced, loop)
    else:
        iterator = iterator_of(e, node, expression(e, node.iter), node.iter)
        with e.counter():
            steps: list[Step] = []
            assignment(e, node.target, next_item(e, node, iterator, node, steps), steps)
            body = rendered(steps[1:]) + block(e, node.body)
        loop = type(node)(steps[0].target or store("_"), steps[0].code, body, [])
        lowered = [loop]
    loop.orelse = block(e, node.orelse)
    return lowered


def _try(e: Emitter, node: ast.Try | ast.TryStar) -> list[ast.stmt]:
    """What is unwinding, an exception or a jump, is part of every key in a handler."""
    e.guarded += 1
    body = block(e, node.body)
    e.guarded -= not node.finalbody
    handlers = []
    for handler in node.handlers:
        with e.counter():
            start, caught = e.emit("unwinding", handler).code, None
            if handler.type:
                kinds = e.emit("catching", handler, expression(e, handler.type))
                caught = ast.BoolOp(ast.Or(), [start, kinds.code])
            inside = [ast.Expr(start), *rebound(e, handler, handler), *block(e, handler.body)]
        if isinstance(node, ast.TryStar):  # what is left of the group is in no cell and no key
            inside = [ast.Try(inside, [], [], [_do(e.emit("unsure", handler))])]
        if handler.name:
            gone = e.assigned(handler.name, e.emit("unbound", handler), handler)
            inside = [ast.Try(inside, [], [], [ast.Expr(gone)])]
        handlers.append(ast.copy_location(ast.ExceptHandler(caught, handler.name, inside), handler))
    otherwise, final = block(e, node.orelse), []
    if node.finalbody:
        e.guarded -= 1
        with e.counter():
            final = [_do(e.emit("unwinding", node.finalbody[0])), *block(e, node.finalbody)]
    return [type(node)(body, handlers, otherwise, final)]


def _with(e: Emitter, node: ast.With | ast.AsyncWith, items: list[ast.withitem]) -> list[ast.stmt]:
    if not items:
        return block(e, node.body)
    manager = e.frozen(expression(e, items[0].context_expr), node)
    steps: list[Step] = []
    with e.counter():
        waits_at = e.awaiting(node) if isinstance(node, ast.AsyncWith) else None
        entered = e.named(e.emit("context", node, manager, detail=waits_at), node, steps)
    e.guarded += 1
    if items[0].optional_vars:
        assignment(e, items[0].optional_vars, entered, steps)
    body = rendered(steps[1:]) + _with(e, node, items[1:])
    e.guarded -= 1
    return [type(node)([ast.withitem(steps[0].code, steps[0].target)], body)]


def _match(e: Emitter, node: ast.Match) -> list[ast.stmt]:
    steps: list[Step] = []
    subject = e.named(expression(e, node.subject), node, steps)
    lowered = last = rendered(steps)
    for case in node.cases:
        guard = [case.guard] if case.guard else []
        tests = [matches(e, case.pattern, subject), *(condition(e, test) for test in guard)]
        test = ast.BoolOp(ast.And(), [*tests, constant(True).code])
        choice = ast.copy_location(ast.If(test, block(e, case.body), []), case.pattern)
        last.append(choice)
        last = choice.orelse
    return lowered
