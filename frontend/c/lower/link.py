"""Links translation units, and lowers each function and object once something reaches it."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from merger.frontend import limits
from merger.frontend.c import ir
from merger.frontend.c.library.copies import copy_library_calls
from merger.frontend.c.library.written import REAL, WrittenLibrary
from merger.frontend.c.lower import checks, failures, hooks, jumps, shapes, statements, windows
from merger.frontend.c.lower.builder import Builder
from merger.frontend.c.lower.extended import Extended
from merger.frontend.c.semantics import constants, expressions, tree, types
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


class Linker:
    """`fixed_counts` has the number of named parameters of each variadic function."""

    def __init__(
        self,
        units: Sequence[Unit],
        target: Target,
        inputs: Collection[str],
        settings: Mapping[str, int],
    ) -> None:
        self.target = target
        self.fixed_counts: dict[ir.Function, int] = {}
        self._inputs = inputs
        self._declared = [symbol for unit in units for symbol in unit.linked.values()]
        self._hooks = [
            symbol
            for unit in units
            for symbol in sorted(unit.linked.values(), key=lambda symbol: symbol.span.at.start)
            if symbol.priorities and symbol.definition is not None
        ]
        self._exports = _exports(self._declared)
        self._library = WrittenLibrary(target, settings, {item.name for item in self._declared})
        self._symbols: dict[Static, Symbol] = {}
        self._externals: dict[str, ir.External] = {}
        self._stand_ins: dict[ir.External, ir.Function] = {}
        self._strings: dict[tuple[bytes, int], ir.Global] = {}
        self._unbuilt: dict[Symbol, tree.Body | list[Entry] | InputError] = {}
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
        if symbol.definition is not None and (
            symbol.internal or "always_inline" in symbol.attributes
        ):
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
            self._strings[key] = ir.Global(
                node.span.text,
                shapes.shape(node.type),
                len(node.data),
                node.span.position(),
                node.data,
                read_only=True,
                alignment=key[1],
            )
        return ir.Address(self._strings[key])

    def template(self, local: tree.Local, entries: list[Entry]) -> ir.Address:
        """A constant object that has the initial value of `local`."""
        type_ = types.qualified(local.type, True, False)
        return ir.Address(self._define(Static(local.name, type_, local.span, True, entries)))

    def external(self, prototype: ir.External) -> ir.External:
        return self._externals.setdefault(prototype.name, prototype)

    def program(self, start: ir.Function) -> ir.Program:
        hooks.call_first(start, self._in_turn("constructor"))
        if destructors := self._in_turn("destructor"):
            finish = hooks.finisher(destructors[::-1])
            for function in self._reached(start, finish).functions:
                hooks.call_before_exit(function, finish)
        checks.add_checks(self, self._reached(start))
        failures.add_failures(self._reached(start), self.library_function)
        for function in self._reached(start).functions:
            if not function.library:
                copy_library_calls(function)
        program = self._reached(start)
        return self._reached(start) if jumps.lower_jumps(program) else program

    def _in_turn(self, attribute: str) -> list[ir.Function]:
        symbols = [symbol for symbol in self._hooks if attribute in symbol.priorities]
        symbols.sort(key=lambda symbol: symbol.priorities[attribute])
        found = (self.resolve(symbol, symbol.span) for symbol in symbols)
        return [function for function in found if isinstance(function, ir.Function)]

    def _reached(self, start: ir.Function, *more: ir.Function) -> ir.Program:
        program = ir.Program(start, [], [], [], self.target.char_signed)
        seen: set[Symbol] = {start, *more}
        pending: deque[Symbol] = deque([start, *more])
        while pending:
            match symbol := pending.popleft():
                case ir.Function():
                    program.functions.append(symbol)
                case ir.Global():
                    program.globals.append(symbol)
                case ir.External():
                    program.externals.append(symbol)
            match self._unbuilt.pop(symbol, None), symbol:
                case InputError() as refusal, _:
                    raise refusal
                case tree.Body() as body, ir.Function() as function:
                    statements.lower_body(Builder(self, function, body))
                case list(entries), ir.Global() as data:
                    self._fill(data, entries)
            for address in _references(symbol):
                if address.symbol not in seen:
                    seen.add(address.symbol)
                    pending.append(address.symbol)
        return program

    def _define(self, symbol: Static) -> Symbol:
        try:
            content = symbol.definition() if callable(symbol.definition) else symbol.definition
        except UnsupportedError as error:
            content = error
        assert content is not None
        at = symbol.span.position()
        result: Symbol
        if isinstance(content, tree.Body):
            result = ir.Function(
                content.name,
                at,
                shapes.result(content.result),
                statements.parameters(content),
                synthetic="synthetic" in symbol.attributes,
                library="library" in symbol.attributes,
            )
            if content.extra:
                self.fixed_counts[result] = len(content.parameters)
        elif isinstance(content, UnsupportedError):
            if not isinstance(symbol.type, types.Function):
                raise content
            block = ir.Block([ir.Refuse(content.at, content.what)])
            block.terminator = ir.Unreachable(content.at)
            return ir.Function(symbol.name, at, shapes.result(symbol.type.result), blocks=[block])
        elif isinstance(content, InputError):
            # The use may be in dead code, so the error waits until `program` gets here.
            if isinstance(symbol.type, types.Function):
                result = ir.Function(symbol.name, at, shapes.result(symbol.type.result))
            else:
                result = ir.Global(symbol.name, ir.BYTE, 1, at)
        else:
            # An initialiser can give elements to a flexible member.
            filled = max(map(_end, content[-1:]), default=0)
            size = max(types.size_of(symbol.type), filled)
            if size >= limits.STATIC_OBJECT.most:
                raise symbol.span.unsupported(
                    f"a static object of {limits.STATIC_OBJECT.amount} or more"
                )
            if filled > limits.INITIALISED.most:
                raise symbol.span.past(limits.INITIALISED)
            result = ir.Global(
                symbol.name,
                shapes.shape(symbol.type),
                size,
                at,
                read_only=symbol.type.const and not symbol.type.volatile,
                alignment=symbol.alignment or types.alignment_of(symbol.type),
            )
        self._unbuilt[result] = content
        return result

    def _fill(self, target: ir.Global, entries: list[Entry]) -> None:
        data = bytearray(max(map(_end, entries), default=0))
        for entry in entries:
            offset, node, bits = entry
            end = _end(entry)
            if isinstance(node, tree.String):
                data[offset:end] = node.data
                continue
            value = constants.evaluate(node, initializer=True)
            assert value is not None
            if isinstance(value, constants.Location):
                base = value.base
                if isinstance(base, Static) and self._is_absent(base):
                    continue
                start = (
                    self.address(base, node.span) if isinstance(base, Static) else self.string(base)
                )
                target.pointers[offset] = ir.Address(start.symbol, value.offset)
                if window := windows.constant_window(self, node):
                    target.windows[offset] = window
                continue
            number = shapes.constant(value, node.type).value
            if bits and bits.width:
                number = number % (1 << bits.width) << bits.bit
                number |= int.from_bytes(data[offset:end], "little")
            data[offset:end] = (number % (1 << 8 * (end - offset))).to_bytes(end - offset, "little")
        target.data = bytes(data.rstrip(b"\0"))

    def _is_absent(self, symbol: Static) -> bool:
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
        passed = map(expressions.passed_as, type_.parameters or ())
        return self.external(
            ir.External(
                symbol.name.removeprefix(REAL * ("library" in symbol.attributes)),
                at,
                result=shapes.result(type_.result),
                parameters=tuple(map(shapes.scalar, passed)),
                variadic=type_.variadic,
                boolean=types.is_bool(type_.result),
            )
        )

    def _stand_in(self, symbol: Static, target: ir.External, span: Span) -> ir.Function:
        type_ = symbol.type
        if not isinstance(type_, types.Function) or type_.parameters is None:
            if target.name not in self._inputs:
                raise span.unsupported(f"the address of '{target.name}', which has no prototype,")
        else:
            for item in type_.result, *map(expressions.passed_as, type_.parameters):
                if isinstance(item, types.Opaque):
                    raise span.unsupported(item.name)
                if isinstance(item, types.Record):
                    raise span.unsupported(f"passing a struct by value to or from '{target.name}'")
        at = span.position()
        parameters = [
            ir.Variable(f"argument {number}", scalar, temporary=True)
            for number, scalar in enumerate(target.parameters, 1)
        ]
        result = None
        if target.result:
            result = ir.Variable(f"{target.name}()", target.result, temporary=True)
        block = ir.Block([ir.Call(at, result, ir.Address(target), tuple(parameters))])
        block.terminator = (
            ir.Unreachable(at) if self.never_returns(symbol) else ir.Return(at, result)
        )
        return ir.Function(target.name, at, target.result, parameters, [block], synthetic=True)


def _scalars(function: types.Function) -> list[ir.Scalar | None]:
    return [
        shapes.scalar(item) if types.is_scalar(item) else None
        for item in map(expressions.passed_as, function.parameters or ())
    ]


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


def _end(entry: Entry) -> int:
    if entry.bits and entry.bits.width:
        return entry.offset + (entry.bits.bit + entry.bits.width + 7) // 8
    return entry.offset + types.size_of(entry.value.type)


def _references(symbol: Symbol) -> Iterator[ir.Address]:
    if isinstance(symbol, ir.Global):
        yield from symbol.pointers.values()
    elif isinstance(symbol, ir.Function):
        for block in symbol.blocks:
            for step in (*block.instructions, block.terminator):
                yield from (item for item in ir.operands(step) if isinstance(item, ir.Address))
