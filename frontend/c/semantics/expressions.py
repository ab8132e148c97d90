"""Resolves the names in an expression and gives it its type."""

from __future__ import annotations

from collections.abc import Sequence

from merger.frontend.c.semantics import (
    builtins,
    complexes,
    constants,
    declarations,
    declarators,
    initializers,
    literals,
    operators,
    statements,
    tree,
    types,
)
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import Pointer, Record, Type
from merger.frontend.c.syntax.nodes import LabelAddress, Range, Refused, StatementExpression, ast
from merger.frontend.c.syntax.tokens import Span

_FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


def integer_constant(scope: Scope, node: ast.Node) -> int:
    return constants.integer(operators.rvalue(check(scope, node)))


def integer_range(scope: Scope, node: Range) -> tuple[int, int]:
    low = integer_constant(scope, node.low)
    return low, integer_constant(scope, node.high) if node.high else low


def check(scope: Scope, node: ast.Node) -> Expression:
    """An array or a function in the result has not yet decayed to a pointer."""
    span: Span = node.coord
    match node:
        case ast.ID():
            return _name(scope, node.name, span)
        case ast.Constant(type="number"):
            return literals.number(node.value, span, scope.unit.target)
        case ast.Constant(type="char"):
            return literals.character(node.value, span, scope.unit.target)
        case ast.Constant():
            return literals.string(node.value, span, scope.unit.target)
        case ast.BinaryOp():
            left, right = check(scope, node.left), check(scope, node.right)
            return operators.binary(node.op, left, right, span, written=True)
        case ast.UnaryOp():
            return _unary(scope, node, span)
        case ast.Assignment():
            target, value = check(scope, node.lvalue), check(scope, node.rvalue)
            if node.op == "=":
                return operators.assign(target, value, span, written=True)
            return operators.update(node.op[:-1], target, value, span, written=True)
        case ast.FuncCall():
            return _call(scope, node, span)
        case ast.ArrayRef():
            element = operators.binary(
                "+", check(scope, node.name), check(scope, node.subscript), span
            )
            return operators.dereference(element, span)
        case ast.StructRef():
            record = check(scope, node.name)
            if node.type == "->":
                record = operators.dereference(record, span)
            return operators.member(record, node.field.name, span)
        case ast.Cast():
            return _cast(scope, node, span)
        case ast.TernaryOp():
            return _conditional(scope, node, span)
        case ast.ExprList():
            *effects, last = [operators.rvalue(check(scope, item)) for item in node.exprs]
            return tree.Comma(types.unqualified(last.type), span, effects, last)
        case ast.CompoundLiteral():
            type_, lengths = _type_name(scope, node.type, span)
            type_, entries = initializers.flatten(scope, type_, node.init)
            return _after(lengths, _literal(scope, type_, entries, span, node.storage))
        case StatementExpression():
            return statements.statement_expression(scope, node.block)
        case ast.GenericSelection():
            return _generic(scope, node, span)
        case LabelAddress():
            return statements.label_address(scope, node.name, span)
        case Refused():
            raise span.unsupported(node.what)
    raise span.error("an expression is needed here")


def _name(scope: Scope, name: str, span: Span) -> Expression:
    match symbol := scope.find(name):
        case tree.Local():
            symbol.used = True
            return tree.Name(symbol.type, span, symbol)
        case tree.Static() if symbol.may_be_absent:
            return _through_table(symbol, span)
        case tree.Static():
            return tree.Name(symbol.type, span, symbol)
        case Number():
            return Number(symbol.type, span, symbol.value)
    if name not in _FUNCTION_NAMES:
        raise span.error(f"'{name}' is not declared")
    data = (scope.flow.body.name if scope.flow else "").encode() + b"\0"
    unit = types.qualified(literals.char_type(scope.unit.target), True, False)
    return tree.String(types.array_of(unit, len(data)), span, data)


def _through_table(symbol: tree.Static, span: Span) -> Expression:
    """As in a global offset table, the linker leaves the pointer null if nothing defines it."""
    address = operators.address_of(tree.Name(symbol.type, span, symbol), span)
    type_ = types.qualified(address.type, True, False)
    slot = tree.Static(f"&{symbol.name}", type_, span, True, [tree.Entry(0, address)])
    return tree.Dereference(symbol.type, span, tree.Name(type_, span, slot))


def _type_name(scope: Scope, node: ast.Typename, span: Span) -> tuple[Type, list[Expression]]:
    earlier = len(scope.lengths)
    return declarators.declared_type(scope, node, span), scope.take_lengths(earlier)


def _after(effects: list[Expression], value: Expression) -> Expression:
    return tree.Comma(value.type, value.span, effects, value) if effects else value


def _unary(scope: Scope, node: ast.UnaryOp, span: Span) -> Expression:
    if node.op in ("sizeof", "_Alignof"):
        return _measure(scope, node, span)
    operand = check(scope, node.expr)
    match node.op:
        case "&":
            return operators.address_of(operand, span)
        case "*":
            return operators.dereference(operand, span)
        case "++" | "--" | "p++" | "p--":
            one = Number(types.INT, span, 1)
            postfix = node.op[0] == "p"
            return operators.update(node.op[-1], operand, one, span, postfix=postfix, written=True)
        case "__real__" | "__imag__":
            return complexes.part(operand, node.op.strip("_"), span)
    return operators.unary(node.op, operand, span)


def _measure(scope: Scope, node: ast.UnaryOp, span: Span) -> Expression:
    operand = None
    if isinstance(node.expr, ast.Typename):
        type_, effects = _type_name(scope, node.expr, span)
    else:
        operand = check(scope, node.expr)
        if isinstance(operand, tree.Member) and operand.field.width is not None:
            raise span.error(f"{node.op} cannot be applied to a bit-field")
        type_ = operand.type
        effects = [operators.rvalue(operand)] if types.is_variable(type_) else []
    size = operators.size_in_bytes(type_, span)
    if node.op == "sizeof":
        if isinstance(size, Number):
            return size
        return _after(effects, operators.cast(size, types.SIZE, span))
    alignment = types.alignment_of(type_)
    match operand:
        case tree.Name(symbol=symbol):
            alignment = symbol.alignment or alignment
        case tree.Member(field=field):
            alignment = field.alignment
    return Number(types.SIZE, span, alignment)


def _cast(scope: Scope, node: ast.Cast, span: Span) -> Expression:
    type_, lengths = _type_name(scope, node.to_type, span)
    operand = operators.rvalue(check(scope, node.expr))
    if isinstance(type_, Record) and type_.tag.union and types.is_complete(type_):
        for field in type_.layout.fields:
            if types.compatible(types.unqualified(field.type), types.unqualified(operand.type)):
                return _literal(scope, type_, [tree.Entry(0, operand)], span)
    return _after(lengths, operators.cast(operand, type_, span))


def _literal(
    scope: Scope, type_: Type, entries: list[tree.Entry], span: Span, storage: Sequence[str] = ()
) -> Expression:
    if scope.flow is None or "static" in storage or "constexpr" in storage:
        type_ = types.qualified(type_, "constexpr" in storage, False)
        data = initializers.constant_entries(entries)
        symbol = tree.Static(span.text, type_, span, True, data, attributes=set(storage))
        return tree.Name(type_, span, symbol)
    local = tree.Local(span.text, type_, span, hidden=True, address_taken=True)
    scope.flow.frame.locals.append(local)
    return tree.Literal(type_, span, tree.Initialize(span, local, entries))


def _conditional(scope: Scope, node: ast.TernaryOp, span: Span) -> Expression:
    test = operators.rvalue(check(scope, node.cond))
    if node.iftrue is not None:
        then = check(scope, node.iftrue)
        return operators.conditional(test, then, check(scope, node.iffalse), span)
    test = operators.promote(test)
    if constants.evaluate(test) is not None:
        return operators.conditional(test, test, check(scope, node.iffalse), span)
    slot = tree.Slot(test.type, test.span)
    choice = operators.conditional(slot, slot, check(scope, node.iffalse), span)
    return tree.Let(choice.type, span, slot, test, choice)


def _generic(scope: Scope, node: ast.GenericSelection, span: Span) -> Expression:
    subject = check(scope, node.expr)
    if not isinstance(subject.type, types.Opaque):
        subject = operators.rvalue(subject)
    type_ = types.unqualified(subject.type)
    chosen = None
    for association in node.associations:
        if association.type is None:
            chosen = chosen or association.expr
        elif types.is_same(declarators.declared_type(scope, association.type, span), type_):
            return check(scope, association.expr)
    if chosen is None:
        raise span.error(f"_Generic has no case for {types.describe(type_)}")
    return check(scope, chosen)


def _call(scope: Scope, node: ast.FuncCall, span: Span) -> Expression:
    if isinstance(node.name, ast.ID) and scope.find(name := node.name.name) is None:
        if special := builtins.expand(scope, name, node.args.exprs, span):
            return special
        symbol = declarations.declare_implicitly(scope, name, node.name.coord)
        callee: Expression = tree.Name(symbol.type, node.name.coord, symbol)
    else:
        callee = check(scope, node.name)
    return call(callee, [check(scope, item) for item in node.args.exprs], span, written=True)


def call(
    callee: Expression, arguments: list[Expression], span: Span, *, written: bool = False
) -> Expression:
    if isinstance(callee, tree.Name) and isinstance(callee.type, types.Function):
        callee = tree.AddressOf(Pointer(callee.type), callee.span, callee)
    callee = operators.rvalue(callee)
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
        operators.convert(argument, passed_as(parameter), written=written)
        for argument, parameter in zip(arguments, parameters, strict=False)
    ]
    for argument in arguments[len(parameters) :]:
        promoted = operators.promote(argument)
        if isinstance(promoted.type, types.Void):
            raise argument.span.error("a void value cannot be an argument")
        passed.append(operators.convert(promoted, operators.argument_type(promoted.type)))
    return operators.rvalue(tree.Call(function.result, span, callee, passed))


def passed_as(parameter: Type) -> Type:
    """A transparent union, which glibc's socket functions take, travels as its first member."""
    if isinstance(parameter, Record) and parameter.tag.transparent:
        return parameter.layout.fields[0].type
    return parameter
