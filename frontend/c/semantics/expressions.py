"""Resolves the names in an expression and gives it its type."""

from __future__ import annotations

from collections.abc import Sequence

from merger.frontend.c.semantics import (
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
from merger.frontend.c.semantics.builtins import table
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import Record, Type
from merger.frontend.c.syntax.nodes import Refused, StatementExpression, ast
from merger.frontend.c.syntax.tokens import Span

_FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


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
        case ast.UnaryOp(op="&&"):
            return statements.label_address(scope, node.expr.name, span)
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
            array, index = check(scope, node.name), check(scope, node.subscript)
            return operators.dereference(operators.binary("+", array, index, span), span)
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
            *effects, last = [scope.value(item) for item in node.exprs]
            return tree.Comma(types.unqualified(last.type), span, effects, last)
        case ast.CompoundLiteral():
            type_, lengths = _type_name(scope, node.type, span)
            type_, entries = initializers.flatten(scope, type_, node.init)
            return _after(lengths, _literal(scope, type_, entries, span, node.storage))
        case StatementExpression():
            return statements.statement_expression(scope, node.block)
        case ast.GenericSelection():
            return _generic(scope, node, span)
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
        case "__real__" | "__imag__" if types.part_of(operand.type):
            return complexes.part(operand, node.op.strip("_"), span)
        case "__real__":
            return operators.rvalue(operand)
        case "__imag__":
            return _after([real := operators.rvalue(operand)], constants.zero(real.type, span))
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
    operand = scope.value(node.expr)
    if isinstance(type_, Record) and type_.tag.union and types.is_complete(type_):
        for field in type_.layout.fields:
            if types.alike(field.type, operand.type):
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
    test, bindings = scope.value(node.cond), tree.Bindings()
    if node.iftrue is not None:
        then = check(scope, node.iftrue)
    elif constants.evaluate(test := operators.promote(test)) is not None:
        then = test
    else:
        then = test = bindings.bind(test, span)
    return bindings.around(operators.conditional(test, then, check(scope, node.iffalse), span))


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
        if special := table.expand(scope, name, node.args.exprs, span):
            return special
        symbol = declarations.declare_implicitly(scope, name, node.name.coord)
        callee: Expression = tree.Name(symbol.type, node.name.coord, symbol)
    else:
        callee = check(scope, node.name)
    arguments = [check(scope, item) for item in node.args.exprs]
    return operators.call(callee, arguments, span, written=True)
