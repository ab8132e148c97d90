"""Straight-line code that the user did not write."""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.semantics import constants, tree, types
from merger.frontend.source import Position


class Code:
    """Appends instructions to `steps`, and folds constants. Each temporary is called `name`."""

    def __init__(self, steps: list[ir.Instruction], at: Position, name: str) -> None:
        self.steps, self.at, self._name = steps, at, name

    def temporary(self, scalar: ir.Scalar) -> ir.Variable:
        return ir.Variable(self._name, scalar, temporary=True)

    def convert(self, value: ir.Operand, scalar: ir.Scalar) -> ir.Operand:
        """Between integers."""
        if value.type == scalar:
            return value
        if isinstance(value, ir.Constant):
            return _constant(value.value, scalar)
        self.steps.append(ir.Move(self.at, result := self.temporary(scalar), value))
        return result

    def apply(self, left: ir.Operand, operator: str, right: ir.Operand | int) -> ir.Operand:
        """A comparison gives an int."""
        right = _constant(right, left.type) if isinstance(right, int) else right
        compares = operator in tree.COMPARISONS
        scalar = ir.INT if compares else left.type
        if isinstance(left, ir.Constant) and isinstance(right, ir.Constant):
            return _constant(constants.OPERATORS[operator](left.value, right.value), scalar)
        make, result = ir.Compare if compares else ir.Binary, self.temporary(scalar)
        self.steps.append(make(self.at, result, operator, left, right))
        return result

    def check(self, failing: ir.Operand, kind: str, message: str, cwe: int = 0) -> None:
        if failing != ir.Constant(0, ir.INT):
            self.steps.append(ir.Check(self.at, kind, failing, message, cwe=cwe))


def new_global(name: str, scalar: ir.Scalar, at: Position) -> ir.Address:
    return ir.Address(ir.Global(name, scalar, scalar.size, at, alignment=scalar.size))


def _constant(value: int, scalar: ir.Scalar) -> ir.Constant:
    return ir.Constant(types.wrap(int(value), scalar.bits, scalar.signed), scalar)
