"""Makers: functions of no arguments that each draw one input.

The functions here put makers together. That happens once, before any run, so only the closures are
followed. With no forced values, each maker gives its smallest input.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from types import GeneratorType
from typing import Any

from debugger.python.primitives import (
    assume,
    draw_bool,
    draw_text,
    grows,
    leave_out,
    leave_unfinished,
    new_lazy,
    untraced,
)
from debugger.python.recording import (
    note_argument,
    note_arguments,
    note_building,
    note_built,
    note_entry,
    note_exhausted,
    note_field,
    note_function,
    note_mapping,
    note_object,
)

Maker = Callable[[], Any]
Named = Sequence[tuple[str, Maker]]


def draw_string(limit: int, binary: bool) -> Any:
    length = 0
    while length < limit and grows(length):
        length += 1
    return draw_text(length, binary)


def constant(value: object) -> Maker:
    return lambda: value


def text(limit: int, binary: bool) -> Maker:
    return lambda: draw_string(limit, binary)


def optional(inner: Maker) -> Maker:
    return lambda: inner() if grows(0) else None


def one_of(options: Sequence[Maker]) -> Maker:
    leading, last = tuple(options[:-1]), options[-1]

    def make() -> Any:
        for option in leading:
            if not draw_bool():
                return option()
        return last()

    return make if leading else last


def sequence(kind: type, item: Maker, limit: int) -> Maker:
    def make() -> Any:
        items: list[Any] = []
        while len(items) < limit and grows(len(items)):
            items.append(item())
        return items if kind is list else kind(items)

    return make


def distinct(kind: type, item: Maker, limit: int) -> Maker:
    def make() -> Any:
        items: set[Any] = set()
        while len(items) < limit and grows(len(items)):
            new = item()
            assume(new not in items)
            items.add(new)
        return items if kind is set else kind(items)

    return make


def mapping(key: Maker, value: Maker, limit: int) -> Maker:
    def make() -> Any:
        items: dict[Any, Any] = {}
        while len(items) < limit and grows(len(items)):
            new = key()
            assume(new not in items)
            items[new] = value()
        return items

    return make


def text_mapping(kind: type[str | bytes], value: Maker, limit: int) -> Maker:
    """Keys of the right length come up late among all dicts. So a first choice is a dict whose keys
    are those that the code asks for. It adds no input that the second choice lacks."""
    any_dict = mapping(text(limit, kind is bytes), value, limit)

    def make() -> Any:
        if draw_bool():
            return any_dict()
        items: dict[Any, Any] = {}
        absent: list[Any] = []

        def reveal(key: Any) -> None:
            fits = type(key) is kind and len(key) <= limit and len(items) < limit
            if fits and key not in items and key not in absent:
                if draw_bool():
                    items[key] = made = value()
                    untraced(note_entry, items, key, made)
                else:
                    absent.append(key)

        untraced(note_mapping, items)
        untraced(leave_unfinished, items, reveal)
        return items

    return make


def function(result: Maker) -> Maker:
    def make() -> Any:
        value = result()

        def always(*given: Any, **named: Any) -> Any:
            leave_out("a function that is an input gives the same result on every call")
            return value

        untraced(note_function, always, value)
        return always

    return make


def fixed_tuple(kind: type, parts: Sequence[Maker]) -> Maker:
    def make() -> Any:
        items = [part() for part in parts]
        return tuple(items) if kind is tuple else kind(*items)

    return make


def typed_dict(required: Named, others: Named) -> Maker:
    def make() -> Any:
        items = {name: maker() for name, maker in required}
        for name, maker in others:
            if grows(len(items)):
                items[name] = maker()
        return items

    return make


def recursive(finished: Sequence[Maker], count: list[int], limit: int) -> Maker:
    """For a type that mentions itself: `finished` gets its maker later. Each use is an object."""

    def make() -> Any:
        assume(count[0] < limit)
        count[0] += 1
        return finished[0]()

    return make


def lazy_object(
    cls: type, fields: Mapping[str, Maker], plain: Maker, count: list[int], limit: int
) -> Maker:
    """`count` holds the number of objects so far, of all classes."""
    earlier: list[object] = []

    def make() -> Any:
        for instance in earlier:
            if draw_bool():
                return instance
        if count[0] >= limit:
            assume(earlier)
            return earlier[-1]
        count[0] += 1
        instance = new_lazy(cls, fields)
        untraced(note_object, instance, plain)
        earlier.append(instance)
        return instance

    return make


def initialise(instance: object, name: str, maker: Maker) -> Any:
    value = maker()
    object.__setattr__(instance, name, value)
    untraced(note_field, instance, name, value)
    return value


def built(factory: Callable[..., Any], positional: Sequence[Maker], keywords: Named) -> Maker:
    def make() -> Any:
        given, named = (
            [maker() for maker in positional],
            {name: maker() for name, maker in keywords},
        )
        untraced(note_building, factory, given, named)
        value = factory(*given, **named)
        untraced(note_built, value)
        return value

    return make


def method(name: str) -> Callable[..., Any]:
    return lambda self, /, *given, **named: getattr(self, name)(*given, **named)


def attribute(name: str) -> Callable[..., Any]:
    return lambda self: getattr(self, name)


def call(function: Callable[..., Any], positional: Sequence[Maker], keywords: Named) -> Maker:
    def run() -> Any:
        given, named = (
            [maker() for maker in positional],
            {name: maker() for name, maker in keywords},
        )
        untraced(note_arguments, given, named)
        result = function(*given, **named)
        if type(result) is GeneratorType:
            untraced(note_exhausted)
            return list(result)
        return result

    return run


def script(path: str, main: Callable[[], object], limit: int, most_arguments: int) -> Maker:
    def run() -> Any:
        argv = [path]
        while len(argv) <= most_arguments and grows(len(argv) - 1):
            argument = draw_string(limit, False)
            assume("\0" not in argument)
            untraced(note_argument, argument)
            argv.append(argument)
        sys.argv = argv
        return main()

    return run
