"""Stand-ins for a row, a connection and a cursor. They are followed, so cells stay symbolic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from merger.debugger.python.prelude.makers import Maker, maker
from merger.debugger.python.tracer import stored
from merger.debugger.python.tracer.primitives import leave_out, untraced
from merger.debugger.python.tracer.stored import answer, cell, compare, position

_AS_DICT = ("dict_row", "RealDictCursor", "RealDictConnection")
_AS_ROW = ("Row", "namedtuple_row", "DictCursor", "DictConnection", "NamedTupleCursor")
_AS_TUPLE = ("tuple_row", "Cursor", "Connection")


class Row:
    """Gives its columns by key, by attribute and by position. Iterating gives the values."""

    def __init__(self, names: Sequence[str], values: Sequence[Any]) -> None:
        self._row_names, self._row_values = tuple(names), list(values)
        for at in range(len(names) - 1, -1, -1):
            setattr(self, names[at], self._row_values[at])

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return tuple(self._row_values)[key]
        at = position(self._row_names, key)
        if at is None:
            raise KeyError(f"{stored.NO_COLUMN} {key}")
        return getattr(self, self._row_names[at])

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self._row_names:
            self._row_values[self._row_names.index(key)] = value
        else:
            self._row_names += (key,)
            self._row_values.append(value)
        setattr(self, key, value)

    def __contains__(self, key: Any) -> bool:
        return isinstance(key, str) and position(self._row_names, key) is not None

    def __iter__(self) -> Any:
        return iter(self._row_values)

    def __len__(self) -> int:
        return len(self._row_names)

    def __repr__(self) -> str:
        return f"Row({self._row_names!r}, {self._row_values!r})"

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def keys(self) -> list[str]:
        return list(self._row_names)

    def values(self) -> list[Any]:
        return list(self._row_values)

    def items(self) -> list[tuple[str, Any]]:
        return list(zip(self._row_names, self._row_values, strict=True))

    def _asdict(self) -> dict[str, Any]:
        return _as_dict(self._row_names, self._row_values)


class SqliteRow:
    """Like `sqlite3.Row`, it has no attributes and no `get`, and `in` looks at its values."""

    def __init__(self, names: Sequence[str], values: Sequence[Any]) -> None:
        self._row_names, self._row_values = tuple(names), tuple(values)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            key = position(self._row_names, key)
        if not isinstance(key, (int, slice)):
            raise IndexError("No item with that key")
        return self._row_values[key]

    def __iter__(self) -> Any:
        return iter(self._row_values)

    def __len__(self) -> int:
        return len(self._row_names)

    def __eq__(self, other: Any) -> Any:
        if type(other) is not SqliteRow:
            return NotImplemented
        return (self._row_names, self._row_values) == (other._row_names, other._row_values)

    def __hash__(self) -> int:
        return hash(self._row_values)

    def keys(self) -> list[str]:
        return list(self._row_names)


def _as_dict(names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    return {names[at]: values[at] for at in range(len(names))}


def _unsupported(what: str) -> NoReturn:
    reason = f"{what} has no stand-in"
    leave_out(reason)
    raise stored.Unsupported(reason)


class _Handle:
    _is_closed = False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        _unsupported(f"{type(self).__name__}.{name}")

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *thrown: object) -> None:
        pass

    def close(self) -> None:
        self._is_closed = True


class Cursor(_Handle):
    def __init__(self, connection: Connection, row_factory: Any) -> None:
        self.connection, self.row_factory = connection, row_factory
        self.arraysize = 1
        self._count: int | None = -1
        self._names: Any = None
        self._rows: list[Any] = []
        self._next = 0

    @property
    def rowcount(self) -> int:
        if self._count is None:
            _unsupported("the rowcount of a write")
        return self._count

    def _require_open(self) -> None:
        if self._is_closed or self.connection._is_closed:
            _unsupported("a closed cursor or connection")

    @property
    def description(self) -> Any:
        if self._names is None:
            return None
        return tuple([_Described(name) for name in self._names])

    def execute(self, sql: Any, parameters: Any = None, **options: Any) -> Cursor:
        if not isinstance(sql, str):
            _unsupported("a statement that is not a str")
        self._require_open()
        result = answer(sql, options.get("params", options.get("vars", parameters)))
        self._names, self._rows, self._next, self._count = None, [], 0, None
        if result is not None:
            self._names, rows, origins = result
            if origins:
                rows = [[cell(row[at], origins[at]) for at in range(len(row))] for row in rows]
            self._rows = list(rows)
            self._count = -1 if self.connection.is_sqlite else len(rows)
        return self

    def executemany(self, sql: Any, rows: Any) -> Cursor:
        self._count = None
        for parameters in rows:
            self.execute(sql, parameters)
        return self

    def executescript(self, sql: Any) -> Cursor:
        return self.execute("COMMIT;" + sql, stored.SCRIPT)

    def fetchone(self) -> Any:
        self._require_open()
        if self._next == len(self._rows):
            return None
        self._next += 1
        return self._shaped(self._rows[self._next - 1])

    def fetchmany(self, size: int | None = None) -> list[Any]:
        rows: list[Any] = []
        while self._next < len(self._rows) and len(rows) < (size or self.arraysize):
            rows.append(self.fetchone())
        return rows

    def fetchall(self) -> list[Any]:
        return self.fetchmany(len(self._rows))

    def __iter__(self) -> Cursor:
        return self

    def __next__(self) -> Any:
        if self._next == len(self._rows):
            raise StopIteration
        return self.fetchone()

    def _shaped(self, values: Any) -> Any:
        factory = self.row_factory
        name = getattr(factory, "__name__", "")
        if factory is None or name in _AS_TUPLE:
            return tuple(values)
        if name == "Row" and factory.__module__ == "sqlite3":
            return SqliteRow(self._names, values)
        if name in _AS_ROW:
            return Row(self._names, values)
        if self.connection.is_sqlite:
            return factory(self, tuple(values))
        if name not in _AS_DICT:
            _unsupported(f"the row factory {name}")
        return _as_dict(self._names, values)


class _Described:
    """An item of a cursor's description."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __getitem__(self, index: Any) -> Any:
        return (self.name, None, None, None, None, None, None)[index]


class Connection(_Handle):
    """One that is handed to the target gives rows that can be read in any way."""

    def __init__(self, is_sqlite: bool, row_factory: Any = Row) -> None:
        self.is_sqlite, self.row_factory = is_sqlite, row_factory
        untraced(stored.connected)

    def cursor(self, *given: Any, **named: Any) -> Cursor:
        factory = named.get("row_factory") or named.get("cursor_factory") or self.row_factory
        return Cursor(self, factory)

    def execute(self, sql: Any, parameters: Any = None, **options: Any) -> Cursor:
        return self.cursor().execute(sql, parameters, **options)

    def executemany(self, sql: Any, rows: Any) -> Cursor:
        return self.cursor().executemany(sql, rows)

    def executescript(self, sql: Any) -> Cursor:
        return self.cursor().executescript(sql)

    def commit(self) -> None:
        pass

    def rollback(self) -> None:
        answer("ROLLBACK", None)

    def __exit__(self, *thrown: object) -> None:
        if thrown[0] is not None:
            self.rollback()

    def transaction(self, *given: Any, **named: Any) -> Connection:
        return self


def connect_sqlite(real: Callable[..., Any]) -> Callable[..., Any]:
    def connect(database: Any, *given: Any, **named: Any) -> Any:
        if isinstance(database, str) and database == ":memory:":
            return real(database, *given, **named)
        if named.get("detect_types"):
            _unsupported("detect_types")
        return Connection(True, None)

    return connect


def connect_postgresql(*given: Any, **named: Any) -> Connection:
    return Connection(False, named.get("row_factory") or named.get("cursor_factory"))


# Makers


def column(at: int) -> Maker:
    return lambda: cell(stored.row()[1][at], at)


@maker
def row_of(form: type, note: Callable[[Row], None]) -> Any:
    names, given = stored.row()
    values = [cell(given[at], at) for at in range(len(names))]
    if form is not Row:
        return _as_dict(names, values) if form is dict else form(values)
    row = Row(names, values)
    untraced(note, row)
    return row


@maker
def handle(is_sqlite: bool, is_cursor: bool, note: Callable[[Any], None]) -> Any:
    made = Connection(is_sqlite).cursor() if is_cursor else Connection(is_sqlite)
    untraced(note, made)
    return made


def after(begin: Callable[[], None], run: Maker) -> Maker:
    def both() -> Any:
        untraced(begin)
        return run()

    return both


def comparison(name: str) -> Callable[[Any, Any], Any]:
    return lambda a, b: compare(name, a, b)
