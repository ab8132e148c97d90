"""Decides a parameter's type, from the best that is known of it.

What the author has stated comes first: an annotation, a stub, a type in the docstring. All else
gives a `Guess`, from the calls in tests, the default and the use in the body.
"""

from __future__ import annotations

import ast
import functools
import inspect
import typing
from collections import Counter, abc
from types import NoneType
from typing import Any

from merger.debugger.python.inputs import docstrings, hints, names, stubs
from merger.debugger.python.inputs.examples import NO_LITERAL, Example, Examples
from merger.debugger.python.inputs.exports import function_of, home_of
from merger.debugger.python.inputs.guesses import Guess, Keyed, blind
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.inputs.usage import Usage
from merger.debugger.python.tracer.doubts import Basis
from merger.debugger.python.tracer.literals import is_literal
from merger.debugger.python.tracer.reach import (
    Source,
    annotations_of,
    definitions_of,
    is_dunder,
    signature_of,
)

_MOST_OPTIONS, _MOST_VALUES = 4, 2
_CONTAINERS = (list, tuple, dict, set, frozenset, abc.Iterable, abc.Iterator, abc.Callable)


class Evidence:
    def __init__(self, *sources: Source) -> None:
        self._sources = [*sources]
        self.classes = [
            value
            for source in sources
            for value in vars(source.module).values()
            if isinstance(value, type) and home_of(value) == source.module.__name__
        ]
        """The target's own."""
        self._usage = Usage(self._sources, self.classes)
        self._examples = Examples(self._sources, self.classes)
        self._calls: dict[Any, list[Example]] = {}
        self._types: dict[tuple[Any, str], Written | None] = {}

    def type_of(
        self, function: Any, parameter: inspect.Parameter, written: Written
    ) -> Written | None:
        """`function` is the Python function that has the parameter, if there is one. None if
        nothing says what else the parameter could be than its default."""
        annotation, space = written
        is_stated = annotation is not parameter.empty
        read = names.evaluate(annotation, space) if is_stated else Any
        if read not in (Any, object) and not names.is_unread(read):
            return written
        if not definitions_of(self._sources, function):
            return Written(Any if is_stated else hints.annotation_of(parameter), space)
        if (key := (function, parameter.name)) not in self._types:
            stated = None if is_stated else self._stated_elsewhere(function, parameter.name)
            is_open = is_stated and not names.is_unread(read)
            inferred = None if stated else self._inferred(function, parameter, is_open)
            self._types[key] = Written(inferred, space) if inferred else stated
        return self._types[key]

    def _stated_elsewhere(self, function: Any, name: str) -> Written | None:
        """In a stub, or for a method that it overrides."""
        for each in function, *self._overridden(function):
            own = annotations_of(each).get(name)
            stated = [Written(own, each.__globals__)] if own else stubs.stated(each, name)
            if stated[1:]:  # not every mixture of overloads is a call
                return Written(Guess([one.annotation for one in stated], None), stated[0].space)
            read = names.evaluate(*stated[0]) if stated else Any
            if read not in (Any, object) and not names.is_unread(read):
                return stated[0]
        return None

    def _inferred(self, function: Any, parameter: inspect.Parameter, is_open: bool) -> Any:
        """With `is_open`, its author has said that it may be anything."""
        used, default = self.used(function, parameter), _type_of_default(parameter)
        name, owner = parameter.name, self._owner(function)
        told = docstrings.documented(self._docstring(function), name, function.__globals__)
        if told and told.is_whole and not is_open:
            return typing.Union[tuple(_refined(each, used) for each in told.options)]  # noqa: UP007
        if parameter.default is not parameter.empty and callable(parameter.default) and not is_open:
            return None
        seen, is_public = self._seen(function, name)
        hinted = told.options if told else []
        known = [_refined(each, used) for each in (*seen, *hinted)]
        known = known or [owner] * bool(owner and name == "other" and is_dunder(function.__name__))
        origins, suggested = {*map(_origin, known)}, {*map(_origin, used.options)}
        if is_open:
            options = _distinct([*known, *used.options])
            return Guess(options, is_operated_on=used.is_operated_on, is_stated=True)
        if used.other is not object and origins <= suggested:
            return default if used.other is None and used.options == [default] else used
        if not origins - {NoneType}:
            return Guess(_distinct(used.options + known), object, used.basis, used.is_operated_on)
        is_overruled = used.basis is Basis.NONE or (used.is_operated_on and (is_public or told))
        kept = (NoneType, _origin(default)) if is_overruled else suggested
        others = [each for each in used.options if _origin(each) in kept]
        options = _distinct(known + others)
        kinds = {*map(_origin, options)}
        is_shown = is_public and _is_one_type(kinds) and kinds <= {*map(_origin, seen), NoneType}
        return Guess(
            options, object, Basis.EXAMPLES if is_shown else Basis.USE, used.is_operated_on
        )

    def used(self, function: Any, parameter: inspect.Parameter) -> Guess:
        """What the default and the body alone suggest."""
        if not (definitions := definitions_of(self._sources, function)):
            return blind()
        return self._usage.guess(*definitions[0], parameter.name, _type_of_default(parameter))

    def of_field(self, cls: type, name: str) -> Any:
        """For one that declares no type, as in a `collections.namedtuple`."""
        for source in self._sources:
            for node in source.tree.body if source.module.__name__ == cls.__module__ else ():
                if isinstance(node, ast.ClassDef) and node.name == cls.__name__:
                    return self._usage.of_field(source, node, name)
        return Any

    def calls_of(self, function: Any) -> list[Example]:
        if function not in self._calls:
            listed = [*signature_of(function).parameters.values()]
            is_bound = bool(listed) and listed[0].name in ("self", "cls")
            self._calls[function] = self._examples.of(function, listed[is_bound:])
        return self._calls[function]

    def texts_for(self, function: Any, name: str) -> list[Any]:
        """Some that callers pass. A constructor often accepts few others."""
        seen = (call.arguments[name] for call in self.calls_of(function) if name in call.arguments)
        texts = (each.value for each in seen if type(each.value) in (str, bytes) and each.value)
        return [*dict.fromkeys(texts)][:_MOST_VALUES]

    def seeds(self, function: Any) -> list[list[Any]]:
        """The literal arguments of each call."""
        calls = self.calls_of(function) if definitions_of(self._sources, function) else []
        rows = ([s.value for s in c.arguments.values() if s.value is not NO_LITERAL] for c in calls)
        return [row for row in rows if row]

    def _seen(self, function: Any, name: str) -> tuple[list[Any], bool]:
        """The commonest types, and whether they come from tests or doctests."""
        calls = [call for call in self.calls_of(function) if name in call.arguments]
        public = [call for call in calls if call.is_public]
        counts = Counter(call.arguments[name].annotation for call in public or calls)
        found = sorted(counts, key=lambda each: (each in _CONTAINERS, -counts[each]))
        return _distinct(found)[:_MOST_OPTIONS], bool(public)

    def _owner(self, function: Any) -> type | None:
        path = function.__qualname__.rpartition(".")[0]
        homes = (cls for cls in self.classes if cls.__module__ == function.__module__)
        return next((cls for cls in homes if cls.__qualname__ == path), None)

    def _overridden(self, function: Any) -> list[Any]:
        bases = getattr(self._owner(function), "__mro__", ())[1:]
        found = (function_of(vars(base).get(function.__name__)) for base in bases)
        return [each for each in found if definitions_of(self._sources, each)]

    def _docstring(self, function: Any) -> str:
        """A class often documents its constructor, and a base the methods that override its own."""
        owner = self._owner(function) if function.__name__ in ("__init__", "__new__") else None
        texts = (each.__doc__ for each in (function, owner, *self._overridden(function)) if each)
        return "\n".join(text for text in texts if isinstance(text, str))


about = functools.cache(Evidence)
"""The entries of a module share it."""


def _type_of_default(parameter: inspect.Parameter) -> Any:
    """It is `...` if the default tells nothing, as a sentinel does."""
    default = parameter.default
    if default is parameter.empty:
        return ...
    if is_literal(default) or names.everyday(type(default).__name__) is type(default):
        return hints.type_of(default)
    return ...


def _origin(option: Any) -> Any:
    return dict if isinstance(option, Keyed) else typing.get_origin(option) or option


def _is_one_type(origins: set[Any]) -> bool:
    kinds = origins - {NoneType}
    return len(kinds) == 1 or kinds <= {int, float} or kinds <= {list, tuple}


def _distinct(options: list[Any]) -> list[Any]:
    """The first of each class, with None last."""
    first: dict[Any, Any] = {}
    for each in sorted(options, key=lambda each: each is NoneType):
        first.setdefault(_origin(each), each)
    return [*first.values()]


def _refined(option: Any, used: Guess) -> Any:
    """The body may know the items of a bare `list`, and the keys of any `dict`."""
    for each in used.options:
        is_better = option in _CONTAINERS or isinstance(each, Keyed)
        if is_better and _origin(each) is _origin(option):
            return each
        if option is abc.Iterable and typing.get_origin(each) is list:
            return option[typing.get_args(each)]
    if option not in _CONTAINERS:
        return option
    parts = {dict: (Guess([str]), blind()), tuple: (blind(), ...), abc.Callable: (..., blind())}
    return option[parts.get(option) or blind()]
