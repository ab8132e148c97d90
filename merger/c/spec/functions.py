"""Finds the C functions that a specification names, and checks the patterns against them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from merger.debugger.c.unmodified.observed import Watched
from merger.findings.violations import holds
from merger.frontend.c import ir
from merger.frontend.c.lower import shapes
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.source import InputError
from merger.frontend.spec.automata import Automaton
from merger.frontend.spec.syntax import COMPARISONS, Node, Pattern
from merger.frontend.spec.tokens import suggestion

_RETURN_TWICE = ("setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork")


def functions_of(automata: Sequence[Automaton], units: Sequence[Unit]) -> dict[str, Watched]:
    """By the name that the specification uses."""
    found: dict[str, Watched] = {}
    for rule in (automaton.rule for automaton in automata):
        kinds = set()
        for pattern in rule.patterns:
            if pattern.function not in found:
                found[pattern.function] = _function(pattern, units, found)
            function = found[pattern.function]
            if problem := pattern.misfit(len(function.parameters)):
                raise InputError(problem, pattern.at)
            for node in pattern.condition.walk() if pattern.condition else ():
                if node.operator in COMPARISONS:
                    _check(node, function)
                    if bytes in map(type, node.values("literal")):
                        texts = function.texts | {*node.values("place")}
                        function = found[pattern.function] = replace(function, texts=texts)
            if (place := pattern.places.get(rule.handle or "")) is not None:
                kinds.add(scalar_at(function, Node(pattern.at, "place", value=place)).kind)
                if kinds not in ({"int"}, {"pointer"}):
                    problem = f"{rule.handle} must be a pointer in all events, or an integer in all"
                    raise InputError(problem, pattern.at)
    return found


def scalar_at(function: Watched, place: Node) -> ir.Scalar:
    shape = function.shape_at(place.value)
    if shape is None:
        raise InputError(f"{function.name} returns nothing", place.at)
    if not isinstance(shape, ir.Scalar) or shape.size > 8:
        problem = "only pointers, and numbers of up to 64 bits, can be compared or be handles"
        raise InputError(problem, place.at)
    return shape


def _function(pattern: Pattern, units: Sequence[Unit], known: dict[str, Watched]) -> Watched:
    """A declaration in a header counts, so a rule may speak of calls that the program lacks."""
    name, symbols = pattern.function, []
    for unit in units:
        with suppress(InputError):
            symbols += [unit.linked.get(name) or unit.find(name)]
    declared = [
        (symbol, symbol.type)
        for symbol in symbols
        if isinstance(symbol, tree.Static) and isinstance(symbol.type, types.Function)
    ]
    if not declared:
        names = {
            n for u in units for n, s in u.linked.items() if isinstance(s.type, types.Function)
        }
        problem = f"the program neither defines nor declares a function {name}"
        raise InputError(problem + suggestion(name, names), pattern.at)
    if name in _RETURN_TWICE:
        raise InputError(f"{name} returns twice, and cannot be watched", pattern.at)
    defined = [pair for pair in declared if pair[0].definition is not None]
    best = defined or sorted(declared, key=lambda pair: pair[1].parameters is None)[:1]
    aliases = frozenset({name, *(symbol.name for symbol, _ in declared)})
    first, *others = (_watched(symbol.name, type_, aliases) for symbol, type_ in best)
    if any(other != first for other in others):
        raise InputError(f"several functions of different types are called {name}", pattern.at)
    for alias, function in known.items():
        if function.aliases & aliases:
            raise InputError(f"{name} is the same function as {alias}; use one name", pattern.at)
    return first


def _watched(name: str, type_: types.Function, aliases: frozenset[str]) -> Watched:
    result = None if isinstance(type_.result, types.Void) else shapes.shape(type_.result)
    parameters = tuple(map(shapes.shape, type_.parameters or ()))
    return Watched(name, parameters, result, type_.variadic or type_.parameters is None, aliases)


def _check(comparison: Node, function: Watched) -> None:
    def kind_of(leaf: Node) -> str:
        if leaf.operator == "place":
            return scalar_at(function, leaf).kind
        return {int: "int", float: "float"}.get(type(leaf.value), "pointer")

    leaves = [node for node in comparison.walk() if not node.operands]
    kinds = set(map(kind_of, leaves))
    if "pointer" in kinds and (len(kinds) > 1 or not comparison.is_plain_equality):
        problem = "a pointer can only be equal or unequal to NULL, a string or another pointer"
        raise InputError(problem, comparison.at)
    if "pointer" in kinds and not comparison.values("place"):
        raise InputError("this compares two constants", comparison.at)
    if "float" in kinds and comparison.values("&"):
        raise InputError("`&` needs integers", comparison.at)
    if kinds == {"int"} and sorted(n.operator for n in comparison.operands) == ["literal", "place"]:
        _check_range(comparison, function)


def _check_range(comparison: Node, function: Watched) -> None:
    """In C a `size_t` can equal -1. Here it cannot, so the event would quietly never happen."""
    literal, place = sorted(comparison.operands, key=lambda node: node.operator)
    scalar = scalar_at(function, place)
    least = -(1 << scalar.bits - 1) * scalar.signed
    most = least + (1 << scalar.bits) - 1
    tried = least, most, min(max(literal.value, least), most)
    outcomes = {holds(comparison, [n] * (len(function.parameters) + 1)) for n in tried}
    if len(outcomes) == 1:
        problem = f"this is always {str(outcomes.pop()).lower()}"
        raise InputError(f"{problem}, since the value is from {least} to {most}", comparison.at)
