"""Resolves the names of translation units to the functions and objects of one program."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from merger.frontend import limits
from merger.frontend.c import ir
from merger.frontend.c.library.written import REAL, WrittenLibrary
from merger.frontend.c.lower import shapes
from merger.frontend.c.lower.code import forwarder, new_block
from merger.frontend.c.lower.extended import Extended
from merger.frontend.c.semantics import operators, tree, types
from merger.frontend.c.semantics.tree import Entry, Static
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.syntax.preprocess import Target
from merger.frontend.c.syntax.tokens import Span, UnsupportedError
from merger.frontend.source import InputError

Symbol = ir.Function | ir.Global | ir.External

_REFUSED = {
    **dict.fromkeys(("getcontext", "setcontext", "swapcontext"), "switching contexts"),
    **dict.fromkeys(("pthread_create", "thrd_create"), "starting a thread"),
    **dict.fromkeys(("pthread_cond_wait", "pthread_cond_timedwait"), "waiting for another thread"),
}
_SECTION_BOUNDS = "__start_", "__stop_"
# gcc knows these without an attribute.
_NEVER_RETURN = frozenset({"abort", "exit", "_exit", "_Exit"})


class Symbols:
    """`fixed_counts` has the number of named parameters of each variadic function. `unbuilt` has
    the definition of each symbol that is resolved, but not yet lowered."""

    def __init__(
        self,
        units: Sequence[Unit],
        target: Target,
        inputs: Collection[str],
        settings: Mapping[str, int],
    ) -> None:
        self.units, self.target, self._inputs = units, target, inputs
        self.fixed_counts: dict[object, int] = {}
        self._declared = [symbol for unit in units for symbol in unit.linked.values()]
        self._exports = _exports(self._declared)
        self._library = WrittenLibrary(target, settings, {item.name for item in self._declared})
        self._symbols: dict[Static, Symbol] = {}
        self._externals: dict[str, ir.External] = {}
        self._stand_ins: dict[ir.External, ir.Function] = {}
        self._strings: dict[tuple[bytes, int], ir.Global] = {}
        self.unbuilt: dict[Symbol, tree.Body | list[Entry] | InputError] = {}
        if unknown := sorted({*inputs} - {item.name for item in self._declared}):
            raise InputError(f"--input-function {unknown[0]}: the program never mentions it")

    @cached_property
    def extended(self) -> Extended:
        return Extended(self._declared, lambda symbol: self.definition(symbol) is not None)

    def definition(self, symbol: Static) -> Static | None:
        """What a use of `symbol` refers to, or None if that is outside the program."""
        found = self._named_definition(symbol)
        return found and (found.alias_of or found)

    def _named_definition(self, symbol: Static) -> Static | None:
        if isinstance(symbol.type, types.Function) and symbol.name in self._inputs:
            return None
        is_own = symbol.internal or "always_inline" in symbol.attributes
        if symbol.definition is not None and is_own:
            return symbol
        if symbol.internal:
            return None
        if symbol.name in self._exports and "library" not in symbol.attributes:
            return self._exports[symbol.name]
        if symbol.definition is not None and "library" in symbol.attributes:
            return symbol
        # glibc's `extern inline` functions are only a faster way to what its library does.
        is_usable = symbol.definition is not None and not symbol.span.at.line.system
        return symbol if is_usable else self._library.find(symbol.name)

    def has_library_function(self, name: str) -> bool:
        return self._library.find(name) is not None

    def library_function(self, name: str) -> ir.Function:
        """One that is written in C."""
        symbol = self._library.find(name)
        function = symbol and self.resolve(symbol, symbol.span)
        assert isinstance(function, ir.Function)
        return function

    def find_entry(self, name: str) -> Static:
        found = [self._exports[name]] if name in self._exports else []
        found = found or [s for s in self._declared if s.name == name and s.definition is not None]
        if not found or not isinstance(found[0].type, types.Function):
            raise InputError(f"no source file defines the entry function '{name}'")
        if len(found) > 1:
            first = found[0].span.position()
            raise found[1].span.error(f"the entry function '{name}' is also defined at {first}")
        return found[0]

    def never_returns(self, symbol: Static) -> bool:
        definition = self.definition(symbol)
        if definition is None and symbol.name in _NEVER_RETURN:
            return True
        return "noreturn" in symbol.attributes | (definition or symbol).attributes

    def packs_indirectly(self) -> bool:
        """Whether a pointer to a variadic function may point at one of the program's own."""
        return any(
            self.definition(symbol) is not None
            for symbol in self._declared
            if symbol.address_taken and getattr(symbol.type, "variadic", False)
        )

    def variadic_externals(self, type_: types.Function) -> list[Static]:
        """Those that a pointer to a variadic function of this type may point at. They can have no
        stand-in, and take no packed arguments."""
        found = {
            symbol.name: symbol
            for symbol in self._declared
            if symbol.address_taken and isinstance(symbol.type, types.Function)
            if symbol.type.variadic and _scalars(symbol.type) == _scalars(type_)
            if self.definition(symbol) is None
        }
        return list(found.values())

    def resolve(self, symbol: Static, span: Span) -> Symbol:
        if symbol.assembly:
            own = ir.External(symbol.name, span.position(), True, ir.SIZE, assembly=symbol.assembly)
            own.parameters = (ir.SIZE,) * (1 + sum(x.is_passed for x in symbol.assembly.operands))
            return self._symbols.setdefault(symbol, own)
        definition = self.definition(symbol)
        if definition is None:
            return self._external(symbol, span)
        if symbol is not definition and _is_rival(symbol, definition):
            what = f"an inline definition of '{symbol.name}' that differs from the external one"
            symbol.span.at.line.source.pass_over(what, symbol.span.at.start)
        if definition not in self._symbols:
            self._symbols[definition] = self._define(definition)
        return self._symbols[definition]

    def address(self, symbol: Static, span: Span) -> ir.Address:
        """For any use but a direct call."""
        target = self.resolve(symbol, span)
        if isinstance(target, ir.External) and target.is_function and not target.variadic:
            if target not in self._stand_ins:
                self._stand_ins[target] = self._stand_in(symbol, target, span)
            target = self._stand_ins[target]
        return ir.Address(target)

    def string(self, node: tree.String) -> ir.Address:
        key = (node.data, types.alignment_of(node.type))
        if key not in self._strings:
            name, shape, at = node.span.text, shapes.shape(node.type), node.span.position()
            self._strings[key] = ir.Global(
                name, shape, len(node.data), at, node.data, read_only=True, alignment=key[1]
            )
        return ir.Address(self._strings[key])

    def template(self, local: tree.Local, entries: list[Entry]) -> ir.Address:
        """A constant object that has the initial value of `local`."""
        type_ = types.qualified(local.type, True, False)
        return ir.Address(self._define(Static(local.name, type_, local.span, True, entries)))

    def external(self, prototype: ir.External) -> ir.External:
        return self._externals.setdefault(prototype.name, prototype)

    def _define(self, symbol: Static) -> Symbol:
        try:
            content = symbol.definition() if callable(symbol.definition) else symbol.definition
        except UnsupportedError as error:
            content = error
        assert content is not None
        at, type_, attributes = symbol.span.position(), symbol.type, symbol.attributes
        result: Symbol
        if isinstance(content, tree.Body):
            result = ir.Function(content.name, at, shapes.result(content.result))
            result.parameters = _parameters(content)
            result.synthetic, result.library = "synthetic" in attributes, "library" in attributes
            if content.extra:
                self.fixed_counts[result] = len(content.parameters)
        elif isinstance(content, list):
            result = _object(symbol, content)
        elif isinstance(type_, types.Function):
            result = ir.Function(symbol.name, at, shapes.result(type_.result))
            if isinstance(content, UnsupportedError):
                refusal = ir.Refuse(content.at, content.what)
                result.blocks = [new_block([refusal], ir.Unreachable(content.at))]
                return result
        elif isinstance(content, UnsupportedError):
            raise content
        else:
            result = ir.Global(symbol.name, ir.BYTE, 1, at)
        self.unbuilt[result] = content  # even an error waits, since the use may be in dead code
        return result

    def is_absent(self, symbol: Static) -> bool:
        is_supplied = symbol.name in self._inputs or symbol.name.startswith(_SECTION_BOUNDS)
        return symbol.may_be_absent and not is_supplied and self.definition(symbol) is None

    def _external(self, symbol: Static, span: Span) -> ir.External:
        if symbol.name in _REFUSED:
            raise span.unsupported(_REFUSED[symbol.name])
        if symbol.name.startswith(_SECTION_BOUNDS):
            raise span.unsupported(f"{symbol.name}, a bound of a section,")
        if symbol.internal and symbol.name not in self._inputs:
            raise span.error(f"'{symbol.name}' is static, but is never defined")
        type_ = symbol.type
        at = (span if symbol.span.at.line.system else symbol.span).position()
        if not isinstance(type_, types.Function):
            return self.external(ir.External(symbol.name, at, is_function=False))
        name = symbol.name.removeprefix(REAL * ("library" in symbol.attributes))
        passed = tuple(map(shapes.scalar, map(operators.passed_as, type_.parameters or ())))
        result, is_bool = shapes.result(type_.result), types.is_bool(type_.result)
        return self.external(ir.External(name, at, True, result, passed, type_.variadic, is_bool))

    def _stand_in(self, symbol: Static, target: ir.External, span: Span) -> ir.Function:
        type_ = symbol.type
        if not isinstance(type_, types.Function) or type_.parameters is None:
            if target.name not in self._inputs:
                raise span.unsupported(f"the address of '{target.name}', which has no prototype,")
        else:
            for item in type_.result, *map(operators.passed_as, type_.parameters):
                if isinstance(item, types.Opaque):
                    raise span.unsupported(item.name)
                if isinstance(item, types.Record):
                    raise span.unsupported(f"passing a struct by value to or from '{target.name}'")
        at = span.position()
        parameters = [
            ir.Variable(f"argument {number}", scalar, temporary=True)
            for number, scalar in enumerate(target.parameters, 1)
        ]
        block = forwarder(target, parameters, at)
        if self.never_returns(symbol):
            block.terminator = ir.Unreachable(at)
        return ir.Function(target.name, at, target.result, parameters, [block], synthetic=True)


def _parameters(body: tree.Body) -> list[ir.Variable]:
    found = [
        ir.Variable(local.name, shapes.scalar(type_))
        for local, type_ in zip(body.parameters, body.passed, strict=True)
    ]
    if isinstance(body.result, types.Record):
        found.insert(0, ir.Variable("&result", ir.POINTER, temporary=True))
    if body.extra:
        found.append(ir.Variable(body.extra.name, ir.POINTER, temporary=True))
    return found


def _object(symbol: Static, entries: list[Entry]) -> ir.Global:
    """An initialiser can give elements to a flexible member."""
    type_, span, filled = symbol.type, symbol.span, entries[-1].end if entries else 0
    size = max(types.size_of(type_), filled)
    if size >= limits.STATIC_OBJECT.most:
        raise span.unsupported(f"a static object of {limits.STATIC_OBJECT.amount} or more")
    if filled > limits.INITIALISED.most:
        raise span.past(limits.INITIALISED)
    result = ir.Global(symbol.name, shapes.shape(type_), size, span.position())
    result.read_only = type_.const and not type_.volatile
    result.alignment = symbol.alignment or types.alignment_of(type_)
    return result


def _scalars(function: types.Function) -> list[ir.Scalar | None]:
    return [shapes.result(operators.passed_as(item)) for item in function.parameters or ()]


def _exports(symbols: list[Static]) -> dict[str, Static]:
    exports: dict[str, Static] = {}
    for symbol in symbols:
        if symbol.internal or symbol.definition is None or not symbol.exported:
            continue
        earlier = exports.setdefault(symbol.name, symbol)
        if earlier is not symbol and _strength(earlier) == _strength(symbol) == math.inf:
            first = earlier.span.position()
            raise symbol.span.error(f"'{symbol.name}' is defined twice, first at {first}")
        exports[symbol.name] = max(earlier, symbol, key=_strength)
    return exports


def _is_rival(inline: Static, external: Static) -> bool:
    """Which of the two runs depends on how far the compiler optimises."""
    first, second = inline.definition, external.definition
    if inline.exported or not isinstance(first, tree.Body) or not isinstance(second, tree.Body):
        return False
    return first.span.words != second.span.words


def _strength(symbol: Static) -> float:
    """The linker prefers a common definition to a weak one, and the largest of common ones."""
    if "common" in symbol.attributes:
        return types.size_of(symbol.type)
    return -1 if "weak" in symbol.attributes else math.inf
