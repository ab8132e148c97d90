"""Makers for the results of a function or a method that is an input."""

from __future__ import annotations

import importlib
import typing
from collections import abc
from typing import Any

from merger.debugger.python.inputs import library_types
from merger.debugger.python.inputs.input_shapes import Scope, Unmade, evaluated
from merger.debugger.python.inputs.making import Making
from merger.debugger.python.prelude import makers
from merger.debugger.python.prelude.function_makers import Results
from merger.debugger.python.tracer import library


def results(
    shapes: Making, annotation: Any, scope: Scope, is_async: bool = False, is_size: bool = False
) -> Results:
    """`annotation` is that of the result."""
    stated, wrapper = evaluated(annotation, scope), tuple[Any, ...]()
    origin, given = typing.get_origin(stated) or stated, typing.get_args(stated) or (Any,)
    if is_async or origin in (abc.Awaitable, abc.Coroutine):
        stated = stated if is_async else given[-1]
        wrapper = importlib.import_module("asyncio").sleep, 0
        library.want("asyncio")
    elif origin in (abc.Iterable, abc.Iterator, abc.Generator):
        stated, wrapper = list[given[0]], (iter,)  # type: ignore[valid-type]
    elif origin in (list, dict, set):
        wrapper = (origin,)
    inner = scope._replace(subject=f"the result of {scope.subject}")
    try:
        with shapes.unshared():
            shape = library_types.between(0, shapes.limit) if is_size else shapes.of(stated, inner)
        make = shape.make
    except Unmade as cause:
        make = makers.left_out(f"{scope.subject} was called, but {cause}")
    gap = f"{scope.subject} never raised an exception, though the code may handle one"
    return Results(scope.subject, make, wrapper, gap * shapes.reach.catches)
