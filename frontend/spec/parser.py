"""Parses a specification by recursive descent. docs/specs.md has the grammar."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from merger.frontend.source import InputError, Position
from merger.frontend.spec.syntax import COMPARISONS, RESULT, TEMPORAL, Clause, Node, Pattern, Rule
from merger.frontend.spec.tokens import Cursor, Token, suggestion, value_of

VERSION = 1
_DEEPEST = 40  # well within Python's limit on recursion
_CONSTANTS = {"NULL": None, "None": None, "true": 1, "True": 1, "false": 0, "False": 0}
_STATEMENTS = ("const", "event", "rule")
_DEMANDS = ("always", "never", "at", "expect", "forbid", "watch")
_PREFIXES = ("not", "previously", "once", "historically")
_RESERVED = frozenset(
    (*_STATEMENTS, *_DEMANDS, *_PREFIXES, "since", "and", "or", "implies", "any", "if", "_")
)
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}

_Part = Callable[[], Node]


def parse(text: str, file: str, in_c: bool) -> list[Rule]:
    return _Parser(text, file, in_c).specification()


class _Parser(Cursor):
    def __init__(self, text: str, file: str, in_c: bool) -> None:
        super().__init__(text, file)
        self._in_c, self._depth = in_c, 0
        self._constants: dict[str, Any] = dict(_CONSTANTS)
        self._events: dict[str, list[Pattern]] = {}
        self._places: dict[str, int] = {}
        """The names that the present pattern has given to values."""

    def specification(self) -> list[Rule]:
        if not self.accept("version"):
            raise self.lacks(f"`version {VERSION}`, with which a specification begins")
        if not self.accept(str(VERSION)):
            raise self.lacks(f"{VERSION}, the version that this merger reads")
        rules: dict[str, Rule] = {}
        while self.next.kind != "end":
            if self.accept("const"):
                name = self._new_name("a constant").text
                self.expect("=")
                self._constants[name] = self._literal().value
            elif self.accept("event"):
                self._event()
            elif self.accept("rule"):
                rule = self._rule()
                if rules.setdefault(rule.name, rule) is not rule:
                    raise InputError("an earlier rule has the same name", rule.at)
            else:
                raise self.lacks("`event`, `rule` or `const`")
        if not rules:
            raise self.lacks("a rule")
        used = {pattern.event for rule in rules.values() for pattern in rule.patterns}
        for name, (first, *_) in self._events.items():
            if name not in used:
                advice = "a rule sees only the events that it mentions or lists after `watch`"
                raise InputError(f"no rule uses the event {name}; {advice}", first.at)
        return list(rules.values())

    def _is_name(self) -> bool:
        return self.next.kind == "name" and self.next.text not in _RESERVED

    def _new_name(self, what: str) -> Token:
        if not self._is_name() or "." in self.next.text:
            raise self.lacks(f"a name for {what}")
        if self.next.text in self._constants:
            raise InputError(f"{self.next.text} is a constant already", self.next.at)
        return self.take()

    # Shapes that all three kinds of expression have

    def _nested(self, part: _Part) -> Node:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise InputError("this is nested too deeply", self.next.at)
        node = part()
        self._depth -= 1
        return node

    def _enclosed(self, part: _Part) -> Node:
        node = self._nested(part)
        self.expect(")")
        return node

    def _series(self, operator: str, part: _Part) -> Node:
        parts = [part()]
        while self.accept(operator):
            parts.append(part())
        return Node(parts[0].at, operator, tuple(parts)) if parts[1:] else parts[0]

    # Events

    def _event(self) -> None:
        name = self._new_name("an event")
        if name.text in self._events:
            raise InputError(f"the event {name.text} is defined already", name.at)
        self.expect("=")
        patterns = self._events[name.text] = [self._pattern(name.text)]
        while self.accept("|"):
            patterns.append(self._pattern(name.text))

    def _pattern(self, event: str) -> Pattern:
        self._places, tests, count, open_ended = {}, list[Node](), 0, False
        function = self.take() if self.next.kind == "name" else None
        returning = function is None or function.text != "call" or self.next.text == "("
        if not returning:
            function = self.take() if self.next.kind == "name" else None
        if function is None:
            raise self.lacks("`call f(...)` or `f(...) returns _`")
        self.expect("(")
        while not open_ended and self.next.text != ")":
            if count and not self.accept(","):
                raise self.lacks("`,` or `)`")
            if not (open_ended := bool(self.accept("..."))):
                tests += self._slot(count)
                count += 1
        self.expect(")")
        if returning:
            if not self.accept("returns"):
                raise self.lacks(f"`returns`, or `call` before {function.text}")
            tests += self._slot(RESULT)
        if self.accept("if"):
            tests.append(self._condition())
            _check_sorts(tests[-1], truth=True)
        condition = Node(function.at, "and", tuple(tests)) if tests else None
        shape = returning, count, open_ended
        return Pattern(function.at, event, function.text, *shape, self._places, condition)

    def _slot(self, place: int) -> list[Node]:
        """Names the value at `place`, or gives the test that it must pass."""
        if self.accept("_"):
            return []
        if self.next.kind == "name" and self.next.text not in self._constants:
            name = self._new_name("a value")
            if self._places.setdefault(name.text, place) != place:
                raise InputError(f"{name.text} names another value already", name.at)
            return []
        wanted = self._literal()
        return [Node(wanted.at, "==", (Node(wanted.at, "place", value=place), wanted))]

    # Conditions

    def _condition(self) -> Node:
        return self._series("or", lambda: self._series("and", self._comparison))

    def _comparison(self) -> Node:
        if word := self.accept("not"):
            return Node(word.at, "not", (self._nested(self._comparison),))
        left = self._series("&", self._sum)
        if sign := self.accept(*COMPARISONS):
            return Node(sign.at, sign.text, (left, self._series("&", self._sum)))
        return left

    def _sum(self) -> Node:
        parts = [self._operand()]
        while sign := self.accept("+", "-"):
            part = self._operand()
            parts.append(part if sign.text == "+" else Node(sign.at, "-", (part,)))
        return Node(parts[0].at, "+", tuple(parts)) if parts[1:] else parts[0]

    def _operand(self) -> Node:
        if self.accept("("):
            return self._enclosed(self._condition)
        if self.next.text in self._places:
            name = self.take()
            return Node(name.at, "place", value=self._places[name.text])
        return self._literal()

    def _literal(self) -> Node:
        at = self.next.at
        if self.accept("-"):
            if self.next.kind != "number":
                raise self.lacks("a number")
            return Node(at, "literal", value=-value_of(self.take(), self._in_c))
        if self.next.kind in ("number", "text"):
            return Node(at, "literal", value=value_of(self.take(), self._in_c))
        if not self._is_name():
            raise self.lacks("a value")
        if (name := self.take().text) not in self._constants:
            hint = suggestion(name, [*self._places, *self._constants])
            raise InputError(f"{name} is not named by this pattern or by a `const`{hint}", at)
        return Node(at, "literal", value=self._constants[name])

    # Rules

    def _rule(self) -> Rule:
        if self.next.kind != "text":
            raise self.lacks("the rule's name in quotes")
        title = self.take()
        name, handle = value_of(title, in_c=False), None
        if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 200):
            raise InputError("a rule's name must be 1 to 200 printable characters", title.at)
        if self.accept("for"):
            self.expect("each")
            handle = self._new_name("the handle")
        clauses = [self._clause()]
        while self.next.text not in (*_STATEMENTS, ""):
            clauses.append(self._clause())
        events = dict.fromkeys(e for clause in clauses for e in clause.body.values("event"))
        patterns = tuple(pattern for event in events for pattern in self._events[event])
        if handle:
            _check_handle(handle, patterns)
        return Rule(title.at, name, handle.text if handle else None, tuple(clauses), patterns)

    def _clause(self) -> Clause:
        if self.accept("at"):
            self.expect("end")
            _check_past(formula := self._formula())
            return Clause("at end", formula)
        if word := self.accept("always", "never"):
            return Clause(word.text, self._formula())
        if word := self.accept("expect", "forbid"):
            return Clause(word.text, self._choice())
        if self.accept("watch"):
            return Clause("watch", self._series(",", self._mention))
        raise self.lacks("`always`, `never`, `at end`, `expect`, `forbid` or `watch`")

    def _mention(self) -> Node:
        if not self._is_name():
            raise self.lacks("an event")
        name = self.take()
        if name.text not in self._events:
            hint = suggestion(name.text, self._events)
            raise InputError(f"no event {name.text} is defined above{hint}", name.at)
        return Node(name.at, "event", value=name.text)

    # Formulas

    def _formula(self) -> Node:
        left = self._series("or", lambda: self._series("and", self._since))
        if word := self.accept("implies"):
            return Node(word.at, "implies", (left, self._nested(self._formula)))
        return left

    def _since(self) -> Node:
        left = self._prefixed()
        if word := self.accept("since"):
            return Node(word.at, "since", (left, self._prefixed()))
        return left

    def _prefixed(self) -> Node:
        if word := self.accept(*_PREFIXES):
            return Node(word.at, word.text, (self._nested(self._prefixed),))
        return self._enclosed(self._formula) if self.accept("(") else self._mention()

    # Regular expressions

    def _choice(self) -> Node:
        return self._series("|", self._sequence)

    def _sequence(self) -> Node:
        parts = [self._repeated()]
        while self._is_name() or self.next.text in ("(", "any", "not"):
            parts.append(self._repeated())
        return Node(parts[0].at, "then", tuple(parts))

    def _repeated(self) -> Node:
        at = self.next.at
        if self.accept("("):
            node = self._enclosed(self._choice)
        elif self.accept("any"):
            node = Node(at, "any")
        elif self.accept("not"):
            node = Node(at, "not", (self._mention(),))
        else:
            node = self._mention()
        if sign := self.accept(*_REPEATS):
            return Node(at, "repeat", (node,), _REPEATS[sign.text])
        return Node(at, "repeat", (node,), self._counts(at)) if self.accept("{") else node

    def _counts(self, at: Position) -> tuple[int, int | None]:
        least = self._count()
        most: int | None = least
        if self.accept(","):
            most = None if self.next.text == "}" else self._count()
        self.expect("}")
        if most is not None and most < max(least, 1):
            raise InputError("the greatest count must be at least 1, and at least the least", at)
        return least, most

    def _count(self) -> int:
        if not (self.next.kind == "number" and self.next.text.isdecimal()):
            raise self.lacks("a count")
        return int(value_of(self.take(), in_c=False))


def _check_sorts(node: Node, truth: bool) -> None:
    """The grammar lets a comparison stand where a value belongs, and the reverse."""
    joins = node.operator in ("and", "or", "not")
    if truth != (joins or node.operator in COMPARISONS):
        problem = "a comparison, such as `n != 0`" if truth else "a value, but found a comparison"
        raise InputError(f"expected {problem}", node.at)
    numbers = int if node.operator == "&" else int | float
    for operand in node.operands:
        _check_sorts(operand, joins)
        is_literal = operand.operator == "literal"
        if is_literal and not node.is_plain_equality and not isinstance(operand.value, numbers):
            raise InputError(f"`{node.operator}` cannot take this value here", operand.at)


def _check_past(node: Node) -> None:
    if node.operator == "event":
        advice = f"write `once {node.value}` or `previously {node.value}`"
        raise InputError(f"no event happens at the end of a run; {advice}", node.at)
    for operand in () if node.operator in TEMPORAL else node.operands:
        _check_past(operand)


def _check_handle(handle: Token, patterns: tuple[Pattern, ...]) -> None:
    """A misspelt handle would quietly turn an event into one that all handles share."""
    naming = {pattern.event for pattern in patterns if handle.text in pattern.places}
    if not naming:
        raise InputError(f"no event of this rule names a value {handle.text}", handle.at)
    for pattern in patterns:
        if handle.text in pattern.places:
            continue
        tested = pattern.condition.values("place") if pattern.condition else []
        if pattern.event in naming or not set(pattern.places.values()) <= set(tested):
            advice = "name it, or write _ for values that do not matter"
            problem = f"a rule is for each {handle.text}, which this pattern lacks; {advice}"
            raise InputError(problem, pattern.at)
