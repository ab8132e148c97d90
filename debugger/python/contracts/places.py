"""Says where a broken contract is. Its function has returned by then, so no frame shows that."""

from __future__ import annotations

import ast
from typing import Any

from merger.debugger.python.contracts import clauses
from merger.debugger.python.contracts.clauses import Origin, Place, Text
from merger.debugger.python.tracer import journal, recording

_REPLAYED = "<input>"


def stack_of(error: BaseException, code: str = "") -> list[Place]:
    """The condition's place, to go before the error's own frames. `code` is what a replay ran."""
    origin = _origin_of(error, code) if clauses.origins else None
    return [origin.place] if origin and origin.place else []


def cause_of(error: BaseException) -> BaseException:
    """For deal's complaint about an exception that is not declared, that exception."""
    origin = _origin_of(error, "") if clauses.origins and error.__cause__ else None
    return error.__cause__ or error if origin and hasattr(origin.source, "exceptions") else error


def is_violation(error: BaseException, code: str = "") -> bool:
    return bool(clauses.origins and _origin_of(error, code))


def _origin_of(error: BaseException, code: str) -> Origin | None:
    violation = recording.current.violation
    if violation and violation.error is error:
        return clauses.origins[violation.clause]
    traces = list(journal.traces(error))
    lines = [each.tb_lineno for each in traces if each.tb_frame.f_code.co_filename == _REPLAYED]
    if message := _message_at(code, lines[-1]) if code and lines else None:
        return next((o for o in clauses.origins if _message(o.source) == message), None)
    frame = traces[-1].tb_frame if traces else None
    home = str(frame and frame.f_globals.get("__name__")).partition(".")[0]
    if frame is None or home not in ("deal", "icontract"):
        return None
    source = frame.f_locals.get("self" if home == "deal" else "contract") or _raised_by(
        frame, error
    )
    return next((each for each in clauses.origins if each.source is source), None)


def _message(source: Any) -> str | None:
    return source.message if isinstance(source, Text) else None


def _message_at(code: str, line: int) -> Any:
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or line):
            return getattr(node.msg, "value", None)
    return None


def _raised_by(frame: Any, error: BaseException) -> Any:
    """icontract's wrapper keeps no more of the broken condition than its place, in the message."""
    variables = frame.f_locals
    has_returned = "result" in variables
    groups = [variables.get("postconditions")] if has_returned else variables.get("preconditions")
    found = [each for group in groups or () for each in group or ()]
    named = (each for each in found if each.location and each.location in str(error.args[:1]))
    return next(named, found[0] if found else None)
