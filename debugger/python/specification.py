"""Installs the monitors of a specification, and logs the unmodified module's calls for a replay."""

from __future__ import annotations

import ast
import contextlib
import inspect
import opcode
import sys
import traceback
from collections.abc import Iterator
from itertools import islice
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

from merger.debugger.python import runs
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.operations import functions, monitors
from merger.debugger.python.tracer import following, frames, journal, keys, objects, primitives

_FILE = "<specification>"
_MOST_RECORDS, _DEEPEST_STACK = 50_000, 30
"""So that the log of a run that does not end stays small."""
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

_module = ModuleType("_specification_")
_first_site = 0
"""Of the target's code."""
_names: dict[int, str] = {}
"""By entry site: what the specification calls the function."""


def install(source: str, rules: list[Any]) -> None:
    """Before the target's code is lowered, so that the monitors count as part of the prelude."""
    global _first_site
    monitors.rules += map(monitors.Rule._make, rules)
    vars(_module).update(advance=monitors.advance, conclude=monitors.conclude)
    exec(compile(source, _FILE, "exec", dont_inherit=True), vars(_module))
    following.add(_module, _FILE, ast.parse(source))
    functions.at_end = _module.end
    _first_site = len(frames.sites)


def attach(patterns: list[tuple[str, str, int, bool]]) -> None:
    """Each pattern is its place, its function, its number of arguments and whether more may
    follow."""
    known = list(_functions())
    bypassed = (getattr(each, "__code__", None) for each in frames.replacements)
    modelled = {(code.co_filename, code.co_qualname) for code in bypassed if code}
    for at, name, count, open_ended in patterns:
        found = [(entry, code) for entry, code, names in known if name in names]
        if not found:
            import difflib

            close = difflib.get_close_matches(name, [code.co_qualname for _, code, _ in known], 1)
            hint = f"; did you mean {close[0]}?" if close else "; --follow adds a module"
            raise Refused(f"{at}: no followed module defines a function {name}{hint}")
        if len({code.co_filename for _, code in found}) > 1:
            raise Refused(f"{at}: several modules define {name}; put the module's name before it")
        for entry, code in found:
            has = len(frames.sites[entry].detail[0])
            if code.co_flags & _SUSPENDS:
                raise Refused(f"{at}: {name} is a generator, which cannot be watched")
            if (code.co_filename, code.co_qualname) in modelled:
                raise Refused(f"{at}: merger has its own {name}, so the real one cannot be watched")
            if count > has or (count < has and not open_ended):
                listed = ", ".join(frames.sites[entry].detail[0])
                advice = "write _ for one that does not matter, and ... for all the rest"
                raise Refused(f"{at}: the pattern does not fit {name}({listed}); {advice}")
            if _names.setdefault(entry, name) != name:
                raise Refused(f"{at}: {name} is the same function as {_names[entry]}; use one name")
            functions.watchers[entry] = _module.HOOKS[name]


def begin_at(module: ModuleType, name: str) -> None:
    """An entry that has no code of its own, such as an inherited one, gets its module's first."""
    file = frames.modules.index(module)
    own = [each for each in _functions() if frames.sites[each[0]].file == file]
    named = [entry for entry, _, names in own if name in names or following.SCRIPT in names]
    monitors.first_entry = min(named or [entry for entry, _, _ in own] or _names)


def _functions() -> Iterator[tuple[int, CodeType, list[str]]]:
    """Each with its entry site and its names: with all, some or none of its module's."""
    for code in following.lowered_code():
        if (entry := frames.entry_of_code(code) or 0) >= _first_site:
            parts = frames.modules[frames.sites[entry].file].__name__.split(".")
            own = code.co_qualname.replace(".<locals>", "").replace(".<lambda>", "")
            if own.endswith(code.co_name):
                yield entry, code, [".".join([*parts[n:], own]) for n in range(len(parts) + 1)]


def observe(module: ModuleType, code: str) -> NoReturn:
    """A record is a function's name, whether it returns, its values and the target's frames,
    innermost first."""
    records = list[Any]()
    places = {frames.sites[entry]: name for entry, name in _names.items()}
    names = {(following.files[s.file], s.function, s.line): name for s, name in places.items()}
    arguments: dict[FrameType, list[Any]] = {}
    kept: dict[int, object] = {}  # so that no id is used twice

    def plain(value: object) -> Any:
        if type(value) in objects.PRIMITIVE:
            return value
        if keys.base_of(value):
            return keys.bare(value)
        return id(kept.setdefault(id(value), value)), type(value).__name__

    def note(frame: FrameType, event: str, result: object) -> None:
        function = frame.f_code
        name = names.get((function.co_filename, function.co_name, function.co_firstlineno))
        if name is None or event not in ("call", "return"):
            return
        if event == "call":
            given = inspect.getargvalues(frame)
            listed = filter(None, (*given.args, given.varargs, given.keywords))
            values = arguments[frame] = [plain(given.locals[each]) for each in listed]
        else:
            values = [*arguments.pop(frame), plain(result)]
            if not opcode.opname[function.co_code[frame.f_lasti]].startswith("RETURN_"):
                return  # an exception is leaving it
        entered = function.co_qualname, function.co_filename, function.co_firstlineno, 1
        callers = ((each.f_code, each.f_lasti, line) for each, line in traceback.walk_stack(frame))
        stack = list(islice(runs.own_places(islice(callers, 1, None)), _DEEPEST_STACK))
        records.append((name, event == "return", values, stack or [entered]))
        if len(records) == _MOST_RECORDS:
            journal.finish("observed", records, False)

    ended = True
    sys.setprofile(note)
    with contextlib.suppress(BaseException):
        try:
            exec(code, vars(module))
        except primitives.Rejected:
            ended = False
    sys.setprofile(None)
    journal.finish("observed", records, ended)
