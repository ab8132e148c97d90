"""Prepares an entry whose parameters are a stored row, or a WHERE condition and a connection."""

from __future__ import annotations

import datetime
import decimal
import inspect
import logging
import os
import pickle
import sys
import textwrap
import typing
import uuid
from collections import abc
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from merger.debugger.python.inputs import connections, hints
from merger.debugger.python.inputs.input_shapes import Refused, Scope, Shape, Unmade, evaluated
from merger.debugger.python.operations import native
from merger.debugger.python.operations.calls import Call, handlers
from merger.debugger.python.prelude import ambient, dbapi, makers
from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer import following, journal, keys, objects, recording, stored
from merger.debugger.python.tracer.literals import Call as Written
from merger.debugger.python.tracer.literals import Unwritable, Writer, describe
from merger.debugger.python.tracer.primitives import forced
from merger.debugger.python.tracer.stored import Answer, Given

_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_ORDERED = (decimal.Decimal, datetime.date, datetime.datetime)
_LOGGING = ("debug", "info", "warning", "error", "exception", "critical")
_IMPORT = "from merger.database import standins"
_sent: list[Answer] = []
_on_import: list[tuple[str, Any]] = []
"""The writes that importing the target made, until the driver has been told."""
by_role: dict[str, Callable[[inspect.Parameter, Scope], Shape | None]] = {}
"""For each parameter that has a role."""
variables: dict[str, str] = {}
"""Those of the environment that say where the database is. They are no inputs."""


def install(settings: Mapping[str, Any]) -> None:
    """Before the target is imported."""
    by_role.update(dict.fromkeys(settings["roles"], partial(_shape_of, settings)))
    variables.update(dict.fromkeys(settings.get("variables", ()), settings.get("address", "")))
    os.environ.update(variables)
    connections.intercept()
    handlers.update(dict.fromkeys((stored.row, stored.condition), _plainly))
    handlers.update({stored.cell: _cell, stored.position: _position})
    handlers.update({stored.answer: _answer, stored.compare: _compare})
    for owner in logging, logging.Logger:
        handlers.update({getattr(owner, name): _log_nothing for name in _LOGGING})
    handlers.update(dict.fromkeys((logging.getLogger, datetime.datetime), _repeatably))
    for name in _COMPARISONS:
        replaces(*((name, kind) for kind in (int, *_ORDERED)))(dbapi.comparison(name))


def _plainly(call: Call) -> Any:
    return journal.perform(call.on(), "inspect", call.run)


def _log_nothing(call: Call) -> None:
    """Logging raises nothing, and to pass it a row's key would make each row a case of its own."""
    call.give_none()


def _repeatably(call: Call) -> Any:
    native.hand_over(call, call.function.__name__)
    return _plainly(call)


def _cell(call: Call) -> Any:
    value, origin = call.args
    return journal.perform(call.on(), "cell", lambda: value, origin)


def _position(call: Call) -> Any:
    journal.pin(call[1], exactly=True)
    return _plainly(call)


def _answer(call: Call) -> Any:
    sql, parameters = call.args
    if stored.gives_rows(sql):
        native.hand_over(call, "a statement")
    seen = journal.operands(call)
    objects.show(parameters, call)
    try:
        asked, earlier = (pickle.dumps(_bindable(each)) for each in (parameters, _on_import))
    except TypeError:
        journal.finish("stopped short", "a statement has a parameter of an unknown type")
    _on_import.clear()
    journal.emit(call, "statement", (sql, asked, earlier), seen)
    return _plainly(call)


def _bindable(value: Any) -> Any:
    """The driver unpickles it, so it must hold no class of the target's."""
    if isinstance(value, Mapping):
        return {str(key): _bindable(item) for key, item in value.items()}
    if keys.base_of(value):
        return keys.bare(value)
    if type(value) in (dbapi.Row, dbapi.SqliteRow):
        return _bindable(tuple(value._row_values))
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_bindable, value))
    if type(value).__module__ not in ("builtins", "datetime", "decimal", "uuid") or callable(value):
        raise TypeError
    return value


def _compare(call: Call) -> Any:
    name, *values = call.args
    zones = {type(getattr(value, "tzinfo", None)).__module__ for value in values}
    if {*map(type, values)} - {int, *_ORDERED} or zones - {"builtins", "datetime", "zoneinfo"}:
        subject = next(value for value in values if type(value) is not int)
        return native.run(call[1:], subject, call.run)
    return journal.perform(call[1:], "compare", call.run, (name, pickle.dumps(values)))


def _begin() -> None:
    """The first forced value is no draw."""
    following.restore_code()  # a value's class may import modules, which would run followed code
    names, values, Given.condition, answers = pickle.loads(forced.popleft())
    _on_import[:], Given.writes[:] = Given.writes, []
    Given.row = Answer("", names, [values])
    Given.answers = _sent[:] = [Answer(*each) for each in answers]
    ambient._variables.update(variables)
    recording.current.variables.update(variables)
    _introduce([values, [each.rows for each in _sent]])
    following.swap_code()


def _introduce(value: Any) -> None:
    """Says how to write the values that have no literal."""
    kind = type(value)
    if kind in (list, tuple, dict):
        for item in value.values() if kind is dict else value:
            _introduce(item)
    elif kind in (decimal.Decimal, uuid.UUID):
        recording.current.know(value, Written(kind, None, [str(value)], {}))
    elif kind in (datetime.date, datetime.datetime, datetime.time):
        recording.current.know(value, Written(kind, "fromisoformat", [value.isoformat()], {}))
    else:
        try:
            describe(value, {})
        except Unwritable:
            recording.current.know(value, Written(pickle.loads, None, [pickle.dumps(value)], {}))


def _note_row(row: dbapi.Row) -> None:
    given = recording.current.described([row._row_names, row._row_values], {})
    recording.current.know(row, Written("standins.Row", None, *given))


def _note_handle(handle: Any) -> None:
    connection = handle.connection if type(handle) is dbapi.Cursor else handle
    made = Written("standins.Connection", None, [], {"is_sqlite": connection.is_sqlite})
    written = made if connection is handle else Written(made, "cursor", [], {})
    recording.current.know(handle, written)


def _shape_of(
    settings: Mapping[str, Any], parameter: inspect.Parameter, scope: Scope
) -> Shape | None:
    match role := settings["roles"][parameter.name]:
        case "default":
            return None
        case "condition":
            return Shape(stored.condition)
        case "address":
            return Shape(makers.constant(settings["address"]))
        case "connection" | "cursor":
            return Shape(dbapi.handle(settings["is_sqlite"], role == "cursor", _note_handle))
    try:
        annotation = evaluated(hints.annotation_of(parameter), scope)
    except Unmade:  # such as a name that is imported only for the type checker
        annotation = None
    cls = typing.get_origin(annotation) or annotation
    return Shape(_row(settings, cls, dict if role == "dict" else dbapi.Row))


def _row(settings: Mapping[str, Any], cls: Any, usual: type) -> makers.Maker:
    if cls in (tuple, list):
        return dbapi.row_of(cls, _note_row)
    if cls in (dict, abc.Mapping, abc.MutableMapping) or typing.is_typeddict(cls):
        return dbapi.row_of(dict, _note_row)
    if not isinstance(cls, type) or not (wanted := _fields(cls)):
        return dbapi.row_of(usual, _note_row)
    names, found = settings["columns"], []
    for field in wanted:
        if (at := stored.position(names, field.name)) is not None:
            found.append((field.name, dbapi.column(at)))
        elif field.default is field.empty:
            raise Refused(
                f"{settings['table']} has no column {field.name}, which {cls.__name__} "
                f"needs; its columns are {', '.join(names)}"
            )
    return makers.built(cls, [], found)


def _fields(cls: type) -> list[inspect.Parameter]:
    """What the constructor of one of the target's classes takes by name."""
    if cls.__module__.partition(".")[0] in (*sys.stdlib_module_names, "sqlalchemy", "psycopg2"):
        return []
    try:
        listed = inspect.signature(cls).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each for each in listed if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


def with_row(
    run: makers.Maker, code: Callable[[], str], space: dict[str, Any]
) -> tuple[makers.Maker, Callable[[], str]]:
    """An entry's two parts, changed to take a row and to repeat what the database said."""

    def with_results() -> str:
        call = code()
        if not Given.connected:
            return f"{_IMPORT}\n{call}" if " = standins.Row(" in call else call
        answers = [tuple(each) if each.refusal else each[:3] for each in _sent]
        results = describe(answers, recording.current.objects)
        writer = Writer(space, [results])
        opening = f"with standins.database({writer.expression(results)}):"
        lines = [_IMPORT, *writer.imports, *writer.statements, opening]
        return "\n".join([*lines, textwrap.indent(call, "    ")])

    return dbapi.after(_begin, run), with_results
