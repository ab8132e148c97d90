"""Lowers expressions, conditions and the targets of assignments."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from merger.frontend.python import set_order
from merger.frontend.python.cfg import is_plain
from merger.frontend.python.emitter import Emitter, Step, Unsupported, Value, constant, load, store
from merger.frontend.python.scopes import Comprehension, Loop, names_bound

ARITHMETIC: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.MatMult: "matmul"},
}
OPERATORS: dict[type[ast.AST], str] = {
    **ARITHMETIC,
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}
_SEE_THE_FRAME = ("locals", "globals", "eval", "exec", "vars", "dir")


def expression(e: Emitter, node: ast.expr) -> Value:
    if is_plain(node, e.uniform) or isinstance(node, ast.Constant):
        return Value(node)
    match node:
        case ast.Name():
            return e.variable(node.id, node)
        case ast.BinOp():
            operands = _each(e, [node.left, node.right])
            return e.emit("binary", node, *operands, detail=OPERATORS[type(node.op)])
        case ast.UnaryOp(op=ast.Not()):
            return e.emit("negation", node, expression(e, node.operand))
        case ast.UnaryOp():
            operand = expression(e, node.operand)
            return e.emit("unary", node, operand, detail=OPERATORS[type(node.op)])
        case ast.Compare():
            return _chain(e, node, expression(e, node.left), 0)
        case ast.BoolOp():
            lowered = [lambda part=part: expression(e, part) for part in node.values]
            return _short_circuit(e, node, lowered, isinstance(node.op, ast.And))
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return e.joined(
                node,
                lambda arm: ast.IfExp(condition(e, test), *map(arm, _each(e, [body, orelse]))),
            )
        case ast.NamedExpr(target=ast.Name(id=name)):
            value = e.frozen(expression(e, node.value), node)
            code = e.assigned(name, value, node)  # outside the frame, the hook itself assigns
            code = code if e.scope.is_expression else ast.NamedExpr(store(name), code)
            return Value(code, value.operand)
        case ast.Attribute():
            return e.emit("attribute", node, expression(e, node.value), detail=e.mangled(node.attr))
        case ast.Subscript():
            return e.emit("item", node, *_each(e, [node.value, node.slice]))
        case ast.Slice():
            ends = [part or ast.Constant(None) for part in (node.lower, node.upper, node.step)]
            return e.emit("build", node, *_each(e, ends), detail="slice")
        case ast.Call():
            return _call(e, node)
        case ast.List() | ast.Tuple() | ast.Set():
            return _display(e, node, node.elts, type(node).__name__.lower())
        case ast.Dict():
            return _dictionary(e, node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp():
            return _comprehension(e, node)
        case ast.JoinedStr():
            parts = _each(e, node.values)
            return parts[0] if len(parts) == 1 else e.emit("joined", node, *parts)
        case ast.FormattedValue():
            return _field(e, node, expression(e, node.value))
        case ast.Lambda() | ast.GeneratorExp():
            made: Value = e.lower_nested(node)
            return made
        case ast.Yield():
            given = e.emit("yielding", node, expression(e, node.value or ast.Constant(None)))
            return e.emit("resumed", node, Value(ast.Yield(given.code)))
        case ast.YieldFrom():
            inner = e.frozen(expression(e, node.value), node)
            with e.counter():
                passing = e.emit("delegation", node, inner)
            return Value(ast.YieldFrom(passing.code), passing.operand)
        case ast.Await(value=value):
            inner = _call(e, value, True) if isinstance(value, ast.Call) else expression(e, value)
            inner = e.frozen(inner, node)
            with e.counter():
                passing = e.emit("delegation", node, inner, detail=True)
            return Value(ast.Await(passing.code), passing.operand)
    raise Unsupported


def _field(e: Emitter, node: ast.FormattedValue, value: Value) -> Value:
    """A number inside the specification is settled, since a format must be known to be modelled."""
    spec = node.format_spec or ast.Constant("")
    if not isinstance(spec, ast.JoinedStr) or not spec.values:
        return e.emit("formatted", node, value, expression(e, spec), detail=node.conversion)
    parts = [
        _field(e, part, e.helper("settled", part, expression(e, part.value)))
        if isinstance(part, ast.FormattedValue)
        else expression(e, part)
        for part in spec.values
    ]
    joined = parts[0] if len(parts) == 1 else e.emit("joined", spec, *parts)
    return e.emit("formatted", node, value, joined, detail=node.conversion)


def _each(e: Emitter, nodes: Sequence[ast.expr]) -> list[Value]:
    return [expression(e, node) for node in nodes]


def tested(e: Emitter, value: Value, at: ast.AST) -> ast.expr:
    if value.operand is None:
        return e.emit("cover", at, value, traced=False).code
    return e.emit("test", at, value).code


def condition(e: Emitter, node: ast.expr) -> ast.expr:
    """Code for the truth of `node`. Only the leaves of `and`, `or` and `not` are decisions."""
    match node:
        case ast.Constant():
            return node
        case ast.BoolOp():
            return ast.BoolOp(node.op, [condition(e, part) for part in node.values])
        case ast.UnaryOp(op=ast.Not()):
            return ast.UnaryOp(node.op, condition(e, node.operand))
        case ast.Compare(ops=[_, _, *_]) if not is_plain(node, e.uniform):
            links, left = [], expression(e, node.left)
            for operator, part in zip(node.ops, node.comparators, strict=True):
                right, again = e.kept(expression(e, part), node)
                links.append(tested(e, _compare(e, node, operator, left, right), node))
                left = again
            return ast.BoolOp(ast.And(), links)
    return tested(e, expression(e, node), node)


def _short_circuit(
    e: Emitter, at: ast.AST, parts: Sequence[Callable[[], Value]], is_and: bool
) -> Value:
    def build(arm: Callable[[Value], ast.expr], index: int = 0) -> ast.expr:
        if index == len(parts) - 1:
            return arm(parts[index]())
        first, again = e.kept(parts[index](), at)
        test, stop, go_on = tested(e, first, at), arm(again), build(arm, index + 1)
        return ast.IfExp(test, go_on, stop) if is_and else ast.IfExp(test, stop, go_on)

    return e.joined(at, build)


def _chain(e: Emitter, node: ast.Compare, left: Value, index: int) -> Value:
    operator, right = node.ops[index], expression(e, node.comparators[index])
    if index == len(node.ops) - 1:
        return _compare(e, node, operator, left, right)
    right, again = e.kept(right, node)
    links = [
        lambda: _compare(e, node, operator, left, right),
        lambda: _chain(e, node, again, index + 1),
    ]
    return _short_circuit(e, node, links, is_and=True)


def _compare(e: Emitter, at: ast.AST, operator: ast.cmpop, left: Value, right: Value) -> Value:
    if type(operator) in OPERATORS:
        return e.emit("binary", at, left, right, detail=OPERATORS[type(operator)])
    name = "same" if isinstance(operator, ast.Is | ast.IsNot) else "within"
    result = e.emit(name, at, left, right)
    return e.emit("negation", at, result) if isinstance(operator, ast.IsNot | ast.NotIn) else result


def _call(e: Emitter, node: ast.Call, is_awaited: bool = False) -> Value:
    arguments, at = node.args, node
    match node.func:
        case ast.Name(id="super") if not arguments and e.first_parameter and e.owner:
            arguments = [load("__class__"), load(e.first_parameter)]
        case ast.Name(id=name) if (
            name in _SEE_THE_FRAME
            and e.scope.kind(name) == "global"
            and not (name == "vars" and arguments)
        ):
            own = name in ("locals", "vars")
            seen = e.emit("variables", node, Value(node)) if own else Value(node)
            return e.emit("unseen", node, seen, detail=f"{name}()")
        case ast.Attribute(end_lineno=int(line)) if line != node.lineno:
            at = ast.copy_location(ast.Call(node.func, [], []), node)
            at.lineno, at.col_offset = line, 0  # where a traceback puts a method call
    callee = expression(e, node.func)
    if is_awaited:
        callee = e.emit("awaited", node, callee)
    names = tuple(keyword.arg for keyword in node.keywords)
    if None not in names and not any(isinstance(part, ast.Starred) for part in arguments):
        values = _each(e, [*arguments, *(keyword.value for keyword in node.keywords)])
        return e.emit("call", at, callee, *values, detail=names)
    positional, named = _display(e, node, arguments, "list"), e.emit("build", node, detail="dict")
    for keyword in node.keywords:
        more = expression(e, keyword.value)
        if keyword.arg:
            more = e.emit("build", node, constant(keyword.arg), more, detail="dict")
        named = e.emit("extended", node, named, more, detail="merge_keywords")
    return e.emit("spread", at, callee, positional, named)


def _display(e: Emitter, at: ast.AST, parts: Sequence[ast.expr], kind: str) -> Value:
    if not any(isinstance(part, ast.Starred) for part in parts):
        return e.emit("build", at, *_each(e, parts), detail=kind)
    items = e.emit("build", at, detail="list")
    for part in parts:
        if isinstance(part, ast.Starred):
            items = e.emit("extended", at, items, expression(e, part.value), detail="extend")
        else:
            items = e.emit("extended", at, items, expression(e, part), detail="append")
    return items if kind == "list" else e.helper(kind, at, items)


def _dictionary(e: Emitter, node: ast.Dict) -> Value:
    pairs = list(zip(node.keys, node.values, strict=True))
    if all(node.keys):
        flat = [part for pair in pairs for part in pair if part]
        return e.emit("build", node, *_each(e, flat), detail="dict")
    items = e.emit("build", node, detail="dict")
    for key, value in pairs:
        more = _dictionary(e, ast.copy_location(ast.Dict([key], [value]), node)) if key else None
        adds = "update" if key else "merge_mapping"
        items = e.emit("extended", node, items, more or expression(e, value), detail=adds)
    return items


def _comprehension(e: Emitter, node: Comprehension) -> Value:
    """The loops run in the frame of the function around them, and add to the result one by one."""
    first = expression(e, node.generators[0].iter)
    targets = (part for loop in node.generators for part in ast.walk(loop.target))
    own = {name: f"{name}@{len(e.sites)}" for part in targets for name in names_bound(part)}
    kind = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "dict"}[type(node)]
    fresh, result = e.kept(e.emit("build", node, detail=kind), node)

    def element() -> ast.expr:
        if isinstance(node, ast.DictComp):
            return e.emit("set_item", node, result, *_each(e, [node.key, node.value])).code
        adds = "append" if kind == "list" else "add"
        return e.emit("extended", node, result, expression(e, node.elt), detail=adds).code

    e.scope.inline.append(own)
    clauses, last = loops(e, node.generators, first, element)
    e.scope.inline.pop()
    both = ast.Tuple([fresh.code, ast.ListComp(last, clauses)], ast.Load())
    return Value(ast.Subscript(both, ast.Constant(0), ast.Load()), result.operand)


def loops(
    e: Emitter, given: Sequence[ast.comprehension], source: Value, element: Callable[[], ast.expr]
) -> tuple[list[ast.comprehension], ast.expr]:
    """The clauses of a comprehension whose first iterable is `source`, and its element."""
    loop = given[0]
    iterator = iterator_of(e, loop, source, loop.iter)
    with e.counter():
        steps: list[Step] = []
        assignment(e, loop.target, next_item(e, loop, iterator, loop.iter, steps), steps)
        clauses = [
            ast.comprehension(steps[0].target or store("_"), steps[0].code, [], loop.is_async)
        ]
        for target, code in steps[1:]:
            once = ast.Tuple([code], ast.Load())
            clauses.append(ast.comprehension(target or store("_unused_"), once, [], 0))
        clauses[-1].ifs = [condition(e, test) for test in loop.ifs]
        if len(given) == 1:
            return clauses, element()
        rest, last = loops(e, given[1:], expression(e, given[1].iter), element)
    return clauses + rest, last


def _is_async(loop: Loop) -> bool:
    return isinstance(loop, ast.AsyncFor) or bool(getattr(loop, "is_async", False))


def iterator_of(e: Emitter, loop: Loop, source: Value, at: ast.AST) -> Value:
    if _is_async(loop):
        return e.emit("async_iterator", at, source)
    return e.emit("iterator", at, source, detail=set_order.use_of(loop))


def next_item(e: Emitter, loop: Loop, iterator: Value, at: ast.AST, steps: list[Step]) -> Value:
    """Adds the step that is a loop's head: its target, and the iterable."""
    waits_at = e.awaiting(at) if _is_async(loop) else None
    return e.named(e.emit("loop", at, iterator, detail=waits_at), at, steps)


def assignment(e: Emitter, target: ast.expr, value: Value, steps: list[Step]) -> None:
    """Unless the target is a name, `value` must have been evaluated in an earlier step."""
    match target:
        case ast.Name(id=name):
            steps.append(Step(store(name), e.assigned(name, value, target)))
        case ast.Attribute():
            owner, name = expression(e, target.value), e.mangled(target.attr)
            stored = e.emit("set_attribute", target, owner, value, detail=name)
            steps.append(Step(None, stored.code))
        case ast.Subscript():
            place = _each(e, [target.value, target.slice])
            steps.append(Step(None, e.emit("set_item", target, *place, value).code))
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            stars = [index for index, part in enumerate(parts) if isinstance(part, ast.Starred)]
            shape = len(parts), stars[0] if stars else None
            items = e.named(e.emit("unpack", target, value, detail=shape), target, steps)
            for index, part in enumerate(parts):
                inner = part.value if isinstance(part, ast.Starred) else part
                assignment(e, inner, e.emit("item", target, items, constant(index)), steps)
        case _:
            raise Unsupported
