"""Exceptions that a library passes on to its caller by convention, as Python's own does.

They hold only in a package. A lone module has no such callers to blame.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from types import NoneType

from merger.findings.finding import Finding
from merger.python.triage.case import Case
from merger.python.triage.stack import Level, arguments_of, called_name

_OF_THE_SURROUNDINGS = {"OSError", "ImportError", "EOFError", "ZoneInfoNotFoundError"}
_OF_A_REJECTION = {"ValueError", "TypeError", "OverflowError", "InvalidOperation", "error"}
_OF_A_TEMPLATE = {"ValueError", "TypeError", "LookupError", "AttributeError"}
_OF_A_NAME = re.compile(r"unknown (encoding|error handler)|is not a text encoding|codec failed")
_OF_A_WRONG_CALL = re.compile(r"NoneType|(positional|keyword|keyword-only) argument")
_OF_A_WRONG_TYPE = re.compile(
    r"indices must be|not (iterable|subscriptable|callable|supported between)|non-iterable|no len\("
    r"|unhashable|unsupported operand|cannot be interpreted as|expected str|bytes-like object"
    r"|'(int|float|bool|bytes|list|tuple|dict|set)' object has no attribute"
)
_OF_A_SIZE = re.compile(
    r"negative|(must not|cannot) be zero|must be (positive|at least|>=? 0)|0 <= x"
)
_OF_A_BAG = re.compile(r"'(types\.)?(Simple)?Namespace' object has no attribute")
_HOOK = re.compile(r"(handle|visit|depart|on|do|unknown)_")
_WITH_HOOKS = re.compile(r"(Parser|Visitor|Transformer|Handler|Cmd|Translator|Listener)$")
_NEEDING_ITEMS = {"min", "max", "next", "reduce", "mean", "median", "choice"}
"""Whoever calls these should have seen to it that there is an item."""
_CONTAINER_METHODS = {
    **dict.fromkeys(
        ("pop", "popitem", "popleft", "peek", "move_to_end"), frozenset({"LookupError"})
    ),
    **dict.fromkeys(("remove", "index"), frozenset({"ValueError", "KeyError"})),
    **dict.fromkeys(("next", "send"), frozenset({"StopIteration"})),
}
_TOO_MUCH = re.compile(
    r"(?i)\bNaN\b|infinit|year -?\d+ is out of range|year must be|too (large|big|long|many dec)"
    r"|exceeds the limit|must have magnitude|out of range for platform|maxsize"
)
_EXTREME_VALUE = re.compile(
    r"(?i)(float|Decimal)\('[-+]?(inf|s?nan)|math\.(inf|nan)|\.(min|max)\b|date(time)?\("
)
_LARGE = 1000
_INCOMPLETE_CLASS = re.compile(r"'(\w*(?:Mixin|Base|Abstract)\w*)'(?: object)? has no attribute")


def conventional(finding: Finding, stack: Sequence[Level]) -> str:
    """`stack` runs from the entry inwards."""
    case = Case(finding, stack)
    return next(filter(None, (rule(case) for rule in _RULES)), "")


def _surroundings(case: Case) -> str:
    if case.is_one_of(_OF_THE_SURROUNDINGS):
        return "it reports on the surroundings, such as a file or a module that is not there"
    return ""


def _template(case: Case) -> str:
    is_pattern = case.finding.kind in ("error", "PatternError")
    for template in _templates([*case.failing, case.last.statement], is_pattern):
        if case.last.is_parameter(template) and (is_pattern or case.is_one_of(_OF_A_TEMPLATE)):
            return f"the caller's `{ast.unparse(template)}` is no format or pattern that fits"
    calls = (node for node in case.failing if isinstance(node, ast.Call))
    is_chosen = any(not isinstance(it, ast.Constant) for call in calls for it in arguments_of(call))
    if is_chosen and _OF_A_NAME.search(case.finding.message) and case.finding.kind != "IndexError":
        return "the caller names no encoding that fits"
    return ""


def _templates(nodes: Sequence[ast.AST | None], is_pattern: bool) -> Iterator[ast.expr]:
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(ast.Name("re")), [first, *_]) if is_pattern:
                yield first
            case ast.BinOp(template, ast.Mod()) | ast.AugAssign(template, ast.Mod()):
                yield template
            case ast.Call(ast.Attribute(template, "format" | "format_map")):
                yield template
            case ast.Call(ast.Name("format"), [_, template]):
                yield template
            case ast.Call(ast.Attribute(attr="strftime"), [template]):
                yield template


def _extreme(case: Case) -> str:
    finding, literals = case.finding, case.literals
    if finding.kind == "UnicodeEncodeError" and "surrogates" in finding.message:
        return "it needs a text with a lone surrogate"
    if finding.message.startswith("embedded null"):
        return "it needs a name with a null character in it"
    is_too_much = case.is_one_of({"OverflowError", "MemoryError", "InvalidOperation"})
    if not (is_too_much or _TOO_MUCH.search(finding.message)):
        return ""
    has_number = any(isinstance(it, int | float) and abs(it) > _LARGE for it in literals)
    has_date = "date value" in finding.message and not all(type(it) is str for it in literals)
    if (
        has_number
        or has_date
        or (_EXTREME_VALUE.search(finding.input.code or "") and not case.is_guarded)
    ):
        return "it needs a NaN, or a number or a date at the edge of what Python can hold"
    return ""  # a parser should say in its own words that a text is out of range


def _no_such_option(case: Case) -> str:
    kind, message = case.finding.kind, case.finding.message.lower()
    for name, value in case.options():
        for item in value if isinstance(value, list | tuple | set) else [value]:
            if isinstance(item, str) and kind == "KeyError" and message == repr(item).lower():
                return f"{item!r} is no choice for `{name}`"
        if value in ("", b"") and message == "empty separator":
            return f"it needs an empty `{name}`"
        if type(value) is int and value < 0 and kind == "ValueError":
            return f"it needs a negative `{name}`"
    return ""


def _no_size(case: Case) -> str:
    if case.finding.kind != "ValueError" or not _OF_A_SIZE.search(case.finding.message):
        return ""
    is_passed = re.search(r"[(=,] ?(-\d+|0|False)[,)]", case.finding.input.code or "")
    if is_passed and case.entry.is_documented:
        return "it needs a size or a step of zero or less"
    return ""


def _lacking_parts(case: Case) -> str:
    """The type of such an argument does not say what must be in it."""
    finding, lacks = case.finding, "the caller's `{}` lacks what the function needs of it".format
    for node in case.failing if case.is_handed_on and not case.is_guarded else ():
        match node:
            case ast.Attribute(ast.Name(name) as bag) if _OF_A_BAG.match(finding.message):
                return lacks(name) if case.last.is_given(bag) else ""
            case ast.Subscript(ast.Name(name) as bag, ast.Constant(str())) if (
                finding.kind == "KeyError" and case.is_the_callers
            ):
                return lacks(name) if case.last.is_given(bag) else ""
            case ast.Call(_, given, named) if (
                "() " in finding.message and finding.kind == "TypeError"
            ):
                spread = [it.value for it in given if isinstance(it, ast.Starred)]
                spread += [it.value for it in named if not it.arg]
                if names := [ast.unparse(it) for it in spread if case.last.is_parameter(it)]:
                    return f"the caller's `{names[0]}` does not fit the call that it is spread into"
    return ""


def _rejected(case: Case) -> str:
    if not case.is_one_of(_OF_A_REJECTION) or case.is_guarded or not case.is_the_callers:
        return ""
    if _OF_A_WRONG_CALL.search(case.finding.message):
        return ""
    for call in (node for node in case.failing if isinstance(node, ast.Call)):
        operands, name = arguments_of(call), called_name(call)
        if isinstance(call.func, ast.Attribute) and name in ("encode", "decode"):
            operands.append(call.func.value)
        elif name in _NEEDING_ITEMS or name == "index":
            continue
        variables = [it for it in operands if not isinstance(it, ast.Constant)]
        passed = [ast.unparse(it) for it in variables if case.last.is_given(it)]
        is_plain = all(isinstance(it, ast.Name | ast.Attribute) for it in variables)
        if is_plain and 2 * len(passed) > len(variables) and not case.last.has_examined(passed):
            return f"{name} rejects what the caller has passed for {', '.join(passed)}"
    return ""


def _missing_key(case: Case) -> str:
    if not case.is_one_of({"LookupError"}) or not case.is_the_callers:
        return ""
    for node in case.failing:
        match node:
            case ast.Subscript(ast.Attribute(), ast.Name(key) as index) if case.last.is_given(
                index
            ):
                return "" if case.last.has_examined([key]) else f"there is no item for `{key}`"
    return ""


def _like_a_container(case: Case) -> str:
    entry = case.entry
    if entry.owner and case.is_one_of(_CONTAINER_METHODS.get(entry.name, frozenset())):
        return f"Python's own `{entry.name}` raises this too"
    return ""


def _precondition(case: Case) -> str:
    function, statement = case.last.function, case.last.statement
    if not (function and isinstance(statement, ast.Assert) and statement in function.body):
        return ""
    at = function.body.index(statement)
    is_leading = all(isinstance(it, ast.Assert | ast.Expr) for it in function.body[:at])
    if case.finding.kind == "AssertionError" and is_leading and case.is_the_callers:
        return "the assertion checks the caller's arguments" if function.body[at + 1 :] else ""
    return ""


def _hook(case: Case) -> str:
    entry = case.entry
    if entry.owner and entry.name == "__setstate__":
        return "__setstate__ is for pickle to call, with the state that it has saved"
    bases = map(ast.unparse, entry.owner.bases if entry.owner else ())
    if _HOOK.match(entry.name) and any(map(_WITH_HOOKS.search, bases)):
        return f"{entry.name} is for its base class to call, with what that has prepared"
    return ""


def _wrong_type(case: Case) -> str:
    """A None comes from the code itself too often to be excused."""
    message, entry = case.finding.message, case.entry
    if not _OF_A_WRONG_TYPE.search(message) or "NoneType" in message or not entry.function:
        return ""
    declared = (it for it in ast.walk(entry.function.args) if isinstance(it, ast.arg))
    is_untyped = any(not it.annotation and it.arg not in ("self", "cls") for it in declared)
    if is_untyped and any(type(it) not in (str, bool, NoneType) for it in case.literals):
        return f"{entry.name} has no annotations, and may not be meant for these types"
    return ""


def _incomplete_class(case: Case) -> str:
    found = _INCOMPLETE_CLASS.match(case.finding.message)
    if found and case.last.owner and found[1] == case.last.owner.name:
        return f"{found[1]} is meant to be subclassed"
    return ""


_RULES: Sequence[Callable[[Case], str]] = (
    *(_surroundings, _template, _extreme, _no_such_option, _no_size, _lacking_parts, _rejected),
    *(_missing_key, _like_a_container, _precondition, _hook, _wrong_type, _incomplete_class),
)
