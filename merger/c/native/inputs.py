"""The input of a native run as a witness, and a witness as such an input."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from merger.c.inputs import float_bits, is_outcome, number_of
from merger.debugger.c.given import ARGUMENT, FILE, VARIABLE
from merger.debugger.c.native.executor import Entry, Parts
from merger.debugger.c.native.layout import DRAW, PARTS, ZERO_ANSWER, Field
from merger.findings.finding import Value, Witness, as_text
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan

_SOURCE, _ANSWER, _OUTCOME, _BYTES = b"sdob"


class _Draw(NamedTuple):
    kind: int
    name: bytes
    data: bytes
    value: int


def _draws(entry: Entry) -> Iterator[_Draw]:
    text, at = entry.fields[Field.DRAWS], 0
    while at + DRAW.size <= len(text):
        kind, name_size, size, value = DRAW.unpack_from(text, at)
        name, at = at + DRAW.size, at + DRAW.size + name_size + size
        yield _Draw(kind, text[name : at - size], text[at - size : at], value)


def blobs_of(entry: Entry) -> Iterator[bytes | None]:
    """Each block of bytes that the run asked for, or None if there was none."""
    for draw in _draws(entry):
        if draw.kind in (_BYTES, ARGUMENT, VARIABLE, FILE):
            yield draw.data if draw.value >= 0 else None


class Tape:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sources = {
            external.name: external.result or ir.INT
            for external in plan.program.externals
            if external.is_function and plan.library.effects(external).role == "source"
        }

    def witness_of(self, entry: Entry) -> Witness:
        values: list[Value] = []
        named: dict[int, list[tuple[bytes, bytes]]] = {ARGUMENT: [], VARIABLE: [], FILE: []}
        for kind, name, data, value in _draws(entry):
            if kind == _SOURCE:
                values.append(self._drawn(int.from_bytes(name, "little"), value))
            elif kind == _OUTCOME:
                number = int.from_bytes(data, "little")
                values.append(Value(as_text(name).replace("#", f"#{number}"), value))
            elif kind not in named:
                values.append(Value(as_text(name), value, data))
            elif value >= 0:
                named[kind].append((name, data))
        return Witness(
            entry.fields[Field.STDIN_PART],
            tuple(values),
            argv=tuple(text for _, text in named[ARGUMENT]),
            env=tuple(named[VARIABLE]),
            files=tuple(named[FILE]),
        )

    def _drawn(self, site: int, bits: int) -> Value:
        call = self._plan.sites[site].step
        called = self._plan.library.called(call) if isinstance(call, ir.Call) else None
        assert called
        name, effects = called
        scalar = self._sources[name]
        return Value(name, number_of(bits % 2 ** (effects.source_bits or scalar.bits), scalar))

    def parts_of(self, witness: Witness, outcomes: bytes = b"") -> Parts:
        """The run comes near to the witness's. No call fails but by `outcomes`, and blocks of bytes
        are taken to be asked for in the usual order."""
        tape = bytearray()
        blobs = [text + b"\0" for text in (*witness.argv, *(text for _, text in witness.env))]
        blobs += (data for _, data in witness.files)
        for item in witness.values:
            if item.source == "recv":
                blobs.append(item.data)
            elif not is_outcome(item):
                tape += item.data or self._spelt(item)
        return (witness.stdin, bytes(tape), outcomes, *blobs)[:PARTS]

    def _spelt(self, item: Value) -> bytes:
        if (scalar := self._sources.get(item.source)) is None:
            return (int(item.value) % 2**64 or ZERO_ANSWER).to_bytes(8, "little")
        number = item.value
        bits = float_bits(float(number), scalar.bits) if isinstance(number, str) else number
        return int.to_bytes(bits % (1 << scalar.bits), scalar.size, "little")
