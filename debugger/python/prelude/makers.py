"""Makers: functions of no arguments that each draw one input.

The functions here put makers together, once and before any run. With no forced values, each maker
gives its smallest input.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ParamSpec

from merger.debugger.python.prelude import driving
from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.primitives import (
    assume,
    draw_bool,
    draw_text,
    grows,
    leave_out,
    leave_unfinished,
    untraced,
)

_Settings = ParamSpec("_Settings")
Maker = Callable[[], Any]
Named = Sequence[tuple[str, Maker]]
OMITTED: Any = object()
"""In place of an argument that is left to its default."""
partials: list[Maker] = []
"""The tracer follows a partial only if it has adopted it, so it must not miss any of these."""


def maker(draw: Callable[_Settings, Any]) -> Callable[_Settings, Maker]:
    """A call of the decorated function only binds its arguments, and gives a maker."""

    def bind(*given: _Settings.args, **named: _Settings.kwargs) -> Maker:
        partials.append(partial(draw, *given, **named))
        return partials[-1]

    return bind


def draw_string(limit: int, binary: bool) -> Any:
    length = 0
    while length < limit and grows(length):
        length += 1
    return draw_text(length, binary)


def constant(value: object) -> Maker:
    return lambda: value


@maker
def named(value: Any) -> Any:
    """Something of the module's own, which a caller passes by its name."""
    untraced(recording.note_named, value)
    return value


@maker
def left_out(reason: str) -> None:
    leave_out(reason)
    assume(False)


def with_gap(reason: str, inner: Maker) -> Maker:
    def make() -> Any:
        leave_out(reason)
        return inner()

    return make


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


@maker
def sequence(kind: type, item: Maker, limit: int) -> Any:
    items: list[Any] = []
    while len(items) < limit and grows(len(items)):
        items.append(item())
    return items if kind is list else kind(items)


@maker
def hashable(inner: Maker) -> Any:
    key = inner()
    assume(not isinstance(key, (list, dict, set)))
    return key


@maker
def distinct(kind: type, item: Maker, limit: int) -> Any:
    items: set[Any] = set()
    while len(items) < limit and grows(len(items)):
        new = item()
        assume(new not in items)
        items.add(new)
    return items if kind is set else kind(items)


@maker
def mapping(key: Maker, value: Maker, limit: int) -> Any:
    items: dict[Any, Any] = {}
    while len(items) < limit and grows(len(items)):
        new = key()
        assume(new not in items)
        items[new] = value()
    return items


@maker
def text_mapping(kind: type[str | bytes], value: Maker, limit: int, any_dict: Maker) -> Any:
    """Keys of the right length come up late among all dicts. So a first choice is a dict whose keys
    are those that the code asks for. It adds no input that the second choice lacks."""
    if draw_bool():
        return any_dict()
    items: dict[Any, Any] = {}
    absent: list[Any] = []

    def reveal(key: Any) -> None:
        fits = type(key) is kind and len(key) <= limit and len(items) < limit
        if fits and key not in items and key not in absent:
            if draw_bool():
                items[key] = made = value()
                untraced(recording.note_entry, items, key, made)
            else:
                absent.append(key)

    untraced(recording.note_mapping, items)
    untraced(leave_unfinished, items, reveal)
    return items


@maker
def shared(new: Maker, earlier: list[Any], narrower: Sequence[Maker]) -> Any:
    """A container that may be one of the `earlier` ones of its type, or of a narrower type.

    The list grows on every path alike, so paths that never look at the container can merge.
    """
    items = None
    for each in earlier:
        if draw_bool():
            items = each
            break
    else:
        for make in narrower:
            if draw_bool():
                return make()
        items = new()
        untraced(recording.note_container, items)
    earlier.append(items)
    return items


@maker
def fixed_tuple(kind: type, parts: Sequence[Maker]) -> Any:
    items = [part() for part in parts]
    return tuple(items) if kind is tuple else kind(*items)


@maker
def typed_dict(required: Named, others: Named) -> Any:
    items = {name: make() for name, make in required}
    for name, make in others:
        if grows(len(items)):
            items[name] = make()
    return items


@maker
def recursive(finished: Sequence[Maker], count: list[int], limit: int) -> Any:
    """For a type that mentions itself: `finished` gets its maker later. Each use is an object."""
    assume(count[0] < limit)
    count[0] += 1
    return finished[0]()


def initialise(instance: object, name: str, make: Maker) -> Any:
    value = make()
    object.__setattr__(instance, name, value)
    untraced(recording.note_field, instance, name, value)
    return value


@maker
def arguments(
    positional: Sequence[Maker],
    keywords: Named,
    rest: Maker | None = None,
    more: Maker | None = None,
) -> Any:
    """`rest` makes `*args`, and `more` makes `**kwargs`."""
    given, named = [make() for make in positional], {}
    if rest:
        given += rest()
    for name, make in keywords:
        value = make()
        if value is not OMITTED:
            named[name] = value
    if more:
        named.update(more())
    return given, named


def built(factory: Callable[..., Any], *parameters: Any) -> Maker:
    """`parameters` are those of `arguments`."""
    draw = arguments(*parameters)

    def make() -> Any:
        given, named = draw()
        untraced(recording.note_building, factory, given, named)
        value = factory(*given, **named)
        untraced(recording.note_built, value)
        return value

    return make


def method(name: str) -> Callable[..., Any]:
    return lambda self, /, *given, **named: getattr(self, name)(*given, **named)


def attribute(name: str) -> Callable[..., Any]:
    return lambda self: getattr(self, name)


def call(
    function: Callable[..., Any], draw: Maker, outer: Any = None, drive: Any = driving.awaited
) -> Maker:
    """`outer` wraps the function that makes the call and drives its result to its end."""

    def complete(given: list[Any], named: dict[str, Any]) -> Any:
        return drive(function(*given, **named), recording.note_sequel)

    finish = outer(complete) if outer else complete

    def run() -> Any:
        given, named = draw()
        untraced(recording.note_arguments, given, named)
        return finish(given, named)

    return run


def script(path: str, main: Callable[[], object], limit: int, most_arguments: int) -> Maker:
    def run() -> Any:
        argv = [path]
        while len(argv) <= most_arguments and grows(len(argv) - 1):
            argument = draw_string(limit, False)
            assume("\0" not in argument)
            untraced(recording.note_argument, argument)
            argv.append(argument)
        sys.argv = argv
        return main()

    return run
