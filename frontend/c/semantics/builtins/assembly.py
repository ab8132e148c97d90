"""Gives inline assembly a meaning.

A template that does nothing is exact. One that computes with integers in registers becomes the call
of a function without a model, which runs the real instructions. Any other could reach memory or the
kernel with values from a solver, so it is refused.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.semantics import constants, literals, operators, tree, types
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Expression
from merger.frontend.c.syntax import nodes
from merger.frontend.c.syntax.tokens import Span

_NAME = "inline assembly"
# These are x86-64's. None jumps, or touches memory other than its operands, as `movsb` does.
_MNEMONIC = re.compile(
    r"(?!movs[bwl]$)"
    r"(?:mov(?:abs|[sz][bwlx])?|xchg|xadd|cmpxchg|bswap|ad[cd]|sub|sbb|inc|dec|neg|not|andn?|x?or"
    r"|i?mul|i?div|mulx|cmp|test|s[ah][lr]x?|sh[lr]d|r[oc][lr]|bs[fr]|[lt]zcnt|popcnt|crc32"
    r"|bzhi|pdep|pext|(?:set|cmov)n?(?:[abgl]e?|[ceopsz])|nop)[bwlq]?"
    r"|cltd|cltq|cqto|cdq|cqo|clc|stc|cpuid|rdtscp?|xgetbv|[lms]fence|pause"
)
_REGISTER = r"(?:[re]?(?:[a-d]x|[sd]i)|[a-d][lh]|[sd]il|r(?:[89]|1[0-5])[dwb]?)"
_ARGUMENT = re.compile(rf"%[bhwkq]?\d+|%%{_REGISTER}|\$-?(?:0x[0-9a-fA-F]+|\d+)")
_CLOBBER = re.compile(rf"%?{_REGISTER}|cc|memory")
_CONSTRAINT = re.compile(r"([=+]?[&%]*)(@cc[a-z]+|\d+|[rqQRabcdSDgminIJKLMNeZ]+)")
_IN_REGISTER, _IMMEDIATE = "rqQRabcdSD", "inIJKLMNeZ"


class _Operand(NamedTuple):
    constraint: str
    value: Expression

    @property
    def is_in_memory(self) -> bool:
        return self.constraint.lstrip("=+&%") == "m"


def check(scope: Scope, node: nodes.Assembly) -> Expression:
    span, bindings = node.coord, tree.Bindings()
    names = [item.name for item in (*node.outputs, *node.inputs)]

    def numbered(text: str) -> str:
        for number, name in enumerate(names):
            text = text.replace(f"[{name}]", str(number)) if name else text
        return text

    data = literals.string(node.template.value, span, scope.unit.target).data
    template = "" if node.is_idle else _instructions(numbered(data[:-1].decode("latin-1")), span)
    outputs, inputs = (
        [_Operand(numbered(item.constraint), scope.check(item.expression)) for item in items]
        for items in (node.outputs, node.inputs)
    )
    outputs = [_Operand(text, _place(value, bindings, span)) for text, value in outputs]
    steps = None if template else _passed_through(outputs, inputs, bindings, span)
    if steps is None:
        if not scope.unit.target.x86_64 or not all(map(_CLOBBER.fullmatch, node.clobbers)):
            raise span.unsupported(_NAME)
        steps = _run(template, _with_updates(node, outputs), inputs, node.clobbers, span)
    return bindings.around(tree.Comma(types.INT, span, steps, constants.zero(types.INT, span)))


def _instructions(template: str, span: Span) -> str:
    """With one thread, `lock` changes nothing."""
    lines = []
    for line in re.split(r"[;\n]", re.sub(r"\block\b", "", template)):
        if words := line.split(None, 1):
            arguments = [word.strip() for rest in words[1:] for word in rest.split(",")]
            if not _MNEMONIC.fullmatch(words[0]) or not all(map(_ARGUMENT.fullmatch, arguments)):
                raise span.unsupported(_NAME)
            lines.append(f"{words[0]} {', '.join(arguments)}")
    return "\n".join(lines)


def _place(output: Expression, bindings: tree.Bindings, span: Span) -> Expression:
    """An lvalue that is located once, ahead of the instructions."""
    if not operators.is_lvalue(output):
        raise span.unsupported(_NAME)
    if isinstance(output, tree.Name) or operators.bit_width(output) is not None:
        return output
    address = bindings.bind(operators.address_of(output, span), span, copied=True)
    return operators.dereference(address, span)


def _passed_through(
    outputs: Sequence[_Operand], inputs: Sequence[_Operand], bindings: tree.Bindings, span: Span
) -> list[Expression] | None:
    """What no instruction at all makes of the outputs. None if one gets what a register held."""
    tied = {item.constraint: item.value for item in inputs}
    written = {
        str(number): item.value
        for number, item in enumerate(outputs)
        if item.constraint.startswith("=") and not item.is_in_memory
    }
    if not all(key in tied and _keeps_bits(tied[key], to) for key, to in written.items()):
        return None
    for item in inputs:
        if not item.is_in_memory or tree.has_effects(item.value):
            tied[item.constraint] = bindings.bind(operators.rvalue(item.value), span, copied=True)
    read = [x.value for x in outputs if x.constraint.startswith("+") and not x.is_in_memory]
    return read + [
        operators.assign(target, operators.cast(tied[key], target.type, span), span)
        for key, target in written.items()
    ]


def _keeps_bits(value: Expression, target: Expression) -> bool:
    both = operators.rvalue(value).type, target.type
    is_integral = all(isinstance(each, (types.Integer, types.Pointer)) for each in both)
    return is_integral and types.size_of(both[0]) == types.size_of(both[1])


def _with_updates(node: nodes.Assembly, outputs: Sequence[_Operand]) -> list[_Operand]:
    """Operands in memory are passed as copies. So `"=m"(x) : "m"(x)` must become `"+m"(x)`."""
    read = [item.expression.coord.words for item in node.inputs if item.constraint == "m"]
    written = [item.expression.coord.words for item in node.outputs]
    return [
        item._replace(constraint="+m") if item.is_in_memory and words in read else item
        for words, item in zip(written, outputs, strict=True)
    ]


def _run(
    template: str,
    outputs: Sequence[_Operand],
    inputs: Sequence[_Operand],
    clobbers: Sequence[str],
    span: Span,
) -> list[Expression]:
    """The calls that `ir.Assembly` describes."""
    described = [_describe(item, span) for item in (*outputs, *inputs)]
    assembly = ir.Assembly(template, len(outputs), tuple(described), tuple(clobbers))
    pairs = zip((*outputs, *inputs), described, strict=True)
    given = [item.value for item, operand in pairs if operand.is_passed]
    type_ = types.Function(types.SIZE, (types.SIZE,) * (1 + len(given)))
    callee = tree.Name(type_, span, tree.Static(_NAME, type_, span, False, assembly=assembly))

    def output(number: int) -> Expression:
        zeros = [constants.zero(types.SIZE, span)] * len(given)
        arguments = [tree.Number(types.SIZE, span, number), *(zeros if number else given)]
        return operators.call(callee, arguments, span)

    assigned = [operators.assign(item.value, output(n), span) for n, item in enumerate(outputs)]
    return assigned or [output(0)]


def _describe(operand: _Operand, span: Span) -> ir.AssemblyOperand:
    """Where the constraint leaves a choice, this takes a register."""
    type_, found = operand.value.type, _CONSTRAINT.fullmatch(operand.constraint)
    if not found or not isinstance(type_, types.Integer) or type_.size > 8:
        raise span.unsupported(_NAME)
    marks, letters = found.groups()
    scalar = ir.Scalar("int", type_.size, type_.signed)
    if letters[0] in "@0123456789" or letters == "m":
        return ir.AssemblyOperand(operand.constraint, scalar)
    letters = letters.replace("g", "ri")
    registers = "".join(letter for letter in letters if letter in _IN_REGISTER)
    immediates = "".join(letter for letter in letters if letter in _IMMEDIATE)
    if immediates and isinstance(value := constants.evaluate(operand.value), int):
        return ir.AssemblyOperand(marks + immediates + registers, scalar, value)
    if not registers:
        raise span.unsupported(_NAME)
    return ir.AssemblyOperand(marks + registers, scalar)
