"""Prints arithmetic with the checks for its faults. `r` names the place for the result."""

from __future__ import annotations

from merger.debugger.c.printing.syntax import fault, type_of
from merger.frontend.c import ir
from merger.frontend.c.analysis.faults import MISALIGNED
from merger.frontend.c.analysis.plan import Site

_OVERFLOWS = {"+": "add", "-": "sub", "*": "mul"}


def binary(
    site: Site, step: ir.Binary, kinds: tuple[str, ...], r: str, left: str, right: str
) -> str:
    scalar = step.result.type
    if scalar.kind == "float":
        zero = "".join(f"if ({right} == 0) {fault(kind, site)}" for kind in kinds)
        return f"{zero} {r} = {left} {step.operator} {right};"
    if kinds and step.operator in _OVERFLOWS:
        test = f"__builtin_{_OVERFLOWS[step.operator]}_overflow({left}, {right}, &{r})"
        return f"if ({test}) {fault(kinds[0], site, left, right)}"
    lowest = f"({type_of(scalar)})((u{scalar.bits})1 << {scalar.bits - 1})"
    tests = {
        "division-by-zero": f"{right} == 0",
        "signed-overflow": f"{right} == -1 && {left} == {lowest}",
        "invalid-shift": f"(u128){right} >= {scalar.bits}",
    }
    if step.operator == "<<" and scalar.signed:
        tests["invalid-shift"] += f" || {left} >> ({scalar.bits - 1} - {right})"
    checks = "".join(f"if ({tests[kind]}) {fault(kind, site, left, right)}" for kind in kinds)
    return f"{checks} {r} = {left} {step.operator} {right};"


def move(site: Site, step: ir.Move, kinds: tuple[str, ...], r: str, value: str) -> str:
    target = step.result.type
    work = f"{r} = ({type_of(target)}){'(s64)' * (target.kind == 'pointer')}{value};"
    if not kinds:
        return work
    if step.value.type.kind == "int":
        lost = f"__builtin_add_overflow({value}, 0, &{r})"
        return f"if ({lost}) {fault(kinds[0], site, value, r)}"
    above = f"0x1p{target.bits - target.signed}L"
    below = f"{value} + {above} > -1" if target.signed else f"{value} > -1"
    return f"if (!({below} && {value} < {above})) {fault(kinds[0], site)} {work}"


def distance(site: Site, step: ir.Offset, index: str) -> str:
    """Sets `bytes` for an offset whose index may be too large."""
    most = step.farthest_index
    far = fault("pointer-overflow", site, index) if step.kept else f" bytes = {ir.SATURATED}ul;"
    test = f"{index} > {most} || {index} < -{most}"
    return f"u64 bytes = {index} * {step.scale % 2**64}ul; if ({test}) {far}"


def aligned(site: Site, pointer: str, wanted: ir.Alignment) -> str:
    failure = fault(MISALIGNED, site, str(wanted.modulus), str(wanted.remainder), pointer)
    return f"if ((u64){pointer} % {wanted.modulus} != {wanted.remainder}) {failure}"
