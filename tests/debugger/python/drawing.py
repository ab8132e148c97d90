"""Prepares entries and draws their inputs in this process, without the tracer."""

import ast

from merger.debugger.python.inputs import entries
from merger.debugger.python.prelude import makers
from merger.debugger.python.tracer import primitives


def start(module, draws=(), name="target", limit=4, **factories):
    primitives.forced.clear()
    primitives.forced.extend(draws)
    return entries.prepare(module, name, limit, factories)


def read(instance, name):
    """What the tracer does when a field is read."""
    maker = primitives.lazy[id(instance)][1].pop(name, None)
    return makers.initialise(instance, name, maker) if maker else getattr(instance, name)


def replay(module, code):
    """The value of the last statement. The module's own names must be left alone."""
    tree = block = ast.parse(code)
    while isinstance(block.body[-1], ast.With):
        block = block.body[-1]
    assert isinstance(block.body[-1], ast.Expr)
    block.body[-1] = ast.Assign([ast.Name("outcome_", ast.Store())], block.body[-1].value)
    space = dict(vars(module))
    exec(compile(ast.fix_missing_locations(tree), "<input>", "exec"), space)
    assert all(space[name] is value for name, value in vars(module).items())
    return space["outcome_"]
