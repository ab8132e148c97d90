"""What a table or a view holds, and how its rows are told apart."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from merger.database.sql.pieces import Column, quoted
from merger.database.symbols import Kind
from merger.database.tables.connecting import Database, Failed
from merger.frontend.source import InputError

POSTGRESQL: dict[int, tuple[Kind, bool, int]] = {
    16: ("bool", True, 0),
    20: ("int", True, 63),
    21: ("int", True, 15),
    23: ("int", True, 31),
    700: ("float", False, 0),
    701: ("float", True, 0),
    **dict.fromkeys((25, 1043), ("text", True, 0)),
    **dict.fromkeys((18, 19, 1042), ("text", False, 0)),
}
"""By the type's OID: the kind, and `Column.regular` and `bits`."""
_INHERITED = "SELECT 1 FROM pg_class WHERE oid = %s::regclass AND relhassubclass AND relkind = 'r'"
_JSON = (114, 3802)
"""The driver gives any kind for these, and None for more than NULL."""
_ANY: tuple[Kind, ...] = ("int", "float", "text", "other")
_AFFINITIES: tuple[tuple[tuple[str, ...], tuple[Kind, ...], tuple[Kind, ...]], ...] = (
    (("INT",), _ANY, ("int",)),
    (("CHAR", "CLOB", "TEXT"), ("text", "other"), ("text",)),
    (("BLOB",), _ANY, ("other",)),
    (("REAL", "FLOA", "DOUB"), ("float", "text", "other"), ("float",)),
    (("BOOL",), _ANY, ("int",)),
    (("NUM", "DEC"), _ANY, ("int", "float")),
)
"""By a part of the type's name, in SQLite's order: what may be stored, and what is meant to be."""


@dataclass(frozen=True)
class Schema:
    name: str
    sql: str
    columns: Sequence[Column]
    key: Sequence[str]
    """The primary key's columns, or else the database's own names for a row's place, or else all
    columns. Rows that are the same in all of them are the same to the code, and count as one."""
    has_integer_key: bool
    shown: Sequence[str]
    """For people: the primary key, even if it may hold NULL."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def read(database: Database, name: str, booleans: bool) -> Schema:
    """With `booleans`, 0 and 1 in a BOOLEAN column of SQLite are False and True."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of types that SQLAlchemy does not know
            return _read(database, name, booleans)
    except (SQLAlchemyError, Failed) as error:
        raise InputError(f"cannot read the table {name}: {database.worded(error)}") from None


def _read(database: Database, wanted: str, booleans: bool) -> Schema:
    inspector = sqlalchemy.inspect(database.connection)
    space, name, is_view = _find(inspector, wanted, database)
    sql = ".".join(quoted(part) for part in (space, name) if part)
    key = [] if is_view else inspector.get_pk_constraint(name, space)["constrained_columns"]
    primary = key
    if not database.is_sqlite:
        required = {c["name"] for c in inspector.get_columns(name, space) if not c["nullable"]}
        columns = [
            postgresql_column(database, each[0], quoted(each[0]), each[1], each[0] not in required)
            for each in database.described(f"SELECT * FROM {sql} LIMIT 0")
        ]
        if not is_view and (not key or database.rows(_INHERITED, (sql,))):
            key = ["tableoid", "ctid"]
        integers = [each.name for each in columns if each.kinds == ("int",)]
    else:
        info = [row for row in database.rows(f"PRAGMA table_xinfo({quoted(name)})") if row[6] != 1]
        taken = {row[1].lower() for row in info}
        rowid = [each for each in ("rowid", "_rowid_", "oid") if each not in taken][:1]
        indexes = database.rows(f"PRAGMA index_list({quoted(name)})")
        integers = key if len(key) == 1 and all(index[3] != "pk" for index in indexes) else []
        columns = [
            Column(row[1], quoted(row[1]), ("int",), ("int",))
            if row[1] in integers
            else sqlite_column(row[1], quoted(row[1]), row[2], not row[3], booleans, is_view)
            for row in info
        ]
        # Only a table without a rowid keeps NULL out of its primary key.
        if not (is_view or integers or (key and all(row[3] for row in info if row[5]))):
            key = integers = rowid
    key = key or [each.name for each in columns]
    return Schema(wanted, sql, columns, key, len(key) == 1 and key[0] in integers, primary or key)


def _find(inspector: Any, wanted: str, database: Database) -> tuple[str | None, str, bool]:
    """The schema, the name, and whether it is a view."""
    space, _, last = wanted.partition(".")
    places: list[tuple[str | None, str]] = [(None, wanted)]
    if last and space in inspector.get_schema_names():
        places.append((space, last))
    names: list[str] = []
    for place, name in places:
        views = inspector.get_view_names(place)
        if not database.is_sqlite:
            views += inspector.get_materialized_view_names(place)
            views += inspector.get_foreign_table_names(place)
        names = sorted(inspector.get_table_names(place) + views)
        alike = [each for each in names if each.lower() == name.lower()]
        if name in names or len(alike) == 1:
            name = name if name in names else alike[0]
            return place, name, name in views
    close = get_close_matches(places[-1][1], names, n=1)
    hint = f"did you mean {close[0]}?" if close else f"it has {', '.join(names[:12]) or 'none'}"
    raise InputError(f"{database.name} has no table {wanted}; {hint}")


def postgresql_column(database: Database, name: str, sql: str, oid: int, nullable: bool) -> Column:
    if oid in _JSON:
        return Column(name, sql, (), ())
    has_class = database.driver.adapters.get_loader(oid, 0)  # any other type arrives as text
    usual: tuple[Kind, bool, int] = ("other", True, 0) if has_class else ("text", False, 0)
    kind, regular, bits = POSTGRESQL.get(oid, usual)
    kinds: tuple[Kind, ...] = (kind, "null") if nullable else (kind,)
    return Column(name, sql, kinds, kinds, regular, bits)


def sqlite_column(
    name: str, sql: str, type_name: str, nullable: bool, booleans: bool, in_view: bool
) -> Column:
    """A view can show values that its columns' affinities have never touched."""
    type_name = type_name.upper()
    fitting = (row[1:] for row in _AFFINITIES if any(part in type_name for part in row[0]))
    kinds, declared = next(fitting, (_ANY, _ANY))
    regular = len(declared) < len(_ANY) and not in_view
    kinds = _ANY if in_view else kinds
    if booleans and "BOOL" in type_name:
        kinds, declared = (*kinds, "bool"), ("bool",)
    null: tuple[Kind, ...] = ("null",) if nullable else ()
    return Column(name, sql, kinds + null, declared + null, regular)
