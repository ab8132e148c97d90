"""Prints the function that runs a piece of inline assembly."""

from __future__ import annotations

from merger.debugger.c.printing.syntax import string, type_of
from merger.frontend.c import ir


def define(name: str, assembly: ir.Assembly) -> str:
    """Each operand has room for the widest access. The registers that a callee must keep are saved,
    whatever the clobbers say."""
    parameters, declarations, listed = ["u64 output"], "", []
    for index, operand in enumerate(assembly.operands):
        value = f"v{index}[0]"
        if operand.constant is not None:
            value = f"({type_of(operand.type)}){operand.constant % 2**64}ul"
        else:
            parameters += [f"u64 p{index}"] * operand.is_passed
            first = f"p{index}" if operand.is_passed else "0"
            declarations += f"{type_of(operand.type)} v{index}[8] = {{{first}}};"
        listed.append(f"{string(operand.constraint.encode())}({value})")
    count, clobbers = assembly.output_count, [string(each.encode()) for each in assembly.clobbers]
    sections = " : ".join(map(", ".join, (listed[:count], listed[count:], clobbers)))
    kept = "".join(f"kept[{index}] = v{index}[0];" for index in range(count))
    return (
        f"static u64 {name}({', '.join(parameters)}) {{ static u64 kept[{count + 1}];"
        f"if (output) return kept[output]; {declarations} __builtin_unwind_init();"
        f"__asm__ volatile({string(assembly.template.encode())} : {sections});"
        f"{kept} return kept[0]; }}"
    )
