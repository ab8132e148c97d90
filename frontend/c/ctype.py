"""Gives the program its own copy of the table behind glibc's `isdigit` and its relatives.

The macros index a table that `__ctype_b_loc` points to. As an ordinary constant of the program,
the table needs no model, and an index outside it is an ordinary out-of-bounds read.
"""

from __future__ import annotations

import string

from frontend.c import ir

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
_FIRST, _COUNT = -128, 384


def embed_ctype_table(program: ir.Program) -> None:
    external = next((item for item in program.externals if item.name == "__ctype_b_loc"), None)
    if external is None:
        return
    data = b"".join(_classes_of(code).to_bytes(2) for code in range(_FIRST, _FIRST + _COUNT))
    shape = ir.Array(ir.Scalar("int", 2), _COUNT)
    table = ir.Global("the ctype.h table", shape, len(data), external.at, data, read_only=True)
    pointers = {0: ir.Address(table, -2 * _FIRST)}
    pointer = ir.Global("__ctype_b", ir.POINTER, 8, external.at, b"", pointers, read_only=True)
    program.globals += [table, pointer]
    for function in program.functions:
        for block in function.blocks:
            for index, step in enumerate(block.instructions):
                if isinstance(step, ir.Call) and step.callee == ir.Address(external):
                    result = step.result or ir.Variable("", ir.POINTER, temporary=True)
                    block.instructions[index] = ir.Move(step.at, result, ir.Address(pointer))


def _classes_of(code: int) -> int:
    return sum(1 << bit for bit, text in enumerate(_CLASSES) if code >= 0 and chr(code) in text)
