"""Gives the program its own copies of the tables behind ctype.h and `strerror`.

glibc's macros index a table that a function such as `__ctype_b_loc` points to. As an ordinary
constant of the program, it needs no model, and an index outside it is an out-of-bounds read.
"""

from __future__ import annotations

import ctypes
import os

from merger.frontend.c import ir

_CHARACTERS = range(-128, 256)
_ERRORS, _ERROR_BYTES = range(134), 64  # as in library/source/strings/errors.c
_CTYPE = {  # a name, an element, and which pointer it is in <bits/types/__locale_t.h>
    "__ctype_b_loc": ("the ctype.h table", ir.Scalar("int", 2), 13),
    "__ctype_tolower_loc": ("the table of tolower", ir.INT, 14),
    "__ctype_toupper_loc": ("the table of toupper", ir.INT, 15),
}
_ASKING = {*_CTYPE, "__merger_error_texts"}


def _table(function: str) -> tuple[str, ir.Shape, range, bytes]:
    """Its name, element, indices and bytes, as glibc has them in the C locale."""
    if function not in _CTYPE:
        texts = (os.strerror(number).encode()[: _ERROR_BYTES - 1] for number in _ERRORS)
        data = b"".join(text.ljust(_ERROR_BYTES, b"\0") for text in texts)
        return "the text from strerror", ir.Array(ir.BYTE, _ERROR_BYTES), _ERRORS, data
    name, element, member = _CTYPE[function]
    libc = ctypes.CDLL("libc.so.6")
    libc.newlocale.restype = ctypes.POINTER(ctypes.c_void_p)
    start = libc.newlocale(0, b"C", None)[member] + _CHARACTERS.start * element.size
    return name, element, _CHARACTERS, ctypes.string_at(start, len(_CHARACTERS) * element.size)


def embed_ctype_table(program: ir.Program) -> None:
    """Replaces each call that asks for a table by the address of a pointer to it."""
    asking = [external for external in program.externals if external.name in _ASKING]
    pointers: dict[ir.Operand, ir.Address] = {ir.Address(it): _embed(program, it) for it in asking}
    program.externals[:] = [item for item in program.externals if item not in asking]
    for function in program.functions if pointers else ():
        for block in function.blocks:
            for index, step in enumerate(block.instructions):
                if isinstance(step, ir.Call) and step.callee in pointers:
                    result = step.result or ir.Variable("", ir.POINTER, temporary=True)
                    block.instructions[index] = ir.Move(step.at, result, pointers[step.callee])


def _embed(program: ir.Program, external: ir.External) -> ir.Address:
    name, element, indices, data = _table(external.name)
    shape = ir.Array(element, len(indices))
    entries = ir.Global(name, shape, len(data), external.at, data, read_only=True)
    pointers = {0: ir.Address(entries, -indices.start * element.size)}
    pointer = ir.Global(external.name, ir.POINTER, 8, external.at, b"", pointers, read_only=True)
    program.globals += [entries, pointer]
    return ir.Address(pointer)
