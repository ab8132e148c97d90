"""Loads C text for the front end's tests, and holds every result to the IR's contract."""

from pathlib import Path

from merger.frontend.c import ir
from merger.frontend.c.load import load_program


def load(folder, text, **options):
    path = Path(folder) / "main.c"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_files([path], **options)


def load_files(paths, **options):
    program = load_program([str(path) for path in paths], **options)
    symbols = {*program.functions, *program.globals, *program.externals}
    for function in program.functions:
        _check_blocks(function)
        _check_lifetimes(function)
        for step in steps(function):
            _check_types(step, function)
            assert all(x.symbol in symbols for x in ir.operands(step) if isinstance(x, ir.Address))
    return program


def function_named(program, name):
    return next(function for function in program.functions if function.name == name)


def steps(function, kind=object):
    every = (step for block in function.blocks for step in (*block.instructions, block.terminator))
    return [step for step in every if isinstance(step, kind)]


def _check_blocks(function):
    assert {after for block in function.blocks for after in block.successors} == {
        *function.blocks[1:]
    }
    assert len(steps(function, ir.Return)) <= 1


def _check_lifetimes(function):
    """Every way to a block has the same objects alive, except where returns meet."""
    objects = {step.result for step in steps(function, ir.Allocate)}
    alive_at = {function.blocks[0]: frozenset()}
    for block in function.blocks:
        alive = set(alive_at[block])
        for step in block.instructions:
            assert objects.intersection(ir.operands(step)) <= alive, step
            if isinstance(step, ir.Allocate):
                assert step.result not in alive, step
                alive.add(step.result)
            elif isinstance(step, ir.Release):
                alive.remove(step.pointer)
        for after in block.successors:
            assert alive_at.setdefault(after, alive) == alive or _only_returns(after)


def _only_returns(block):
    last = block.terminator
    return all(isinstance(step, ir.Move) for step in block.instructions) and (
        _only_returns(last.target) if isinstance(last, ir.Jump) else isinstance(last, ir.Return)
    )


def _check_types(step, function):
    types = [operand.type for operand in ir.operands(step)]
    match step:
        case ir.Binary():
            assert types[0] == step.result.type and types[0].size >= 4, step
            assert step.operator in ("<<", ">>") or types[0] == types[1], step
        case ir.Compare():
            assert types[0] == types[1] and step.result.type == ir.INT, step
        case ir.Offset() | ir.Bound():
            assert types == [ir.POINTER, ir.LONG], step
        case ir.Load() | ir.Store() | ir.Copy() | ir.Clear():
            assert types[0] == ir.POINTER, step
        case ir.Allocate():
            assert types == [ir.SIZE], step
        case ir.Branch():
            assert types[0].kind == "int" and step.then is not step.otherwise, step
        case ir.Return():
            assert types == ([function.result] if function.result else []), step
        case ir.Call(callee=ir.Address(symbol=ir.Function() as callee)):
            assert types[1:] == [parameter.type for parameter in callee.parameters], step
            assert step.result is None or step.result.type == callee.result, step
