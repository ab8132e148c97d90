"""Makers of the target's own objects, and of values whose type is not declared."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from merger.debugger.python.prelude.driving import awaited
from merger.debugger.python.prelude.makers import Maker, maker
from merger.debugger.python.tracer import doubts, recording
from merger.debugger.python.tracer.primitives import (
    assume,
    draw_bool,
    grows,
    leave_out,
    new_lazy,
    untraced,
)

Action = tuple[str, Maker, bool, Any]
"""A method, its arguments, whether it is a setter, and what tests its preconditions."""
with_histories = False
"""Set for a whole search, in which methods are called on the objects and nothing is supposed."""


def supposition() -> Callable[[], bool]:
    """One choice for a whole run, which is drawn when it is first asked for."""
    drawn: list[bool] = []

    def holds() -> bool:
        if not drawn:
            drawn.append(True if not with_histories and draw_bool() else False)  # noqa: SIM210
        return drawn[0]

    return holds


def chosen(holds: Callable[[], bool], then: Maker, otherwise: Maker) -> Maker:
    return lambda: then() if holds() else otherwise()


@maker
def supposing(condition: str, inner: Maker) -> Any:
    untraced(doubts.suppose, condition)
    return inner()


def absent() -> None:
    raise AttributeError("the field is not set")


@maker
def guessed(subject: str, basis: doubts.Basis, inner: Maker) -> Any:
    value = inner()
    untraced(doubts.guess, subject, value, basis)
    return value


@maker
def unusual(condition: str, complaint: str, inner: Maker) -> Any:
    untraced(doubts.unusual, condition, complaint)
    return inner()


@maker
def keywords(looked_up: Sequence[str], others: Sequence[str], value: Maker, subject: str) -> Any:
    """For `**kwargs`. The code may not be meant for the `others`."""
    items = {}
    for name in looked_up:
        if draw_bool():
            items[name] = value()
    for name in others:
        if not grows(len(items)):
            break
        untraced(doubts.guess_keyword, subject)
        items[name] = value()
    return items


class Variable:
    """A value of a type variable. Code may pass it on, compare it and use it as a key. If it does
    anything else, the type matters, and the search is incomplete."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def _used(self, *given: Any, **named: Any) -> Any:
        leave_out(self._reason)
        assume(False)

    __getattr__ = __call__ = __len__ = __iter__ = __next__ = __reversed__ = __contains__ = _used
    __getitem__ = __setitem__ = __delitem__ = __enter__ = __exit__ = _used
    __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __pos__ = __abs__ = __invert__ = _used
    __int__ = __float__ = __index__ = __round__ = __divmod__ = __rdivmod__ = _used
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _used
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = _used
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = _used
    __rand__ = __ror__ = __rxor__ = __rlshift__ = __rrshift__ = _used

    def __bool__(self) -> bool:
        return True  # the numbers among the guesses take both sides


class Unknown(Variable):
    """A value of any type, which may equal a constant, differ from itself or have no hash."""

    def __eq__(self, other: object) -> Any:
        return self._used()

    def __hash__(self) -> Any:
        return self._used()


@maker
def unknown(cls: type[Variable], reason: str) -> Any:
    value = cls(reason)
    untraced(recording.note_unknown, value)
    return value


def instance(finished: Sequence[Maker], count: list[int], limit: int) -> Maker:
    """A new object or an earlier one. `count` holds the number of objects so far, of all classes.
    `finished` gets the maker of new ones later, since a class may mention itself."""
    earlier: list[object] = []
    begun = [False]

    def make() -> Any:
        for each in earlier:
            if draw_bool():
                return each
        if count[0] >= limit and begun[0]:
            assume(earlier)
            return earlier[-1]
        count[0] += 1
        begun[0] = True
        made = finished[0]()
        earlier.append(made)
        return made

    return make


@maker
def blank(cls: type, fields: Mapping[str, Maker], plain: Maker) -> Any:
    """For a class whose constructor is known to do nothing but store its arguments."""
    made = new_lazy(cls, fields)
    untraced(recording.note_object, made, plain)
    return made


@maker
def constructed(cls: type, draw: Maker, fields: Mapping[str, Maker], plain: Maker) -> Any:
    """`fields` are drawn when they are read. Arguments that the class rejects make no input."""
    given, named = draw()
    untraced(recording.note_construction, plain, given, named)
    try:
        made = cls(*given, **named)
    except Exception:
        assume(False)
    untraced(recording.note_constructed, made)
    _forget(made, fields)
    return made


@maker
def by_class_method(cls: type, name: str, draw: Maker) -> Any:
    """For one such as `parse`. Arguments that it rejects make no input."""
    given, named = draw()
    untraced(recording.note_building, cls, given, named, name)
    try:
        made = getattr(cls, name)(*given, **named)
    except Exception:
        assume(False)
    assume(type(made) is cls)
    untraced(recording.note_built, made)
    return made


def _forget(made: object, fields: Mapping[str, Maker]) -> None:
    """A field is deleted so that the engine's cells show that it has yet to be drawn."""
    for name in fields:
        object.__setattr__(made, name, None)
        object.__delattr__(made, name)
    untraced(recording.leave_unread, made, fields)


@maker
def used(
    new: Maker,
    holds: Callable[[], bool],
    fields: Mapping[str, Maker],
    actions: Sequence[Action],
    count: list[int],
    limit: int,
) -> Any:
    """An object that need not be new. Either its changeable `fields` are supposed to hold anything,
    or it has been through some `actions`."""
    is_supposed = holds()  # first, so that real inputs meet each failure before these do
    made = new()
    if is_supposed:
        _forget(made, fields)
    while with_histories and actions and count[0] < limit and grows(count[0]):
        count[0] += 1
        index = 0
        while index < len(actions) - 1 and draw_bool():
            index += 1
        _act(made, *actions[index])
    return made


@maker
def entered(new: Maker, method: str) -> Any:
    """A context manager as `with` has it when it leaves the block."""
    made = new()
    _act(made, method, lambda: ([], {}), False, None)
    return made


def _act(made: object, name: str, draw: Maker, assigns: bool, admit: Any) -> None:
    given, named = draw()
    if admit:
        admit([made, *given], named)
    untraced(recording.note_action, made, name, given, named, assigns)
    try:
        if assigns:
            setattr(made, name, given[0])
        else:
            awaited(getattr(made, name)(*given, **named), recording.note_action_sequel)
    except Exception:
        assume(False)
