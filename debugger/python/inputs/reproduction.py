"""Writes the statements that repeat a recorded run."""

from __future__ import annotations

import importlib
import string
import sys
from collections.abc import Sequence
from typing import Any

from merger.debugger.python.contracts import assertions
from merger.debugger.python.tracer.literals import Call, Helper, Writer
from merger.debugger.python.tracer.recording import Action, Record

_NOT_THE_TARGET = sys.stdlib_module_names | {"__main__"}
_EFFECTS = {
    "random.choice": "lambda seq, picks={iter}({results}): seq[{next}(picks)]",
    "random.shuffle": "lambda x, orders={iter}({results}): "
    "x.__setitem__({slice}(None), [x[i] for i in {next}(orders)])",
}
"""These two are recorded as positions in their argument."""
_HOMES = {"list": "builtins", "islice": "itertools", "run": "asyncio"}
_HELPERS = {
    name: Helper(name.removesuffix("_async"), *text.split("\n"))
    for name, text in {
        "enter": "def {}(manager):\n    with manager as value:\n        return value",
        "enter_async": "async def {}(manager):\n"
        "    async with manager as value:\n        return value",
        "drain": "async def {}(items):\n    return [item async for item in items]",
        "take": "async def {}(items, count):\n"
        "    return [await anext(items) for _ in range(count)]",
    }.items()
}
_THEN_REAL = (
    "lambda *args, forced={mock}.Mock(side_effect={effect}), real={real}, **named: "
    "(forced if forced.call_count < {count} else real)(*args, **named)"
)


class _Tools(dict[str, str]):
    """The functions that a sequel names, each imported or defined when it is first asked for."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def __missing__(self, name: str) -> str:
        if name in _HELPERS:
            return self._writer.expression(_HELPERS[name])
        return self._writer.name(getattr(importlib.import_module(_HOMES[name]), name))


def of_call(
    space: dict[str, Any], record: Record, call: Call, is_property: bool, layers: Sequence[Any] = ()
) -> str:
    """If a factory has failed, the code ends with that instead. `layers` are the functions that
    the call goes through."""
    if record.unfinished:
        call, is_property = record.unfinished[-1], False
    steps = [each.call if isinstance(each, Action) else each for each in record.built]
    writer = Writer(space, [call, *steps])

    def continued(sequel: str, source: str) -> str:
        return string.Formatter().vformat(sequel, [source], _Tools(writer))

    def written(call: Call) -> str:
        last = writer.callee(call) if is_property else writer.call(call)
        return last if record.unfinished else continued(record.sequel, last)

    for made in record.built:
        if not isinstance(made, Action):
            writer.expression(made)
        elif made.assigns:
            place, value = writer.callee(made.call), writer.expression(made.call.given[0])
            writer.statements.append(f"{place} = {value}")
        else:
            writer.statements.append(continued(made.sequel, writer.call(made.call)))
    broken, home = assertions.broken(record.violation, writer, space), space.get("__name__")
    if broken and record.violation and assertions.is_of_entry(record.violation, layers):
        *before, last = broken.around(call, written)
        writer.statements += before
        return _program(writer, record, [], last, home)
    return _program(writer, record, broken.patches() if broken else [], written(call), home)


def of_script(path: str, record: Record) -> str:
    writer = Writer({}, [])
    argv = f"{writer.module('unittest.mock')}.patch('sys.argv', {[path, *record.argv]!r})"
    last = f"{writer.module('runpy')}.run_path({path!r}, run_name='__main__')"
    return _program(writer, record, [argv], last, None)


def _program(writer: Writer, record: Record, patches: list[str], last: str, home: Any) -> str:
    for function, results in record.results.items():
        patches += _forced(writer, function, results, home, record.is_seeded)
    removals = []
    if record.variables:
        present = {name: value for name, value in record.variables.items() if value is not None}
        patches.append(f"{writer.module('unittest.mock')}.patch.dict('os.environ', {present!r})")
        absent = [name for name in record.variables if name not in present]
        removals = [f"{writer.module('os')}.environ.pop({name!r}, None)" for name in absent]
    body = [*removals, *writer.statements, last]
    if len(patches) == 1:
        body = [f"with {patches[0]}:", *_indented(body)]
    elif patches:
        body = ["with (", *_indented([f"{patch}," for patch in patches]), "):", *_indented(body)]
    return "\n".join([*writer.imports, *writer.definitions, *body])


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _forced(
    writer: Writer, function: str, results: list[Any], home: Any, is_seeded: bool
) -> list[str]:
    """Patches a function in its own module, and wherever it has been imported by name. A seeded
    generator takes over when the results are used up."""
    items = [writer.name(r) if isinstance(r, type) else writer.expression(r) for r in results]
    effect = f"[{', '.join(items)}]"
    if function in _EFFECTS:
        names = {each.__name__: writer.name(each) for each in (iter, next, slice)}
        effect = _EFFECTS[function].format(results=effect, **names)
    mock = writer.module("unittest.mock")
    patch = f"{mock}.patch"
    if is_seeded and function.startswith("random."):
        real = f"{writer.module('random')}.{function.partition('.')[2]}"
        effect = _THEN_REAL.format(mock=mock, effect=effect, count=len(results), real=real)
    first, aliases = f"{patch}({function!r}, side_effect={effect})", _aliases(function, home)
    if not aliases:
        return [first]
    fake = writer.fresh(f"fake_{function.partition('.')[2]}")
    return [f"{first} as {fake}", *(f"{patch}({alias!r}, {fake})" for alias in aliases)]


def _aliases(function: str, home: Any) -> list[str]:
    source, _, name = function.partition(".")
    real = getattr(sys.modules.get(source), name, object())
    return [
        f"{path}.{alias}"
        for path, module in list(sys.modules.items())
        if path == home or path.partition(".")[0] not in _NOT_THE_TARGET
        for alias, value in getattr(module, "__dict__", {}).items()
        if value is real
    ]
