"""A fuzzing harness for Atheris as an entry, and what it imports in the place of Atheris."""

from __future__ import annotations

import ast
import contextlib
from types import ModuleType
from typing import Any

from merger.debugger.python.inputs import reproduction
from merger.debugger.python.inputs.entries import Entry
from merger.debugger.python.prelude import fuzzed, makers
from merger.debugger.python.tracer import doubts, following, recording
from merger.debugger.python.tracer.literals import Call

_USUAL_NAME = "TestOneInput"


def stand_in() -> ModuleType:
    """Also where the real one is installed, since that rewrites bytecode and never returns."""
    module = ModuleType("atheris")
    contents: dict[str, Any] = {
        "FuzzedDataProvider": fuzzed.FuzzedDataProvider,
        "ALL_REMAINING": fuzzed.ALL_REMAINING,
        "enabled_hooks": set(),
        "instrument_imports": lambda *given, **named: contextlib.nullcontext(),
        "instrument_func": lambda function: function,
        **dict.fromkeys(("instrument_all", "Fuzz"), lambda: None),
        "Setup": lambda arguments, *given, **named: arguments,
    }
    vars(module).update(contents)
    return module


def harnesses_of(module: ModuleType) -> list[str]:
    """The functions that it gives to `Setup`, and the one with the usual name."""
    names, space = [_USUAL_NAME], vars(module)
    if not {"atheris", "Setup"}.isdisjoint(space):
        for node in ast.walk(following.parsed(str(module.__file__))):
            match node:
                case ast.Call(ast.Attribute(attr="Setup") | ast.Name("Setup"), given, named):
                    tests = [each.value for each in named if each.arg == "test_one_input"]
                    for test in *given[1:2], *tests:
                        names += (each.id for each in ast.walk(test) if isinstance(each, ast.Name))
    return [name for name in dict.fromkeys(names) if callable(space.get(name))]


def prepare(module: ModuleType, name: str, max_length: int) -> Entry | None:
    """None if `name` is no harness."""
    if name not in harnesses_of(module):
        return None
    space = dict(vars(module))

    def code() -> str:
        call = Call(name, None, *recording.current.arguments or ([b""], {}))
        return reproduction.of_call(space, recording.current, call, False)

    recording.restart()
    doubts.restart()
    return Entry(
        makers.call(space[name], makers.arguments([makers.text(max_length, True)], [])), code
    )
