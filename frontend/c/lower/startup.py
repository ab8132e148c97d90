"""What the C runtime does around `main`: its arguments, constructors and destructors."""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.lower.code import around_steps, new_block, new_global
from merger.frontend.c.lower.symbols import Symbols
from merger.frontend.c.semantics import types
from merger.frontend.source import Position

_PROGRAM_NAME = b"program\0"


def start_function(symbols: Symbols, entry: str) -> ir.Function:
    symbol = symbols.find_entry(entry)
    function = symbols.resolve(symbol, symbol.span)
    if not isinstance(function, ir.Function):
        raise symbol.span.error(f"'{entry}' cannot be both the entry and an input function")
    if isinstance(getattr(symbol.type, "result", None), types.Record):
        raise symbol.span.error(f"the entry function '{entry}' must not return a struct")
    at = function.at
    command_line = _command_line(at, symbols.target.char_signed)
    arguments = command_line[: len(function.parameters)]
    if function.parameters and entry != "main":
        raise symbol.span.error(f"the entry function '{entry}' must take no parameters")
    if [item.type for item in function.parameters] != [item.type for item in arguments]:
        raise symbol.span.error("main must take no parameters, or (int, char **[, char **])")

    result = ir.Variable(f"{entry}()", ir.INT, True) if function.result == ir.INT else None
    if arguments and symbols.has_library_function("__merger_start"):
        arguments = ir.Address(function), *command_line[1:]
        function = symbols.library_function("__merger_start")
    if symbols.has_library_function("exit"):
        leave = ir.Address(symbols.library_function("exit"))
    else:
        leave = ir.Address(symbols.external(ir.External("exit", at, parameters=(ir.INT,))))
    call = ir.Call(at, result, ir.Address(function), arguments)
    status = result or ir.Constant(0, ir.INT)
    block = new_block([call, ir.Call(at, None, leave, (status,))], ir.Unreachable(at))
    return ir.Function("start", at, blocks=[block], synthetic=True)


def _command_line(at: Position, char_signed: bool) -> tuple[ir.Operand, ...]:
    size = len(_PROGRAM_NAME)
    text = ir.Array(ir.Scalar("int", 1, char_signed), size)
    name = ir.Global("argv[0]", text, size, at, _PROGRAM_NAME)
    argv = ir.Global("argv", ir.Array(ir.POINTER, 2), 16, at, alignment=8)
    argv.pointers[0] = ir.Address(name)
    envp = ir.Global("envp", ir.Array(ir.POINTER, 1), 8, at, alignment=8)
    return ir.Constant(1, ir.INT), ir.Address(argv), ir.Address(envp)


def in_turn(symbols: Symbols, attribute: str) -> list[ir.Function]:
    """The constructors or the destructors: by priority, then by file, then by place."""
    hooks = [
        ((symbol.priorities[attribute], number, symbol.span.at.start), symbol)
        for number, unit in enumerate(symbols.units)
        for symbol in unit.linked.values()
        if attribute in symbol.priorities and symbol.definition is not None
    ]
    found = (symbols.resolve(x, x.span) for _, x in sorted(hooks, key=lambda hook: hook[0]))
    return [function for function in found if isinstance(function, ir.Function)]


def call_first(start: ir.Function, constructors: list[ir.Function]) -> None:
    start.blocks[0].instructions[:0] = map(_call, constructors)


def finisher(destructors: list[ir.Function]) -> ir.Function:
    """Calls them once, even if one of them calls `exit`."""
    at = destructors[0].at
    flag, begun = new_global("exiting", ir.INT, at), ir.Variable("exiting", ir.INT, temporary=True)
    end = new_block([], ir.Return(at, None))
    steps = ir.Store(at, flag, ir.Constant(1, ir.INT)), *map(_call, destructors)
    work = new_block(steps, ir.Jump(at, end))
    test = ir.Branch(at, begun, end, work, at, at, hidden=True)
    entry = new_block([ir.Load(at, begun, flag)], test)
    return ir.Function("destructors", at, blocks=[entry, work, end], synthetic=True)


def call_before_exit(function: ir.Function, finish: ir.Function) -> None:
    for step, before, _ in around_steps(function, ""):
        match step:
            case ir.Call(callee=ir.Address(symbol=ir.External(name="exit"))):
                before.steps.append(_call(finish, step.at))


def _call(function: ir.Function, at: Position | None = None) -> ir.Instruction:
    if function.parameters:
        return ir.Refuse(function.at, "a constructor or destructor with parameters")
    return ir.Call(at or function.at, None, ir.Address(function), ())
