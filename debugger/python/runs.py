"""The kinds of run, each in a process of its own that has just been forked.

Those that take code run it on the unmodified module.
"""

from __future__ import annotations

import ast
import contextlib
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

from merger.debugger.python.contracts import places
from merger.debugger.python.inputs.entries import Entry
from merger.debugger.python.operations import functions, hooks, monitors
from merger.debugger.python.prelude import instances
from merger.debugger.python.prelude.differences import Difference
from merger.debugger.python.properties import comparing
from merger.debugger.python.protocol import HISTORIES
from merger.debugger.python.surroundings import probing
from merger.debugger.python.tracer import doubts, following, journal, literals, primitives
from merger.debugger.python.tracer.frames import Frame, Operation

_RESULT = "_result_"
_LONGEST_MESSAGE = 500  # an exception may quote a whole input
_FRAMES_FOR_A_CALL = 12
"""The most that the tracer puts on the real stack for each of the target's."""

exit_fails = False
"""As it does in a test."""


def own_places(stack: Iterable[tuple[CodeType, int, int]]) -> Iterator[tuple[str, str, int, int]]:
    """From each frame's code, instruction and line to its function, file, line and column."""
    own = following.own_paths()
    for code, offset, line in stack:
        if code.co_filename in own:
            column = next(islice(code.co_positions(), max(offset, 0) // 2, None))[2] or 0
            yield code.co_qualname, code.co_filename, line, column + 1


def _stack(error: BaseException, code: str = "") -> list[tuple[str, str, int, int]]:
    """The frames in the target's own code, innermost first. `code` is what a replay has run."""
    if type(error) is Difference:
        return comparing.place
    traces = journal.traces(places.cause_of(error))
    frames = ((t.tb_frame.f_code, t.tb_lasti, t.tb_lineno) for t in traces)
    return places.stack_of(error, code) + list(own_places(frames))[::-1]


def _doubt_about(error: BaseException | None) -> str:
    files = (file for _, file, _, _ in _stack(error)) if error and probing.refused else ()
    return doubts.doubt_about(error) or probing.doubt_about(files)


def _end() -> NoReturn:
    if functions.at_end:
        functions.call(Operation(Frame(-1, 1), 0), functions.at_end, into=None)
    journal.finish("ended")


def _enter(entry: Entry, values: Sequence[Any], deepest: int = 0) -> BaseException | None:
    instances.with_histories = HISTORIES in values[:1]
    primitives.forced.extend(values[instances.with_histories :])
    functions.recursion_limit = deepest or sys.getrecursionlimit()
    sys.setrecursionlimit(_FRAMES_FOR_A_CALL * sys.getrecursionlimit())
    monitors.guide(Operation(Frame(-1, 0), 0))
    try:
        functions.call(Operation(Frame(-1, 0), 0), entry.run, into=None)
    except BaseException as error:
        return error
    return None


def explore(entry: Entry, values: Sequence[Any], report_raises: bool) -> NoReturn:
    error = _enter(entry, values)
    if error is None:
        _end()
    journal.end_if_own_fault(error)
    if isinstance(error, NameError):  # the read that failed has left no event
        journal.tell("unsure")
    record = ending(error, id(error) in hooks.raised_on_purpose, report_raises)
    if record == ("ended",):
        _end()
    journal.finish(*record)


def ending(error: BaseException, is_raised: bool, report_raises: bool) -> tuple[Any, ...]:
    """The last record of a run. The error `is_raised` if the target's own `raise` has made it."""
    kind = type(error)
    is_pytests = (kind.__name__, kind.__base__.__name__) == ("Failed", "OutcomeException")  # type: ignore[union-attr]
    is_meant = is_raised and not (report_raises or isinstance(error, AssertionError))
    is_exit = exit_fails and isinstance(error, SystemExit)
    if is_meant or not (isinstance(error, Exception) or is_pytests or is_exit):
        return ("ended",)
    stack, doubt = _stack(error), _doubt_about(error)
    if not stack and not doubt:
        return "stopped short", f"{kind.__name__} before the call: {error}"
    return "failed", kind.__name__, *(stack[0][1:3] if stack else ("", 0)), doubt


def describe(entry: Entry, values: Sequence[Any], deepest: int) -> NoReturn:
    """Gives the code that repeats a run, the branches that it takes, and why its failure would be
    no finding. The run stops at `deepest` calls, unless that is 0."""
    journal.covered.clear()
    error = _enter(entry, values, deepest)
    covered = list(journal.covered)
    following.restore_code()
    code = "" if doubts.supposed else entry.code()
    journal.finish("described", code, covered, _doubt_about(error))


def visit(module: ModuleType, code: str) -> NoReturn:
    """Tells which of the target's own lines `code` runs."""
    own, lines = following.own_paths(), set()

    def note(frame: FrameType, event: str, argument: object) -> Any:
        if (function := frame.f_code).co_filename not in own:
            return None
        lines.add((function.co_filename, function.co_name, function.co_firstlineno, frame.f_lineno))
        return note

    sys.settrace(note)
    with contextlib.suppress(BaseException):
        exec(code, vars(module))
    sys.settrace(None)
    journal.finish("visited", list(lines))


def replay(module: ModuleType, code: str, against: comparing.Comparison | None = None) -> NoReturn:
    """Tells what `code` raises, or what its last expression gives."""
    tree = ast.parse(code)
    block: Any = tree
    while isinstance(block.body[-1], ast.With):
        block = block.body[-1]
    if isinstance(last := block.body[-1], ast.Expr) and not against:
        last.value = ast.NamedExpr(ast.Name(_RESULT, ast.Store()), last.value)
    try:
        if against:
            against.run(tree, last)
        else:
            exec(compile(ast.fix_missing_locations(tree), "<input>", "exec"), vars(module))
    except Difference as error:
        journal.finish("raised", "Difference", str(error), _stack(error), f"{error}\n")
    except BaseException as error:
        shown = "".join(traceback.format_exception(error, limit=-20))
        message = "".join(traceback.format_exception_only(error)[:1]).strip()[:_LONGEST_MESSAGE]
        journal.finish("raised", type(error).__name__, message, _stack(error, code), shown)
    result = vars(module).get(_RESULT)
    journal.finish("returned", literals.source_of(result, module), type(result).__name__)
