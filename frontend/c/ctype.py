"""Gives the program its own copies of the tables behind ctype.h and `strerror`.

glibc's macros index a table that a function such as `__ctype_b_loc` points to. As an ordinary
constant of the program, it needs no model, and an index outside it is an out-of-bounds read.
"""

from __future__ import annotations

import os
import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from merger.frontend.c import ir

_GRAPHIC = string.ascii_letters + string.digits + string.punctuation
_CONTROL = "".join(map(chr, [*range(32), 127]))
_CLASSES = (  # in the order of glibc's bits, which it stores big-endian
    string.ascii_uppercase,
    string.ascii_lowercase,
    string.ascii_letters,
    string.digits,
    string.hexdigits,
    string.whitespace,
    _GRAPHIC + " ",
    _GRAPHIC,
    " \t",
    _CONTROL,
    string.punctuation,
    string.ascii_letters + string.digits,
)
_CHARACTERS = range(-128, 256)
_ERRORS, _ERROR_BYTES = range(134), 64  # as in library/source/errors.c


def _classes_of(code: int) -> bytes:
    bits = (1 << bit for bit, text in enumerate(_CLASSES) if code >= 0 and chr(code) in text)
    return sum(bits).to_bytes(2)


def _in_case(change: Callable[[bytes], bytes], code: int) -> bytes:
    changed = code if code == -1 else change(bytes([code % 256]))[0]
    return changed.to_bytes(4, "little", signed=True)


def _error_text(number: int) -> bytes:
    return os.strerror(number).encode()[: _ERROR_BYTES - 1].ljust(_ERROR_BYTES, b"\0")


@dataclass(frozen=True)
class _Table:
    name: str
    element: ir.Shape
    indices: range
    entry: Callable[[int], bytes]


_TABLES = {
    "__ctype_b_loc": _Table("the ctype.h table", ir.Scalar("int", 2), _CHARACTERS, _classes_of),
    "__ctype_tolower_loc": _Table(
        "the table of tolower", ir.INT, _CHARACTERS, partial(_in_case, bytes.lower)
    ),
    "__ctype_toupper_loc": _Table(
        "the table of toupper", ir.INT, _CHARACTERS, partial(_in_case, bytes.upper)
    ),
    "__merger_error_texts": _Table(
        "the text from strerror", ir.Array(ir.BYTE, _ERROR_BYTES), _ERRORS, _error_text
    ),
}


def embed_ctype_table(program: ir.Program) -> None:
    """Replaces each call that asks for a table by the address of a pointer to it."""
    pointers: dict[ir.Operand, ir.Address] = {
        ir.Address(external): _embed(program, external, _TABLES[external.name])
        for external in program.externals
        if external.name in _TABLES
    }
    program.externals[:] = [item for item in program.externals if item.name not in _TABLES]
    for function in program.functions if pointers else ():
        for block in function.blocks:
            for index, step in enumerate(block.instructions):
                if isinstance(step, ir.Call) and step.callee in pointers:
                    result = step.result or ir.Variable("", ir.POINTER, temporary=True)
                    block.instructions[index] = ir.Move(step.at, result, pointers[step.callee])


def _embed(program: ir.Program, external: ir.External, table: _Table) -> ir.Address:
    data = b"".join(map(table.entry, table.indices))
    shape = ir.Array(table.element, len(table.indices))
    entries = ir.Global(table.name, shape, len(data), external.at, data, read_only=True)
    pointers = {0: ir.Address(entries, -table.indices.start * table.element.size)}
    pointer = ir.Global(external.name, ir.POINTER, 8, external.at, b"", pointers, read_only=True)
    program.globals += [entries, pointer]
    return ir.Address(pointer)
