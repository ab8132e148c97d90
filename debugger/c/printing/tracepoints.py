"""Describes tracepoints in a table, which runtime/tracepoints.c follows.

gcc's time goes with the number of calls, and nearly every step of a parser is traced. So the
variables that tracepoints read lie in one struct, and a record waits until something could change
its values or come before it in the journal. One call then writes all that have waited:

    v.a = v.n + 1; v.b = (u8)v.a; m_trace(40);    two events and their two results
"""

from __future__ import annotations

import os
from array import array
from collections.abc import Iterable, Sequence

from merger.debugger.c import records
from merger.debugger.c.printing.syntax import string, type_of
from merger.debugger.c.protocol import Entry, Item
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan, Site
from merger.frontend.c.analysis.regions import Entrance, Outlet

_LONG_DOUBLE_BYTES = 10 if os.uname().machine == "x86_64" else 16


class Tracepoints:
    """With `labels`, each event is written at once, and a symbol for gdb follows it."""

    def __init__(self, plan: Plan, labels: bool) -> None:
        self._plan, self._labels = plan, labels
        self._table = array("I")
        self._comparisons = 0
        self._first = self._last = 0
        """Where the waiting entries begin, and where the last of them does."""
        self._read: set[ir.Operand] = set()
        self._places: dict[ir.Operand, tuple[int, int | None]] = {}
        """The offsets of a value and of its mask."""
        self.stop_labels: list[str] = []

    def table(self) -> str:
        data = string(self._table.tobytes())
        flags = f'u8 m_watched[{self._comparisons + 1}] __attribute__((section("merger_sites")));'
        return f"const char m_tracepoints[] __attribute__((aligned(4))) = {data}; {flags}"

    def declare(self, held: Iterable[tuple[ir.Operand, bool]]) -> tuple[str, dict[ir.Operand, str]]:
        """Begins a function, given what its entries may read and which of that has a mask.
        Returns the struct's declaration, and the names in it."""
        self._places, names, fields, offset = {}, {}, [], 0
        for index, (operand, masked) in enumerate(sorted(held, key=lambda it: -it[0].type.size)):
            scalar, names[operand] = operand.type, f"v.a{index}"
            self._places[operand] = offset, offset + scalar.size if masked else None
            fields.append(f"{type_of(scalar)} a{index};" + f"u{scalar.bits} a{index}u;" * masked)
            offset += scalar.size * (1 + masked)
        return f"struct {{ {''.join(fields)} }} v; frame.values = (ptr)&v;" * bool(fields), names

    def event(self, site: Site, more: Sequence[ir.Operand] = (), second: bool = False) -> str:
        """`more` follows the operands. Under `labels`, it returns the text that stops there."""
        operands = [*records.recorded_operands(site).values(), *more]
        kind = Entry.DECISION if isinstance(site.step, ir.Branch) else Entry.PLAIN
        flags = Entry.KEYED * records.is_keyed(site, self._plan)
        flags |= Entry.OF_REGION * isinstance(site.step, Entrance | Outlet)
        self._add(kind | flags, 2 * site.number + second, self._items(site, operands))
        if not self._labels:
            return ""
        self.stop_labels.append(f"m_stop_{len(self.stop_labels)}")
        return f"if ({self.flush().rstrip(';')}) {{ {label(self.stop_labels[-1])} }}"

    def result(self, site: Site, result: ir.Variable | None) -> None:
        self._add(Entry.OUTCOME, 2 * site.number, self._items(site, [result] if result else []))

    def comparison(self, step: ir.Compare) -> None:
        """For native runs, which try to make its operands equal."""
        left, right = sorted((step.left, step.right), key=lambda it: isinstance(it, ir.Constant))
        if isinstance(left, ir.Variable) and left.type.kind != "pointer" and left.type.size <= 8:
            self._read |= {left, right}
            if isinstance(right, ir.Constant):
                other = [*reversed(divmod(right.value % 2**left.type.bits, 2**32))]
            else:
                other = [self._item(right)]
            self._add(Entry.COMPARISON, self._comparisons, [self._item(left), *other])
            self._comparisons += 1

    def before_setting(self, variable: ir.Variable) -> str:
        return self.flush() if variable in self._read else ""

    def flush(self) -> str:
        if (first := self._first) == len(self._table):
            return ""
        self._table[self._last] |= Entry.LAST
        self._first = len(self._table)
        self._read.clear()
        return f"m_trace({first});"

    def _add(self, kind: int, code: int, items: Sequence[int]) -> None:
        self._last = len(self._table)
        self._table.extend([len(items) << 8 | kind, code, *items])

    def _items(self, site: Site, operands: Sequence[ir.Operand]) -> list[int]:
        items = []
        for operand in operands:
            items.append(self._item(operand))
            if (mask := self._places[operand][1]) is not None:
                items.append(mask << 8 | operand.type.size)
        objects = [site.operands[index] for index in records.object_operands(site, self._plan)]
        self._read.update(operands, objects)
        return items + [self._places[pointer][0] << 8 | Item.OBJECT for pointer in objects]

    def _item(self, operand: ir.Operand) -> int:
        scalar = operand.type
        size = min(scalar.size, _LONG_DOUBLE_BYTES) if scalar.kind == "float" else scalar.size
        return self._places[operand][0] << 8 | (Item.POINTER if scalar.kind == "pointer" else size)


def read_by(site: Site, plan: Plan) -> list[ir.Operand]:
    """The operands that a tracepoint at `site` reads."""
    objects = (site.operands[index] for index in records.object_operands(site, plan))
    return [*records.recorded_operands(site).values(), *objects]


def label(name: str) -> str:
    text = f".globl {name}; .type {name}, %function; {name}: nop; .size {name}, . - {name}"
    return f'__asm__("{text}");'
