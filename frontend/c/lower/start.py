"""The synthetic function that stands for the C runtime's start-up code."""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.lower.link import Linker
from merger.frontend.c.semantics import types
from merger.frontend.source import Position

_PROGRAM_NAME = b"program\0"


def start_function(linker: Linker, entry: str) -> ir.Function:
    symbol = linker.find_entry(entry)
    function = linker.resolve(symbol, symbol.span)
    if not isinstance(function, ir.Function):
        raise symbol.span.error(f"'{entry}' cannot be both the entry and an input function")
    if isinstance(getattr(symbol.type, "result", None), types.Record):
        raise symbol.span.error(f"the entry function '{entry}' must not return a struct")
    at = function.at
    arguments = _command_line(at, linker.target.char_signed)[: len(function.parameters)]
    if function.parameters and entry != "main":
        raise symbol.span.error(f"the entry function '{entry}' must take no parameters")
    if [item.type for item in function.parameters] != [item.type for item in arguments]:
        raise symbol.span.error("main must take no parameters, or (int, char **[, char **])")

    status: ir.Operand = ir.Constant(0, ir.INT)
    result = None
    if function.result == ir.INT:
        status = result = ir.Variable(f"{entry}()", ir.INT, temporary=True)
    call = ir.Call(at, result, ir.Address(function), arguments)
    if arguments and linker.has_library_function("__merger_start"):
        _, *fixed = _command_line(at, linker.target.char_signed)
        starter = linker.library_function("__merger_start")
        call = ir.Call(at, result, ir.Address(starter), (ir.Address(function), *fixed))
    leave: ir.Function | ir.External
    if linker.has_library_function("exit"):
        leave = linker.library_function("exit")
    else:
        leave = linker.external(ir.External("exit", at, parameters=(ir.INT,)))
    block = ir.Block([call, ir.Call(at, None, ir.Address(leave), (status,))])
    block.terminator = ir.Unreachable(at)
    return ir.Function("start", at, blocks=[block], synthetic=True)


def _command_line(at: Position, char_signed: bool) -> tuple[ir.Operand, ...]:
    size = len(_PROGRAM_NAME)
    text = ir.Array(ir.Scalar("int", 1, char_signed), size)
    name = ir.Global("argv[0]", text, size, at, _PROGRAM_NAME)
    argv = ir.Global(
        "argv", ir.Array(ir.POINTER, 2), 16, at, b"", {0: ir.Address(name)}, alignment=8
    )
    envp = ir.Global("envp", ir.Array(ir.POINTER, 1), 8, at, alignment=8)
    return ir.Constant(1, ir.INT), ir.Address(argv), ir.Address(envp)
