"""Enters declared names into their scopes, and merges the declarations of one thing."""

from __future__ import annotations

import os
import re

from merger.frontend.c.semantics import declarators, initializers, literals, operators, tree, types
from merger.frontend.c.semantics.scope import PRELUDE, Flow, Scope, Symbol
from merger.frontend.c.semantics.tree import Static
from merger.frontend.c.semantics.types import Array, Type
from merger.frontend.c.syntax.meanings import text_of
from merger.frontend.c.syntax.nodes import Refused, ast
from merger.frontend.c.syntax.tokens import Span, UnsupportedError

_RUN_UNCALLED = ("constructor", "destructor")
_LAST_PRIORITY = 65535
_REDIRECTING = ("ifunc", "weakref")
_COMPILER_PREFIXES = ("__builtin_", "__atomic_", "__sync_")


def declare(scope: Scope, node: ast.Node) -> None:
    span: Span = node.coord
    match node:
        case Refused():
            raise span.unsupported(node.what)
        case ast.StaticAssert():
            declarators.static_assert(scope, node)
        case ast.Decl(name=None, type=ast.Struct(decls=None) | ast.Union(decls=None)):
            declarators.declare_tag(scope, node.type)
        case ast.Decl(name=None):
            declarators.declared_type(scope, node, span)
        case ast.Typedef():
            type_ = _type_with_lengths(scope, node)
            if not isinstance(earlier := scope.names.setdefault(node.name, type_), Type):
                raise span.error(f"'{node.name}' is declared twice")
            if not types.compatible(earlier, type_):
                raise span.error(f"conflicting types for '{node.name}'")
        case _:
            _declare_name(scope, node, span)


def _type_with_lengths(scope: Scope, node: ast.Node) -> Type:
    type_ = declarators.declared_type(scope, node, node.coord)
    for length in scope.take_lengths():
        scope.in_function(node.coord).statements.append(tree.Evaluate(node.coord, length))
    return type_


def _bind(scope: Scope, name: str, symbol: Symbol, span: Span) -> None:
    if scope.names.setdefault(name, symbol) is not symbol:
        raise span.error(f"'{name}' is declared twice")


def _declare_name(scope: Scope, node: ast.Decl, span: Span) -> None:
    if declarators.is_inferred(node) and node.init:
        node.init = scope.value(node.init)
        type_ = types.unqualified(node.init.type)
        type_ = types.qualified(type_, "const" in node.quals, "volatile" in node.quals)
        declarators.check_extent(type_, span)
    else:
        type_ = _type_with_lengths(scope, node)
    if "constexpr" in node.storage:
        # Its value never changes, so one object serves every call of a function.
        type_, node.storage = types.qualified(type_, True, False), ["constexpr", "static"]
    if isinstance(type_, types.Function):
        if node.init or (scope.flow and "static" in node.storage):
            raise span.error(f"the function '{node.name}' cannot be declared like this")
        link(scope, node, type_)
    elif scope.flow is None or "extern" in node.storage:
        symbol = link(scope, node, type_)
        if node.init or ("extern" not in node.storage and "alias" not in symbol.attributes):
            _define_object(scope, node, symbol)
    elif "static" in node.storage:
        symbol = Static(node.name, type_, span, True, alignment=declarators.alignment(scope, node))
        if types.is_variable(type_):
            raise span.error("a static array needs a constant size")
        _bind(scope, node.name, symbol, span)
        _define_object(scope, node, symbol)
        operators.require_complete(symbol.type, span)
    else:
        _define_local(scope, scope.flow, node, type_)


def link(scope: Scope, node: ast.Decl, type_: Type) -> Static:
    """The function or object with linkage that `node` declares."""
    name, span, unit = node.name, node.coord, scope.unit
    unit.find(name)  # an earlier declaration may be waiting in a header
    symbol = unit.linked.get(name)
    if symbol is None:
        symbol = unit.linked[name] = Static(name, type_, span, "static" in node.storage)
        symbol.attributes |= unit.marks
        symbol.attributes.update(["weak"] * (name in unit.weak_names))
        symbol.name = unit.linker_names.get(name, name)
        if span.at.line.file == PRELUDE:
            symbol.name = name if symbol.internal else name.removeprefix("__builtin_")
            symbol.attributes.add("synthetic")
    elif symbol.implicit:
        symbol.type, symbol.implicit, symbol.internal = type_, False, "static" in node.storage
    elif not types.compatible(symbol.type, type_):
        raise span.error(f"conflicting types for '{name}'")
    elif "static" in node.storage and not symbol.internal:
        raise span.error(f"a static declaration of '{name}' follows one that is not static")
    elif _says_more(type_):
        symbol.type = type_
    _bind(scope, name, symbol, span)

    attributes = declarators.attributes_of(node)
    symbol.attributes.update(attributes)
    symbol.alignment = max(symbol.alignment, declarators.alignment(scope, node))
    if "_Noreturn" in node.funcspec:
        symbol.attributes.add("noreturn")
    if label := attributes.get("asm"):
        text = literals.string(label.expression.value, label.span, unit.target)
        symbol.name = os.fsdecode(text.data[:-1]).strip()
        # It is written into C, assembly and a linker script, each with its own way to quote.
        if not re.fullmatch(r"[\w$.@*%]+", symbol.name):
            raise label.span.unsupported(f"the assembler name {symbol.name!r}")
    for attribute in attributes.values():
        if attribute.name in _RUN_UNCALLED:
            given = attribute.expression
            priority = scope.integer(given) if given else _LAST_PRIORITY
            symbol.priorities[attribute.name] = priority
        if attribute.name in _REDIRECTING:
            symbol.definition = attribute.span.unsupported(f"the attribute {attribute.name}")
    if "alias" in attributes and "weakref" not in attributes:
        unit.aliases[name] = text_of(attributes["alias"].arguments)
    is_inline, is_extern = "inline" in node.funcspec, "extern" in node.storage
    if isinstance(type_, types.Function) and unit.target.gnu_inline:
        symbol.attributes.add("gnu_inline")
    if "gnu_inline" not in symbol.attributes:
        symbol.exported |= is_extern if is_inline else scope.parent is None
    elif is_inline and not is_extern:
        symbol.attributes.add("emitted")
        symbol.exported |= symbol.definition is not None
    return symbol


def _says_more(type_: Type) -> bool:
    if isinstance(type_, types.Function):
        return type_.parameters is not None
    return isinstance(type_, Array) and type_.count is not None


def declare_implicitly(scope: Scope, name: str, span: Span) -> Static:
    """A called function that has no declaration returns int, unless gcc knows better."""
    unit = scope.unit
    if name.startswith(_COMPILER_PREFIXES):
        plain = unit.find(name.removeprefix("__builtin_"))
        if isinstance(plain, Static) and plain.span.at.line.system:
            return plain
        raise span.unsupported(name)
    if name not in unit.linked:
        symbol = Static(name, types.Function(types.INT, None), span, False, implicit=True)
        known = unit.find(f"__builtin_{name}")
        if isinstance(known, Static) and known.name == name:
            symbol.type = known.type
        unit.linked[name] = symbol
    return unit.linked[name]


def _define_object(scope: Scope, node: ast.Decl, symbol: Static) -> None:
    if node.init is None:
        if symbol.definition is None:
            symbol.definition, symbol.tentative, symbol.span = [], True, node.coord
        return
    if symbol.definition is not None and not symbol.tentative:
        raise node.coord.error(f"'{node.name}' is defined twice")
    symbol.tentative, symbol.span = False, node.coord
    symbol.attributes |= {"constexpr"} & {*node.storage}
    try:
        symbol.type, entries = initializers.flatten(scope, symbol.type, node.init)
        symbol.definition = initializers.constant_entries(entries)
    except UnsupportedError as error:
        if not types.is_complete(symbol.type):
            raise
        symbol.definition = error


def _define_local(scope: Scope, flow: Flow, node: ast.Decl, type_: Type) -> None:
    span = node.coord
    cleanup = declarators.attributes_of(node).get("cleanup")
    local = tree.Local(node.name, type_, span, declarators.alignment(scope, node))
    _bind(scope, node.name, local, span)
    if types.is_variable(type_):
        flow.enter(span)
    flow.frame.locals.append(local)
    entries = None
    is_cleared = types.is_variable(type_) and getattr(node.init, "exprs", None) == []
    if node.init and not is_cleared:
        local.type, entries = initializers.flatten(scope, type_, node.init)
        local.skippable = local.used
    operators.require_complete(local.type, span)
    flow.statements.append(tree.Initialize(span, local, entries))
    if is_cleared:
        zero, size = tree.Number(types.INT, span, 0), operators.size_in_bytes(type_, span)
        clear = scope.call_builtin("memset", [tree.Name(type_, span, local), zero, size], span)
        flow.statements.append(tree.Evaluate(span, clear))
    if cleanup:
        flow.enter(span)
        address = operators.address_of(tree.Name(local.type, span, local), span)
        flow.frame.cleanup = operators.call(scope.check(cleanup.expression), [address], span)
