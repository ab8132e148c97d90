"""Python's way of writing a term, and the cells of `merger.python.heap` in the program's names."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from merger.engine.cells import Cell
from merger.findings.safe import shortened
from merger.python import values
from merger.python.heap import Heap
from merger.reports.explain.notation import (
    Name,
    Notation,
    Operator,
    cell_of,
    choice,
    infix,
    prefix,
    verbatim,
)
from merger.terms import floats
from merger.terms.term import BOOL, FLOAT, Term, leaves

GLOSSARY = {
    "⇒": "formulas leave out merger's bookkeeping of objects and temporaries; (…) is only that",
    "#": "list#n: an object, numbered in the order in which the search met it",
    "within(": "within(x, n): x if it is between 0 and n, and otherwise 0",
    "@": "value@n: the value of a part of the expression at line n",
}

_LONGEST_CONSTANT = 30
_LARGEST_DECIMAL = 10**_LONGEST_CONSTANT


def _comparison(symbol: str, negated: str | None, swapped: str) -> Operator:
    return infix(symbol, negated=negated, swapped=swapped)


_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%"}
_CALLS = {
    **{"int_abs": "abs", "float_abs": "abs", "float_sqrt": "sqrt", "from_int": "float"},
    **{"truncate": "int", "round_even": "round", "is_nan": "isnan", "is_infinite": "isinf"},
}
_OPERATORS = {
    "not": prefix("not "),
    "and": infix("and"),
    "or": infix("or"),
    "ite": choice("{1} if {0} else {2}"),
    **dict.fromkeys(("equal", "float_same", "mixed_same"), _comparison("==", "unequal", "equal")),
    "unequal": _comparison("!=", "equal", "unequal"),
    "int_less": _comparison("<", "int_at_least", "int_greater"),
    "int_at_least": _comparison(">=", "int_less", "at_most"),
    "int_greater": _comparison(">", "at_most", "int_less"),
    # NaN fails both an ordering and its opposite, so these are never negated.
    **dict.fromkeys(("float_less", "mixed_less"), _comparison("<", None, "greater")),
    **dict.fromkeys(("float_at_most", "at_most"), _comparison("<=", None, "at_least")),
    "greater": _comparison(">", None, "float_less"),
    "at_least": _comparison(">=", None, "at_most"),
    **{
        f"{sort}_{name}": infix(symbol)
        for name, symbol in _ARITHMETIC.items()
        for sort in ("int", "float")
    },
    **dict.fromkeys(("float_div", "true_divide"), infix("/")),
    **{
        f"int_{name}": infix(symbol)
        for name, symbol in {"and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>"}.items()
    },
    **dict.fromkeys(("int_neg", "float_neg"), prefix("-")),
    **{op: Operator(f"{function}({{}})") for op, function in _CALLS.items()},
    "int_power": Operator("pow({}, {})"),
    "bounded": Operator("within({}, {})"),
}
_TYPES = {
    **{values.INT: "int", values.BOOL: "bool", values.FLOAT: "float"},
    **{values.STR: "str", values.BYTES: "bytes", values.OPAQUE: "str"},
}
_ASPECT = re.compile(r"(kind|atom|length|token|items|written)\((.*)\)", re.DOTALL)
_MEMBER = re.compile(r"((\w+)#\d+)(?:\.(.*)|\[(\d+)\])?", re.DOTALL)
_TEMPORARY = re.compile(r"`\w+ at (\d+):\d+`")


def notation(heap: Heap, words: Set[str], stored_globals: Set[str]) -> Notation:
    """`words` are the names of variables and attributes that the program has."""
    return Notation(_OPERATORS, _name, _number, _Idioms(heap, words, stored_globals))


def _number(value: int, sort: int) -> str:
    if sort == BOOL:
        return str(bool(value))
    if sort == FLOAT:
        return repr(floats.to_python(value))
    return str(value) if abs(value) < _LARGEST_DECIMAL else shortened(hex(value), _LONGEST_CONSTANT)


def _name(term: Term) -> Name:
    cell = cell_of(term)
    return Name(cell.name if cell else "input")


class _Part(NamedTuple):
    """A cell holds one `aspect` of a place: its kind, its value, a character and so on."""

    aspect: str
    place: str
    position: str = ""


def _part(cell: Cell) -> _Part:
    if found := _ASPECT.fullmatch(cell.name):
        return _Part(found[1], found[2])
    if cell.name == "native state":
        return _Part("token", cell.name)
    place, _, index = cell.name.removesuffix("]").rpartition("[")
    whole = _MEMBER.fullmatch(place)
    if cell.name.endswith("]") and not (whole and whole[1] == place):
        return _Part("character", place, index)
    return _Part("value", cell.name)


class _Idioms:
    """Within a formula, an object goes by the first of the program's names that leads to it."""

    def __init__(self, heap: Heap, words: Set[str], stored_globals: Set[str]) -> None:
        self._heap, self._words, self._globals = heap, words, stored_globals
        self._symbols: dict[tuple[Cell, str], Term] = {}
        self._aliases: dict[str, str] = {}
        self._kinds: dict[str, int] = {}

    def __call__(self, conjuncts: Sequence[Term]) -> list[Term]:
        pins: list[tuple[_Part, int]] = []
        others = []
        for term in conjuncts:
            is_pin = term.op == "equal" and term.args[0].op == "symbol" and term.args[1].is_constant
            cell = cell_of(term.args[0]) if is_pin else None
            if cell and (part := _part(cell)).aspect in ("kind", "atom", "length"):
                pins.append((part, term.args[1].low))
            elif not (cell and self._place(_part(cell).place, {}) is None):
                others.append(term)
        self._kinds = {part.place: value for part, value in pins if part.aspect == "kind"}
        self._name_objects(pins)

        shown = [term for term in others if not _is_bookkeeping(term)]
        valued = {part.place for term in shown for part in _parts_in(term)}
        valued |= {part.place for part, _ in pins if part.aspect == "atom"}
        texts = filter(None, (self._pin(part, n, part.place in valued) for part, n in pins))
        # A long formula is cut short, so what says least comes last.
        ordered = sorted(texts, key=lambda text: ("#" in text, text.startswith("type("), text))
        renamed: dict[Term, Term] = {}
        return [
            *(self._renamed(term, renamed) for term in shown),
            *(verbatim(text, BOOL) for text in ordered),
        ]

    def _label(self, thing: Any) -> str | None:
        return self._heap.object(*thing[:2]).label if isinstance(thing, tuple) else None

    def _name_objects(self, pins: Sequence[tuple[_Part, int]]) -> None:
        """An attribute can name an object once its own holder has a name."""
        things = self._heap.atoms.things
        held = [(p.place, self._label(things[n])) for p, n in pins if p.aspect == "atom"]
        self._aliases, known = {}, -1
        while known < len(self._aliases):
            known = len(self._aliases)
            for place, label in held:
                name = self._place(place, self._aliases)
                if label and name and "#" not in name:
                    self._aliases.setdefault(label, name)

    def _place(self, place: str, aliases: dict[str, str]) -> str | None:
        """None if the program has no name for it."""
        member = _MEMBER.fullmatch(place)
        if not member:
            name = place.partition("@")[0]  # a comprehension's variable has a suffix
            return name if name in self._words else None
        label, tag, attribute, index = member.groups()
        owner = aliases.get(label, label)
        if attribute in self._globals and owner == label:
            return attribute
        if attribute:
            is_known = attribute == "contents" or attribute in self._words  # a closure's cell
            return f"{owner}.{attribute}" if is_known else None
        if not index:
            return owner
        if tag == "dict":
            return f"list({owner}{'.values()' * (int(index) % 2)})[{int(index) // 2}]"
        if tag in ("range", "slice"):
            return f"{owner}.{('start', 'stop', 'step')[int(index)]}"
        return f"list({owner})[{index}]" if "set" in tag else f"{owner}[{index}]"

    def _pin(self, part: _Part, value: int, has_value: bool) -> str | None:
        name = self._place(part.place, self._aliases)
        if name is None:
            return None
        if part.aspect == "length":
            stride = 1 + part.place.startswith("dict#")
            return f"len({name}) == {(value - 1) // stride}" if value else None
        if part.aspect == "kind":
            if value >= values.TEXT:
                return f"len({name}) == {(value - values.TEXT) // 2}"
            return f"type({name}) is {_TYPES[value]}" if value in _TYPES and not has_value else None
        thing = self._heap.atoms.things[value]
        if label := self._label(thing):
            alias = self._aliases.get(label, label)
            return f"{name} is {label if alias == name else alias}"
        if thing is None:
            return f"{name} is None"
        return f"{name} == {shortened(repr(thing), _LONGEST_CONSTANT)}"

    def _renamed(self, term: Term, done: dict[Term, Term]) -> Term:
        if term not in done:
            if cell := cell_of(term):
                name = self._value_name(_part(cell))
                stand_in = Term("symbol", term.sort, (), Cell(name, cell.initial))
                done[term] = self._symbols.setdefault((cell, name), stand_in)
            elif term.args:
                args = tuple(self._renamed(arg, done) for arg in term.args)
                done[term] = Term(term.op, term.sort, args, term.value)
            else:
                done[term] = term
        return done[term]

    def _value_name(self, part: _Part) -> str:
        temporary = _TEMPORARY.fullmatch(part.place)
        name = self._place(part.place, self._aliases) or (
            f"value@{temporary[1]}" if temporary else "value"
        )
        if part.aspect != "character":
            return name
        is_bytes = (self._kinds.get(part.place, values.TEXT) - values.TEXT) % 2
        return f"{name}[{part.position}]" if is_bytes else f"ord({name}[{part.position}])"


def _parts_in(term: Term) -> list[_Part]:
    """Only those of a formula. A node's condition, which is over versions, is shown whole."""
    return [_part(cell) for symbol in leaves(term, "symbol") if (cell := cell_of(symbol))]


def _is_bookkeeping(term: Term) -> bool:
    """That a character is within `--max-char` counts too, as it is true of every input."""
    aspects = {part.aspect for part in _parts_in(term)}
    if aspects == {"character"} and term.op == "equal":
        return any(a.op == "bounded" and a.args[0] is b for a, b in (term.args, term.args[::-1]))
    return not aspects <= {"value", "character", "atom"}
