"""Makers that draw from Hypothesis's strategies: the user's own, and those for types."""

from __future__ import annotations

import sys
import typing
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import entry_points
from random import Random
from typing import Any

from hypothesis import strategies as st
from hypothesis.control import BuildContext
from hypothesis.errors import StopTest
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.conjecture.providers import PrimitiveProvider
from hypothesis.strategies._internal.types import _global_type_lookup

from merger.debugger.python.native import descriptions, draws
from merger.debugger.python.native.tapes import Solved
from merger.debugger.python.native.values import fresh_data
from merger.debugger.python.prelude.makers import Maker
from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.primitives import Rejected

_TRIES = 30
_BUILT_IN = dict(_global_type_lookup)

is_describing = False
"""Whether the run's code will be asked for. To find the source of a value is slow."""
_context: _Context | None = None


class _Provider(PrimitiveProvider):
    def draw_boolean(self, p: float = 0.5) -> Any:
        return draws.tape.draw_boolean(p)

    def draw_integer(self, min_value: Any = None, max_value: Any = None, **hints: Any) -> Any:
        towards = hints.get("shrink_towards", 0)
        return draws.tape.draw_integer(min_value, max_value, shrink_towards=towards)

    def draw_float(self, **permitted: Any) -> Any:
        return draws.tape.draw_float(**permitted)

    def draw_string(self, intervals: Any, **sizes: Any) -> Any:
        return draws.tape.draw_string(intervals, **sizes)

    def draw_bytes(self, min_size: int = 0, max_size: int = sys.maxsize) -> Any:
        return draws.tape.draw_bytes(min_size, max_size)


class _Context(BuildContext):
    def __init__(self, data: ConjectureData) -> None:
        super().__init__(data, wrapped_test=finish)
        self.calls: dict[int, descriptions.Made] = {}

    def record_call(self, obj: object, func: object, *, args: Any, kwargs: Any, **_: Any) -> None:
        if is_describing:
            self.calls.setdefault(id(obj), (obj, func, args, kwargs))


def _present() -> _Context:
    """A test may call `note` and the like until its end, so the context lasts for the run."""
    global _context
    if _context is None:
        _context = _Context(ConjectureData(random=None, provider=_Provider)).__enter__()
    return _context


def finish() -> bool:
    """Returns whether the run has drawn from a strategy."""
    global _context
    context, _context = _context, None
    if context:
        with suppress(Exception):
            context.__exit__(None, None, None)
    return bool(context)


def maker(strategy: Any) -> Maker:
    """What a strategy's own code raises makes no input."""

    def make() -> Any:
        context = _present()
        try:
            value = context.data.draw(strategy)
        except Exception:
            raise Rejected from None
        if isinstance(value, st.DataObject):
            return descriptions.Drawing(lambda inner: maker(inner)())
        if is_describing:
            descriptions.introduce(value, context.calls)
        else:
            recording.current.know(value, None)
        return value

    return make


def unless_solved(strategy: Any, exact: Maker | None) -> Maker:
    """The search's inputs are choices for the `exact` maker, and all others for the strategy."""
    real = maker(strategy)
    if not exact:
        return real

    def make() -> Any:
        _present()
        if isinstance(draws.tape, Solved):
            draws.tape.choices.append(False)
            return exact()
        return real() if draws.tape.draw_boolean(1 - 1e-9) else exact()

    return make


def for_type(annotation: Any, is_needed: bool) -> Maker | None:
    """Unless it `is_needed`, only for a type that the user has registered."""
    origin = typing.get_origin(annotation) or annotation
    is_class = isinstance(origin, type | typing.NewType)
    if not (is_needed or (is_class and _is_registered(origin))):
        return None
    with warnings.catch_warnings(action="ignore"):
        return (
            maker(st.from_type(annotation)) if _can_make(lambda: st.from_type(annotation)) else None
        )


def _is_registered(kind: Any) -> bool:
    """Hypothesis adds some of the standard library's types only when it meets them."""
    is_ours = kind.__module__.partition(".")[0] not in sys.stdlib_module_names
    return is_ours and _global_type_lookup.get(kind) is not _BUILT_IN.get(kind)


def _can_make(strategy: Callable[[], Any]) -> bool:
    return bool(examples(strategy, Random(0), 1, _TRIES))


def examples(strategy: Callable[[], Any], random: Random, most: int, tries: int) -> list[Any]:
    """Drawn outside any run, and fewer if the strategy fails."""
    found: list[Any] = []
    for _ in range(tries):
        data = fresh_data(random)
        with suppress(Exception, StopTest), _Context(data):
            found.append(data.draw(strategy()))
        if len(found) == most:
            break
    return found


def load_plugins() -> None:
    """Only those of the packages that the target uses, since the others cost time."""
    for plugin in entry_points(group="hypothesis"):
        if plugin.module.partition(".")[0] in sys.modules:
            with suppress(Exception):
                if callable(hook := plugin.load()):
                    hook()
