"""Writes the instructions that the user did not, and inserts them into a function."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from merger.frontend.c import ir
from merger.frontend.c.semantics import constants, tree, types
from merger.frontend.source import Position


class Code:
    """Appends instructions to `steps`, and folds constants. Each temporary is called `name`."""

    def __init__(self, steps: list[ir.Instruction], at: Position, name: str) -> None:
        self.steps, self.at, self._name = steps, at, name

    def temporary(self, scalar: ir.Scalar) -> ir.Variable:
        return ir.Variable(self._name, scalar, temporary=True)

    def move(self, variable: ir.Variable, value: ir.Operand | int) -> ir.Variable:
        operand = _constant(value, variable.type) if isinstance(value, int) else value
        self.steps.append(ir.Move(self.at, variable, operand))
        return variable

    def convert(self, value: ir.Operand, scalar: ir.Scalar) -> ir.Operand:
        """Between integers."""
        if value.type == scalar:
            return value
        if isinstance(value, ir.Constant):
            return _constant(value.value, scalar)
        return self.move(self.temporary(scalar), value)

    def apply(self, left: ir.Operand, operator: str, right: ir.Operand | int) -> ir.Operand:
        """A comparison gives an int."""
        right = _constant(right, left.type) if isinstance(right, int) else right
        if isinstance(left, ir.Constant) and isinstance(right, ir.Constant):
            scalar = ir.INT if operator in tree.COMPARISONS else left.type
            return _constant(constants.OPERATORS[operator](left.value, right.value), scalar)
        return self.compute(left, operator, right)

    def compute(self, left: ir.Operand, operator: str, right: ir.Operand | int) -> ir.Variable:
        """As `apply`, but it folds nothing."""
        right = _constant(right, left.type) if isinstance(right, int) else right
        compares = operator in tree.COMPARISONS
        result = self.temporary(ir.INT if compares else left.type)
        make = ir.Compare if compares else ir.Binary
        self.steps.append(make(self.at, result, operator, left, right))
        return result

    def load(self, pointer: ir.Operand, scalar: ir.Scalar) -> ir.Variable:
        self.steps.append(ir.Load(self.at, result := self.temporary(scalar), pointer))
        return result

    def call(self, callee: ir.Function | ir.External, *arguments: ir.Operand) -> ir.Variable | None:
        result = self.temporary(callee.result) if callee.result else None
        self.steps.append(ir.Call(self.at, result, ir.Address(callee), arguments))
        return result

    def store(self, pointer: ir.Operand, value: ir.Operand) -> None:
        self.steps.append(ir.Store(self.at, pointer, value))

    def check(self, failing: ir.Operand, kind: str, message: str, cwe: int = 0) -> None:
        """A finding of this `kind` if the int `failing` can be anything but zero. That ends
        the path, so it is for what C leaves undefined."""
        if failing != ir.Constant(0, ir.INT):
            self.steps.append(ir.Check(self.at, kind, failing, message, cwe=cwe))

    def warn(self, failing: ir.Operand, kind: str, message: str) -> None:
        """Like `check`, but the path goes on, so the finding hides no other."""
        self.steps.append(ir.Check(self.at, kind, failing, message, goes_on=True))


def own_steps(program: ir.Program) -> Iterator[tuple[ir.Instruction, Code]]:
    """Each instruction outside the library's models, with the code that will run before it."""
    for function in program.functions:
        if not function.library:
            yield from ((step, before) for step, before, _ in around_steps(function, "a check"))


def around_steps(function: ir.Function, name: str) -> Iterator[tuple[ir.Instruction, Code, Code]]:
    """Each instruction, with the code that will run before it and the code that will run after."""
    for block in function.blocks:
        steps: list[ir.Instruction] = []
        for step in block.instructions:
            after = Code([], step.at, name)
            yield step, Code(steps, step.at, name), after
            steps += step, *after.steps
        block.instructions = steps


def new_block(steps: Iterable[ir.Instruction], terminator: ir.Terminator) -> ir.Block:
    block = ir.Block(list(steps))
    block.terminator = terminator
    return block


def forwarder(callee: ir.Function | ir.External, own: list[ir.Variable], at: Position) -> ir.Block:
    """The body of a function that only calls another."""
    code = Code([], at, f"{callee.name}()")
    result = code.call(callee, *own)
    return new_block(code.steps, ir.Return(at, result))


def new_global(name: str, scalar: ir.Scalar, at: Position) -> ir.Address:
    return ir.Address(ir.Global(name, scalar, scalar.size, at, alignment=scalar.size))


def _constant(value: int, scalar: ir.Scalar) -> ir.Constant:
    return ir.Constant(types.wrap(int(value), scalar.bits, scalar.signed), scalar)
