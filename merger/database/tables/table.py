"""The table under test: asks it for rows within the quotas, and for none of them twice."""

from __future__ import annotations

import json
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from merger.database.sql.pieces import chained, named, quoted
from merger.database.sql.translation import Translator
from merger.database.symbols import Reading
from merger.database.tables import schema
from merger.database.tables.connecting import Database, Failed

_SAMPLE = 2000
"""Counting the matches among so many rows costs about as much as starting a query."""
_SQLITE_ROW, _POSTGRESQL_UNIT = 1e-7, 5e-6
"""Seconds to scan one row, and for one unit of the planner's cost. Only their ratios matter."""
_SHALLOW = 120
"""A condition with fewer characters cannot be nested too deep for SQLite's parser."""
_MOST_COMPUTED = 32
"""Each expression costs a scan, and an application may make a new one in each run."""

Exclusions = Mapping[tuple[int, ...], Collection[str]]
"""By some columns: the fingerprints of the values that are not wanted in them."""


class QuotaReached(Exception):
    pass


@dataclass(eq=False)
class Row:
    values: list[Any]
    key: dict[str, Any] = field(default_factory=dict)
    """Empty if the row is not a stored one."""
    identity: Any = None
    prints: list[str] = field(default_factory=list)
    """For each column, a text from the database that is the same only for the same value."""

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.values)

    def fingerprint(self, columns: Sequence[int]) -> str:
        return ",".join(self.prints[at] for at in columns)


@dataclass
class Query:
    purpose: str
    sql: str
    parameters: Any = None
    exact: bool = True
    """Whether each row that it can give is sure to take a new path."""
    estimate: float | None = None
    rows: int = 0


class Estimate(NamedTuple):
    rows: float
    seconds: float
    """To give all of them."""


class Extreme(NamedTuple):
    """Picks one row out of those that meet a condition."""

    test: str = "1 = 1"
    order: str = ""


class Table:
    def __init__(
        self, database: Database, found: schema.Schema, max_queries: int, max_rows: int
    ) -> None:
        self.database, self.schema, self.is_sqlite = database, found, database.is_sqlite
        self._max_queries, self.max_rows = max_queries, max_rows
        self.columns = list(found.columns)
        """The table's own, then the expressions that an application selects or tests."""
        encoding = database.rows("PRAGMA encoding" if self.is_sqlite else "SHOW server_encoding")
        is_utf8 = encoding[0][0] in ("UTF-8", "UTF8")
        self.translator = Translator(self.columns, self.is_sqlite, is_utf8, self._parses)
        self.values = self.translator.values
        self.rows: list[Row] = []
        self.queries: list[Query] = []
        self.rows_fetched = self.estimates = 0

    # Rows

    def fetch(
        self, query: Query, exclusions: Exclusions, most: int, order: str = ""
    ) -> Generator[Row, None, None]:
        """`query.sql` is a condition, and becomes the statement. Rows that the caller does not
        take stay in the database."""
        unwanted = {"fetched": (self.identity(), [row.identity for row in self.rows])}
        for number, (columns, prints) in enumerate(exclusions.items(), 1):
            parts = [self._print(self.columns[at].sql) for at in columns]
            unwanted[f"tried{number}"] = " || ',' || ".join(parts), sorted(prints)
        lists = {name: items for name, (_, items) in unwanted.items() if items}
        tests = [self._not_among(unwanted[name][0], name) for name in lists]
        most = min(most, self.rows_left())
        text = f"{self._selection()} WHERE {' AND '.join([query.sql, *tests])}"
        text += f" ORDER BY {order} NULLS LAST LIMIT {most}" if order else f" LIMIT {most}"
        sent = {name: json.dumps(v) if self.is_sqlite else v for name, v in lists.items()}
        query.sql, values = self.values.statement(text, **sent)
        query.parameters = values | {name: f"{len(v)} values" for name, v in lists.items()}
        known = set(lists.get("fetched", ()))
        self.count(query)
        with self.database.result(query.sql, values, most > 1) as result:
            for record in result:
                query.rows += 1
                self.rows_fetched += 1
                if (row := self._row(record)).identity not in known:
                    known.add(row.identity)
                    self.rows.append(row)
                    yield row

    def extremes(self, columns: Collection[int]) -> Iterator[Extreme]:
        """The values of these columns on which code most often fails. Tests cost the least."""
        chosen = [self.columns[at] for at in sorted(columns)]
        for column in chosen:
            if "null" in column.kinds:
                yield Extreme(test=f"{column.sql} IS NULL")
            if {"int", "float"} & {*column.declared}:
                yield Extreme(test=f"{column.sql} = 0")
        for column in chosen:
            name = f"COALESCE({column.sql}, NULL)"  # a bare name could mean one in the result
            for key in (name, f"length({name})") if "text" in column.declared else (name,):
                yield from (Extreme(order=key), Extreme(order=f"{key} DESC"))

    def exists(self, condition: str) -> bool:
        return bool(self._ask("existence", "1", f"WHERE {condition} LIMIT 1"))

    def _ask(self, purpose: str, selected: str, clauses: str = "") -> list[tuple[Any, ...]]:
        """A query that fetches no new row."""
        text = f"SELECT {selected} FROM {self.schema.sql} {clauses}".rstrip()
        statement = self.values.statement(text)
        self.count(Query(purpose, *statement))
        return self.database.rows(*statement)

    def rows_left(self) -> int:
        if self.rows_fetched >= self.max_rows:
            raise QuotaReached(f"the quota of {self.max_rows:,} rows was reached; raise --max-rows")
        return self.max_rows - self.rows_fetched

    def count(self, query: Query) -> None:
        """Before it is sent."""
        if len(self.queries) >= self._max_queries:
            quota = f"the quota of {self._max_queries:,} queries"
            raise QuotaReached(f"{quota} was reached; raise --max-queries")
        self.queries.append(query)

    def identity(self, owner: str = "") -> str:
        parts = [owner + quoted(name) for name in self.schema.key]
        if self.schema.has_integer_key:
            return parts[0]
        return "(" + " || ',' || ".join(map(self._print, parts)) + ")"

    def _print(self, sql: str) -> str:
        if self.is_sqlite:  # `quote` stops at a NUL
            return f"CASE typeof({sql}) WHEN 'text' THEN 't' || hex({sql}) ELSE quote({sql}) END"
        return f"ROW({sql})::text"

    def _not_among(self, sql: str, name: str) -> str:
        if self.is_sqlite:
            return f"{sql} NOT IN (SELECT value FROM json_each({named(name)}))"
        is_number = name == "fetched" and self.schema.has_integer_key
        return f"{sql} <> ALL({named(name)}::{'bigint' if is_number else 'text'}[])"

    def _selection(self) -> str:
        columns, shown = [column.sql for column in self.columns], map(quoted, self.schema.shown)
        parts = [self.identity(), *shown, *columns, *map(self._print, columns)]
        return f"SELECT {', '.join(parts)} FROM {self.schema.sql}"

    def _row(self, record: Sequence[Any]) -> Row:
        start, count = 1 + len(self.schema.shown), len(self.columns)
        values = list(record[start : start + count])
        for at, value in enumerate(values):
            if "bool" in self.columns[at].kinds and type(value) is int and value in (0, 1):
                values[at] = bool(value)
        key = dict(zip(self.schema.shown, record[1:], strict=False))
        return Row(values, key, record[0], list(record[start + count :]))

    def computed(self, sql: str) -> int:
        """The number of a column that holds this expression. Raises Failed if there can be none."""
        sql = f"({sql})"
        for at, column in enumerate(self.columns):
            if column.sql == sql:
                return at
        if len(self.columns) >= len(self.schema.columns) + _MOST_COMPUTED:
            raise Failed("there are too many different expressions")
        if self.is_sqlite:
            column = schema.sqlite_column("", sql, "", True, False, True)
        else:
            empty = self.values.statement(f"SELECT {sql} FROM {self.schema.sql} LIMIT 0")
            oid = self.database.described(*empty)[0][1]
            column = schema.postgresql_column(self.database, "", sql, oid, True)
        self.evaluate_everywhere([sql])
        identity, rows = self.identity(), {row.identity: row for row in self.rows}
        wanted = chained("OR", [f"{identity} = {self.values.bind(each)}" for each in rows])
        selected = f"{identity}, {self._print(sql)}, {sql}"
        found = {each[0]: each for each in self._ask("expression", selected, f"WHERE {wanted}")}
        if found.keys() != rows.keys():
            raise Failed("the table has changed")
        for each, row in rows.items():
            row.prints.append(found[each][1])
            row.values.append(found[each][2])
        self.columns.append(column)
        return len(self.columns) - 1

    def require_decodable(self, columns: Collection[int]) -> None:
        """Raises Failed if SQLite's driver would refuse a text in them, as `python` does."""
        chosen = (self.columns[at] for at in sorted(columns))
        wanted = [column.sql for column in chosen if "text" in column.kinds]
        if wanted and self.is_sqlite and self.translator.is_utf8:
            beyond = self.values.bind("*[^\x01-\x7f]*")
            test = "typeof({0}) = 'text' AND ({0} GLOB {1} OR instr({0}, char(0)))"
            case = f"CASE WHEN {test} THEN python('len', {{0}}) END"
            self.evaluate_everywhere([case.format(sql, beyond) for sql in wanted])

    def evaluate_everywhere(self, expressions: Sequence[str]) -> None:
        """No condition of a path leads to a row on which the query itself fails."""
        self._ask("existence", ", ".join(f"count({each})" for each in expressions))

    # Estimates

    def estimate(self, condition: str) -> Estimate:
        """SQLite's planner tells only whether it would use an index, so it counts in a sample."""
        self.estimates += 1
        rows, statement = self.database.rows, self.values.statement
        select = f"SELECT 1 FROM {self.schema.sql} WHERE {condition}"
        if not self.is_sqlite:
            plan = rows(*statement(f"EXPLAIN (FORMAT JSON) {select}"))[0][0][0]["Plan"]
            return Estimate(plan["Plan Rows"], plan["Total Cost"] * _POSTGRESQL_UNIT)
        sample = f"(SELECT * FROM {self.schema.sql} LIMIT {_SAMPLE})"
        hits = rows(*statement(f"SELECT count(*) FROM {sample} WHERE {condition}"))[0][0]
        count = hits * max(self._size / _SAMPLE, 1)
        scans = any("SCAN" in step[3] for step in rows(*statement(f"EXPLAIN QUERY PLAN {select}")))
        return Estimate(count, (self._size if scans else count) * _SQLITE_ROW)

    @cached_property
    def _size(self) -> int:
        """SQLite counts a table's rows from its pages, without reading them."""
        return int(self.database.rows(f"SELECT count(*) FROM {self.schema.sql}")[0][0])

    def _parses(self, condition: str) -> bool:
        """With room for what a query puts around it."""
        if not self.is_sqlite or (len(condition) < _SHALLOW and "sqrt" not in condition):
            return True
        text = f"EXPLAIN SELECT 1 FROM {self.schema.sql} WHERE {'(' * 20}{condition}{')' * 20}"
        try:
            self.database.rows(*self.values.statement(text))
        except Failed:
            return False
        return True
