"""Prints the code that follows uninitialised bits. `merger.c.unset` has the same rules on terms.

A mask has the name of its value, with `u` after it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan, Site


class Masks:
    def __init__(
        self,
        plan: Plan,
        value: Callable[[ir.Operand], str],
        helper: Callable[[ir.Function, str], str],
    ) -> None:
        self._plan, self._unset, self._value, self._helper = plan, plan.unset, value, helper

    def of(self, operand: ir.Operand) -> str:
        return f"{self._value(operand)}u" if self._unset.has(operand) else "0"

    def on_entry(self, function: ir.Function, live: Sequence[ir.Variable]) -> str:
        """Each mask is taken once, so a call from the library finds none left over."""
        text = "".join(f"{self.of(variable)} = -1;" for variable in filter(self._unset.has, live))
        for index, variable in enumerate(function.parameters):
            if self._unset.has(variable):
                passed = f"unset_arguments[{index}]"
                text += f"{self.of(variable)} = {passed}; {passed} = 0;"
        return text

    def before(self, site: Site, step: ir.Instruction | ir.Terminator) -> str:
        operands, unset = site.operands, self._unset
        doubts = unset.doubts(step)
        sees = " && !m_blind" * doubts
        text = "".join(
            f"if ({self.of(operands[index])}{sees}) m_unset({site.number}, {index});"
            for index in unset.uses(step)
        )
        if unset.doubtful.storages and step in self._plan.aliases.effects:
            text += f"m_doubts = {doubts:d};"
        match step:
            case ir.Call() if unset.blinds(step):
                text += "m_blind = 1;"
            case ir.Call() if step not in self._plan.aliases.effects:
                callees = self._plan.aliases.callees(step)
                taken = {i for f in callees for i, p in enumerate(f.parameters) if unset.has(p)}
                for index in sorted(taken.intersection(range(len(step.arguments)))):
                    text += f"unset_arguments[{index}] = {self.of(step.arguments[index])};"
            case ir.Return(value=value) if site.function in unset.values:
                text += f"unset_result = {self.of(value) if value else 0};"
        return text

    def after(self, site: Site, step: ir.Instruction, r: str) -> str:
        """Comes after the step's own work, whose checks have passed. `r` names its result."""
        values = [self._value(operand) for operand in site.operands]
        if self._plan.aliases.written(step) & self._unset.storages:
            match step:
                case ir.Store(value=value):
                    setter = self._helper(site.function, "set_mask")
                    return f"{setter}({values[0]}, {value.type.size}, {self.of(value)});"
                case ir.Clear():
                    return f"m_initialise({values[0]}, {step.size});"
                case ir.Copy():
                    return f"m_copy_masks({values[0]}, {values[1]}, {step.size});"
        if not self._unset.has(site.result):
            return ""
        match step:
            case ir.Declare():
                return f"{r}u = -1;"
            case ir.Load() if self._plan.aliases.read(step) & self._unset.storages:
                getter = self._helper(site.function, "mask")
                return f"{r}u = {getter}({values[0]}, {step.result.type.size});"
            case ir.Call() if not self._unset.values.isdisjoint(self._plan.aliases.callees(step)):
                return f"{r}u = {0 if step in self._plan.aliases.effects else 'unset_result'};"
        return f"{r}u = {self._computed(step, values) if isinstance(step, ir.Computed) else 0};"

    def _computed(self, step: ir.Computed, values: list[str]) -> str:
        operands, result = ir.operands(step), step.result.type
        masks = [f"(u{item.type.bits}){self.of(item)}" for item in operands]
        some = " | ".join(
            mask for item, mask in zip(operands, masks, strict=True) if self._unset.has(item)
        )
        some = f"({some or masks[0]})"
        if isinstance(step, ir.Move) and step.value.type == result:
            return some
        if any(item.type.kind == "float" for item in (*operands, step.result)):
            return f"{some} != 0" if isinstance(step, ir.Compare) else f"-({some} != 0)"
        match step:
            case ir.Move(value=value):
                return f"({'s' if value.type.signed else 'u'}{value.type.bits}){some}"
            case ir.Unary(operator="~") | ir.Binary(operator="^"):
                return some
            case ir.Binary(operator="&" | "|"):
                a, b = (f"{'~' * (step.operator == '|')}{value}" for value in values)
                return f"{some} & ({masks[0]} | {a}) & ({masks[1]} | {b})"
            case ir.Binary(operator="<<" | ">>"):
                sign = "s" if result.signed and step.operator == ">>" else "u"
                moved = f"({sign}{result.bits}){masks[0]} {step.operator} {values[1]}"
                return f"{masks[1]} ? -1 : {moved}"
            case ir.Unary() | ir.Binary(operator="+" | "-" | "*"):
                return f"{some} | -{some}"
            case ir.Compare(operator="==" | "!=") if step.left.type.kind == "int":
                differing = f"(u{step.left.type.bits})({values[0]} ^ {values[1]})"
                return f"{some} && !({differing} & ~{some})"
            case ir.Compare():
                return f"{some} != 0"
        return f"-({some} != 0)"
