"""A test under Hypothesis's `@given` as an entry. Its strategies say what the inputs are."""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from merger.debugger.python.inputs import reproduction
from merger.debugger.python.inputs.entries import Entry
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.prelude import makers, strategies
from merger.debugger.python.properties.exact import Exact, Inexact
from merger.debugger.python.tracer import doubts, frames, recording
from merger.debugger.python.tracer.literals import Call, is_literal

Natively = Callable[[Any, makers.Maker | None], makers.Maker]
"""From a strategy, and its exact maker if it has one, to the maker for native runs."""
_REMARKS = "note", "event", "target"
_SET_UP = "setUpClass", "setup_class", "setUp", "setup_method"
_INSIDE_A_TEST = (
    "__import__('unittest.mock').mock"
    ".patch('hypothesis.control._current_build_context')(lambda _: {})()"
)
"""Hypothesis refuses a remark that is made anywhere else."""


def is_test(member: Any) -> bool:
    return inspect.isfunction(member) and hasattr(vars(member).get("hypothesis"), "inner_test")


def tests_of(module: ModuleType) -> Iterator[str]:
    for name, value in vars(module).items():
        if is_test(value) and value.__module__ == module.__name__:
            yield name
        elif isinstance(value, type) and value.__module__ == module.__name__:
            yield from (f"{name}.{key}" for key, each in vars(value).items() if is_test(each))


def keep_storage_away() -> None:
    """In the scratch folder, and under a name that hides none of the user's files."""
    folder = os.path.join(os.environ["TMPDIR"], ".merger-hypothesis")
    sys.modules["hypothesis.configuration"].set_hypothesis_home_dir(folder)


def prepare(module: ModuleType, name: str, exact: Exact, natively: Natively | None) -> Entry | None:
    """None if `name` is no such test."""
    path, _, last = name.rpartition(".")
    holder = vars(module).get(path) if path else module
    if not is_test(test := inspect.getattr_static(holder, last, None)):
        return None
    hypothesis, inner = sys.modules["hypothesis"], test.hypothesis.inner_test
    keep_storage_away()
    remarks = [getattr(hypothesis, each) for each in _REMARKS]
    frames.replacements.update(dict.fromkeys(remarks, strategies.remark))
    frames.replacements[hypothesis.reject] = strategies.reject
    instance = [_instance(holder, name)] if isinstance(holder, type) else []
    for parameter in list(inspect.signature(test).parameters.values())[len(instance) :]:
        if parameter.default is parameter.empty and not str(parameter).startswith("*"):
            raise Refused(f"{name} takes `{parameter.name}` from pytest, which merger cannot do")
    given = test.hypothesis._given_kwargs.items()
    named = [(key, _maker(key, strategy, exact, natively)) for key, strategy in given]
    space = dict(vars(module))
    makes_remarks = not _names_used(inspect.unwrap(inner), space).isdisjoint(_REMARKS)

    def code() -> str:
        record = recording.current
        if makes_remarks and record.sequel == "{}":
            record.sequel = _INSIDE_A_TEST
        call = Call(f"{name}.hypothesis.inner_test", None, *record.arguments or ([], {}))
        return reproduction.of_call(space, record, call, False)

    recording.restart()
    doubts.restart()
    examples = getattr(test, "hypothesis_explicit_examples", ())
    seeds = [[*each.args, *each.kwargs.values()] for each in examples]
    stated = (_of_example(each, inner) for each in examples if not each.raises)
    draw = makers.one_of([makers.arguments(instance, each) for each in (named, *stated)])
    return Entry(makers.call(inner, draw), code, lambda: seeds)


def _of_example(example: Any, inner: Any) -> list[tuple[str, makers.Maker]]:
    """Its values need not be the strategies'. Those without names are for the last parameters."""
    listed = inspect.signature(inner).parameters.values()
    names = [each.name for each in listed if each.kind is each.POSITIONAL_OR_KEYWORD]
    values = dict(zip(names[::-1], example.args[::-1], strict=False)) | example.kwargs
    if not all(map(is_literal, values.values())):
        return [("", makers.left_out("an `@example` has a value that is no literal"))]
    return [(name, makers.constant(value)) for name, value in values.items()]


def _maker(name: str, strategy: Any, exact: Exact, natively: Natively | None) -> makers.Maker:
    try:
        strategy.validate()
    except Exception as error:
        raise Refused(f"the strategy for `{name}` is invalid: {error}") from None
    made = None
    with contextlib.suppress(Inexact):
        made = exact.maker(strategy)
    if natively:
        return natively(strategy, made)
    if not made:
        raise Refused(f"the solver cannot follow the strategy for `{name}`")
    return made


def _instance(cls: type, name: str) -> makers.Maker:
    methods = [each for each in _SET_UP if hasattr(cls, each)]
    methods = [each for each in methods if getattr(cls, each).__module__ != "unittest.case"]
    for method in methods:
        if len(inspect.signature(getattr(cls, method)).parameters) > 1:
            raise Refused(f"{name} needs {method} to be given an argument, which merger cannot do")
    return strategies.set_up(makers.built(cls, [], []), methods)


def _names_used(function: Any, space: dict[str, Any]) -> set[str]:
    """Also by the module's functions that it names. An alias stands for the function's own name."""
    names, pending = set[str](), [function.__code__]
    for code in pending:
        pending += filter(inspect.iscode, code.co_consts)
        for name in set(code.co_names) - names:
            names.add(name)
            if inspect.isfunction(value := space.get(name)):
                names.add(value.__name__)
                pending += [value.__code__] * (value.__globals__ is function.__globals__)
    return names
