"""Describes a C target: its IR in source names, and C's way of writing a term."""

from __future__ import annotations

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import networkx as nx

from merger.c.target import CTarget
from merger.findings.safe import shortened
from merger.frontend.c import ir
from merger.frontend.c.analysis.carried import Round
from merger.frontend.c.analysis.cfg import steps_in, steps_of
from merger.frontend.c.analysis.plan import Checkpoint, Handover, Marker, Plan, Site
from merger.frontend.c.analysis.regions import Entrance, Outlet
from merger.frontend.source import Position
from merger.reports.explain.description import Branch, Function, Line, Program, Role, Step
from merger.reports.explain.notation import (
    ATOM,
    Name,
    Notation,
    Operator,
    cell_of,
    choice,
    infix,
    prefix,
    verbatim,
)
from merger.terms.term import BOOL, Term

_LONGEST_OPERAND = 36
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_GLOSSARY = {
    "@": "f@n: what f gave at line n",
    "`": "`e`: the value that the expression e had",
    "object(": "object(p): what p points into",
    "offset(": "offset(p): how many bytes p points into its object; if p is a number, its value",
    "remaining(": "remaining(stdin): how many bytes are unread, or below 0 after the end was met",
    "bits(": "bits(x, i, n): n bits of x, from bit i upwards",
}


def describe(target: CTarget, with_functions: bool = True) -> Program:
    """The functions' graphs take long to make."""
    plan = target.plan
    written = [each for each in plan.program.functions if with_functions and not each.synthetic]
    return Program(
        functions=[_function(function, plan) for function in written],
        breakpoints=_breakpoints(plan),
        branches=_branches(plan),
        notation=notation(target.objects.name_of),
        branch_goals=target.branch_goals,
        findings=target.findings,
        glossary=_GLOSSARY,
    )


# Breakpoint locations and branches

_UNSHOWN = Checkpoint | Round | Entrance | Outlet


def _line(at: Position) -> Line:
    return at.file, at.line


def _breakpoints(plan: Plan) -> dict[Line, set[Role]]:
    lines: dict[Line, set[Role]] = defaultdict(set)
    for site in plan.sites:
        if site.traced and not site.function.synthetic and not isinstance(site.step, _UNSHOWN):
            lines[_line(site.step.at)].update(_roles(site, plan))
    return {line: roles or {"assignment"} for line, roles in lines.items()}


def _roles(site: Site, plan: Plan) -> list[Role]:
    """Nearly every line assigns a temporary, so that counts only where nothing else does."""
    step = site.step
    if isinstance(step, Marker):
        return []
    called = plan.library.called(step) if isinstance(step, ir.Call) else None
    result = ir.result_of(step)
    applies: dict[Role, object] = {
        "input": called and (called[1].role == "source" or called[1].reads_stdin),
        "decision": isinstance(step, ir.Branch),
        "check": plan.faults.of(step),
        "assignment": (site.computes and result and not result.temporary)
        or plan.aliases.written(step) & plan.tracked,
    }
    return [role for role, holds in applies.items() if holds]


def _branches(plan: Plan) -> dict[Hashable, Branch]:
    branches: dict[Hashable, Branch] = {}
    for function in plan.program.functions:
        for block in function.blocks:
            if isinstance(step := block.terminator, ir.Branch):
                holds, fails = _conditions(block, step)
                then, otherwise = (plan.goals.side(step, taken) for taken in (True, False))
                branches[then] = Branch(_line(step.at), _line(step.then_at), holds, fails)
                branches[otherwise] = Branch(_line(step.at), _line(step.otherwise_at), fails, holds)
    return branches


def _conditions(block: ir.Block, branch: ir.Branch) -> tuple[str, str]:
    """Of its two sides. A comparison that lowering made up, as for a `case`, has no source text."""
    test = block.instructions[-1] if block.instructions else None
    if not (isinstance(test, ir.Compare) and test.result is branch.condition):
        name = shortened(branch.condition.name, _LONGEST_OPERAND)
        return name, f"!{name}" if name.isidentifier() else f"!({name})"
    left, right = (_operand(each, quoted=False) for each in (test.left, test.right))
    if letter := re.fullmatch(r".*[=<>] *('(?:\\.|.)')", test.result.name):
        right = letter[1] if isinstance(test.right, ir.Constant) else right
    left, right = (_tight(shortened(text, _LONGEST_OPERAND)) for text in (left, right))
    holds = f"{left} {test.operator} {right}"
    if test.left.type.kind == "float":  # NaN fails both a test and its opposite
        return holds, f"!({holds})"
    return holds, f"{left} {_OPPOSITES[test.operator]} {right}"


def _tight(text: str) -> str:
    """In parentheses, if it may bind more loosely than a comparison."""
    outside = re.sub(r"\([^()]*\)|\[[^][]*\]|'.'|->|^&", "", text)
    return f"({text})" if re.search(r"[&|^?=<>,]", outside) else text


# Control flow graphs


def _function(function: ir.Function, plan: Plan) -> Function:
    numbers = {block: number for number, block in enumerate(function.blocks)}
    cfg: nx.DiGraph[int] = nx.DiGraph()
    for block, number in numbers.items():
        sites = [plan.site_of[step] for step in steps_of(block) if not isinstance(step, ir.Jump)]
        entry = plan.handovers.get((None, block))
        cfg.add_node(number, steps=[_step(site) for site in ([entry, *sites] if entry else sites)])
    for block, number in numbers.items():
        for successor in block.successors:
            edge: dict[str, object] = {}
            if isinstance(branch := block.terminator, ir.Branch):
                edge.update(taken=successor is branch.then, watched=plan.site_of[branch].traced)
            if handover := plan.handovers.get((block, successor)):
                edge.update(steps=[_step(handover)])
            cfg.add_edge(number, numbers[successor], **edge)
    at = function.at
    places = [step.at for step in steps_in(function) if step.at.file == at.file]
    last = max((max(place.line, place.statement[1]) for place in places), default=at.line)
    return Function(function.name, at.file, range(at.line, last + 1), cfg)


def _step(site: Site) -> Step:
    step = site.step
    assert not isinstance(step, _UNSHOWN)
    if isinstance(step, Handover):
        text = f"watch {', '.join(map(_operand, step.variables))}"
    elif result := ir.result_of(step):
        text = f"{_operand(result)} = {_expression(step)}"
    else:
        text = _expression(step)
    return Step(step.at.line, text, site.traced)


_STEPS: dict[type, str] = {
    ir.Declare: "uninitialised",
    ir.Move: "{0}",
    ir.Unary: "{step.operator}{0}",
    ir.Binary: "{0} {step.operator} {1}",
    ir.Compare: "{0} {step.operator} {1}",
    ir.Offset: "{0} + {1} bytes",
    ir.Distance: "{0} - {1}, in bytes",
    ir.Bound: "check 0 <= {1} < {step.count} for {step.array}",
    ir.Window: "the window of {step.size} bytes at {0}",
    ir.Within: "check that {2} bytes at {0} are in {1}",
    ir.Remember: "keep {2} beside *{0}",
    ir.Recall: "the window beside *{0}",
    ir.Reserve: "the callers' frames + {step.size} bytes",
    ir.Check: "check !{0} for {step.kind}",
    ir.Load: "*{0}",
    ir.Store: "*{0} = {1}",
    ir.Copy: "copy {step.size} bytes from {1} to {0}",
    ir.Clear: "clear {step.size} bytes at {0}",
    ir.Allocate: "new {step.name}, {0} bytes",
    ir.Release: "end of {0}",
    ir.Call: "{0}({rest})",
    ir.Branch: "if {0}",
    ir.Return: "return {0}",
}
"""What each kind of step computes or does, given its operands."""


def _expression(step: ir.Instruction | ir.Terminator) -> str:
    names = [_operand(each) for each in ir.operands(step)]
    if isinstance(step, ir.Move) and step.value.type != step.result.type:
        return f"({_type(step.result.type)}){names[0]}"
    if isinstance(step, ir.Offset) and step.scale != 1:
        names[1] += f" * {step.scale}"
    form = _STEPS.get(type(step), type(step).__name__.lower())
    return form.format(*names, "", "", step=step, rest=", ".join(names[1:])).rstrip()


def _operand(operand: ir.Operand, quoted: bool = True) -> str:
    match operand:
        case ir.Variable(name=name, temporary=temporary):
            return f"`{name}`" if temporary and quoted else name
        case ir.Address(symbol=symbol, offset=offset):
            is_code = isinstance(symbol, ir.Function) or getattr(symbol, "is_function", False)
            decays = isinstance(symbol, ir.Global) and isinstance(symbol.shape, ir.Array)
            name = symbol.name if is_code or decays else f"&{symbol.name}"
            return f"({name} + {offset} bytes)" if offset else name
        case ir.Constant(value=0, type=ir.POINTER):
            return "NULL"
        case ir.Constant(value=bits, type=ir.Scalar(kind="float", size=4 | 8 as size)):
            return f"{struct.unpack('>f' if size == 4 else '>d', bits.to_bytes(size))[0]:g}"
        case ir.Constant(value=bits, type=ir.Scalar(kind="float")):
            return f"bits({bits:#x})"
    return str(operand.value)


def _type(scalar: ir.Scalar) -> str:
    if scalar.kind == "float":
        return {4: "float", 8: "double"}.get(scalar.size, "long double")
    return "void *" if scalar.kind == "pointer" else _integer(scalar.bits, scalar.signed)


def _integer(bits: int, signed: bool) -> str:
    names = {8: "char", 16: "short", 32: "int", 64: "long", 128: "__int128"}
    sign = "unsigned " if not signed else "signed " * (bits == 8)
    return sign + names.get(bits, f"_BitInt({bits})")


# Terms


_arithmetic = partial(infix, kind="arithmetic")


def _comparison(symbol: str, negated: str, swapped: str, signed: bool | None = None) -> Operator:
    return infix(symbol, signed=signed, kind="comparison", negated=negated, swapped=swapped)


_ORDERINGS = {
    "lt": ("<", "ge", "gt"),
    "le": ("<=", "gt", "ge"),
    "gt": (">", "le", "lt"),
    "ge": (">=", "lt", "le"),
}
_OPERATORS = {
    "not": prefix("!"),
    "and": infix("&&"),
    "or": infix("||"),
    "ite": choice("{} ? {} : {}"),
    "equal": _comparison("==", "unequal", "equal"),
    "unequal": _comparison("!=", "equal", "unequal"),
    **{
        sign + name: _comparison(symbol, sign + negated, sign + swapped, sign == "s")
        for name, (symbol, negated, swapped) in _ORDERINGS.items()
        for sign in "su"
    },
    "add": _arithmetic("+"),
    "sub": _arithmetic("-"),
    "mul": _arithmetic("*"),
    "udiv": _arithmetic("/", signed=False),
    "sdiv": _arithmetic("/", signed=True),
    "urem": _arithmetic("%", signed=False),
    "srem": _arithmetic("%", signed=True),
    "bitand": _arithmetic("&"),
    "bitor": _arithmetic("|"),
    "xor": _arithmetic("^"),
    "shl": _arithmetic("<<"),
    "lshr": _arithmetic(">>", signed=False),
    "ashr": _arithmetic(">>", signed=True),
    "float_add": infix("+"),
    "float_sub": infix("-"),
    "float_mul": infix("*"),
    "float_div": infix("/"),
    "float_neg": prefix("-", ATOM),
    "float_abs": Operator("fabs({})"),
    "is_nan": Operator("isnan({})"),
    "is_infinite": Operator("isinf({})"),
    "float_sqrt": Operator("sqrt({})"),
    "float_fmod": Operator("fmod({}, {})"),
    "float_scale": Operator("ldexp({}, {})"),
    "float_integral": Operator("{value}({})"),
    "float_numeral": Operator("strtod(…)"),
    "to_int": prefix("(int{bits}_t)"),
    **dict.fromkeys(("float_convert", "from_int"), prefix("(_Float{bits})")),
    "float_same": infix("=="),
    "float_less": infix("<"),
    "float_at_most": infix("<="),
    "zext": Operator("{}", signed=False, kind="conversion"),
    "sext": Operator("{}", signed=True, kind="conversion"),
    "extract": Operator("bits({}, {value}, {bits})", signed=False),
    "concat": Operator("concat({}, {})", signed=False),
    "select": Operator("{}[{}]", needs=(ATOM, 0)),
    "table": Operator("table"),
}
_POINTER_PART = re.compile(r"(object|offset)\((.*)\)", re.DOTALL)


def notation(object_name: Callable[[int], str | None]) -> Notation:
    """`object_name` names the object with a tag."""
    return Notation(_OPERATORS, _name, _number, partial(_addresses, object_name), _cast, 32)


def _cast(bits: int, signed: bool) -> Operator:
    return prefix(f"({_integer(bits, signed)})")


def _number(value: int, sort: int) -> str:
    if sort == BOOL:
        return "true" if value else "false"
    is_letter = sort == 8 and 32 <= value < 127 and chr(value) not in "'\\"
    return f"'{chr(value)}'" if is_letter else str(value)


def _name(term: Term) -> Name:
    if cell := cell_of(term):
        part = _POINTER_PART.fullmatch(cell.name)
        if part and part[1] == "offset" and (cell.signed or term.sort != 64):
            return Name(part[2], cell.signed)  # no pointer, though it may be copied from one
        return Name(cell.name, cell.signed or bool(part and part[1] == "offset"))
    match term.value:
        case "stdin", "length":
            return Name("length(stdin)")
        case source, str(where), _, *index:
            subscript = "".join(f"[{each}]" for each in index)
            return Name(f"{source}@{where.rpartition(':')[2]}{subscript}")
    return Name("earlier")


def _addresses(object_name: Callable[[int], str | None], conjuncts: Sequence[Term]) -> list[Term]:
    """Joins what is known of a pointer's object and of its offset."""
    known: dict[Term, tuple[str, str]] = {}
    for term in conjuncts:
        cell = cell_of(term.args[0]) if term.op == "equal" and term.args[1].is_constant else None
        if cell and (found := _POINTER_PART.fullmatch(cell.name)):
            known[term] = found[1], found[2]
    # Where two pointers have one name, nothing tells which parts belong together.
    uses = Counter(known.values())
    parts = {part: term for term, part in known.items() if uses[part] == 1}

    restated: dict[Term, Term | None] = {term: term for term in conjuncts}
    for term, (part, pointer) in known.items():
        if part != "object":
            continue
        left, tag = term.args[0], term.args[1].low
        address = f"&{object_name(tag) or 'unknown'}" if tag else "NULL"
        offset = parts.get(("offset", pointer)) if uses[part, pointer] == 1 else None
        if offset and offset.args[1].sort != 64 and not tag:
            restated[term] = None  # an integer that is not a part of a pointer
            continue
        if offset and offset.args[1].sort >= 64:
            restated[offset], left = None, verbatim(pointer, 64)
            if distance := offset.args[1].low:
                sign, size = ("-", -distance % 2**64) if distance >> 63 else ("+", distance)
                address = f"(char *){address} {sign} {size}" if tag else str(distance)
        restated[term] = Term("equal", BOOL, (left, verbatim(address, 64)), None)
    return [term for term in restated.values() if term]
