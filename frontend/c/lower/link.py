"""Lowers each function and object once something reaches it, and runs the passes over them all."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import steps_in
from merger.frontend.c.library.copies import copy_library_calls
from merger.frontend.c.lower import shapes, startup, statements, windows
from merger.frontend.c.lower.passes import failures, jumps, members, returns, stack
from merger.frontend.c.lower.passes.linked import Linked
from merger.frontend.c.lower.symbols import Symbol, Symbols
from merger.frontend.c.semantics import constants, tree
from merger.frontend.source import InputError


class Linker(Symbols):
    def program(self, start: ir.Function) -> ir.Program:
        """A pass may bring in more of the library, so what is reached is gathered anew."""
        startup.call_first(start, startup.in_turn(self, "constructor"))
        if destructors := startup.in_turn(self, "destructor"):
            finish = startup.finisher(destructors[::-1])
            for function in self._reached(start, finish).functions:
                startup.call_before_exit(function, finish)
        linked = Linked(self._reached(start))
        members.carry_windows(linked, self)
        returns.check_results(linked)
        stack.check_depth(linked)
        failures.add_failures(self._reached(start), self.library_function)
        for function in self._reached(start).functions:
            if not function.library:
                copy_library_calls(function)
        program = self._reached(start)
        return self._reached(start) if jumps.lower_jumps(program) else program

    def _reached(self, start: ir.Function, *more: ir.Function) -> ir.Program:
        program = ir.Program(start, [], [], [], self.target.char_signed)
        found: list[Symbol] = [start, *more]
        seen = set(found)
        for symbol in found:
            if isinstance(content := self.unbuilt.pop(symbol, None), InputError):
                raise content
            operands: Iterable[ir.Operand] = ()
            match symbol:
                case ir.Function():
                    if isinstance(content, tree.Body):
                        statements.lower_body(self, symbol, content)
                    program.functions.append(symbol)
                    operands = chain.from_iterable(map(ir.operands, steps_in(symbol)))
                case ir.Global():
                    if isinstance(content, list):
                        self._fill(symbol, content)
                    program.globals.append(symbol)
                    operands = symbol.pointers.values()
                case ir.External():
                    program.externals.append(symbol)
            for item in operands:
                if isinstance(item, ir.Address) and item.symbol not in seen:
                    seen.add(item.symbol)
                    found.append(item.symbol)
        return program

    def _fill(self, target: ir.Global, entries: list[tree.Entry]) -> None:
        data = bytearray(max((entry.end for entry in entries), default=0))
        for entry in entries:
            (offset, node, bits), end = entry, entry.end
            if isinstance(node, tree.String):
                data[offset:end] = node.data
                continue
            value = constants.evaluate(node, initializer=True)
            assert value is not None
            if isinstance(value, constants.Location):
                if isinstance(value.base, tree.String):
                    base = self.string(value.base)
                elif self.is_absent(value.base):
                    continue
                else:
                    base = self.address(value.base, node.span)
                target.pointers[offset] = ir.Address(base.symbol, value.offset)
                if window := windows.constant_window(self, node):
                    target.windows[offset] = window
                continue
            number = shapes.constant(value, node.type).value
            if bits and bits.width:
                number = number % (1 << bits.width) << bits.bit
                number |= int.from_bytes(data[offset:end], "little")
            data[offset:end] = (number % (1 << 8 * (end - offset))).to_bytes(end - offset, "little")
        target.data = bytes(data.rstrip(b"\0"))
