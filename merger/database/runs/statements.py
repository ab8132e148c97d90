"""Answers the statements of an application, which is given a condition that selects one row.

A plain SELECT on the table is answered from that row, with no second fetch. What else it computes
or tests becomes a column. Any other query goes to the database, and its result holds for this row
alone.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice, pairwise
from typing import Any, NamedTuple

from merger.database.sql.pieces import quoted
from merger.database.symbols import cell
from merger.database.tables.connecting import Failed
from merger.database.tables.table import Query, Row, Table
from merger.debugger.python.tracer.stored import Answer, is_query, position
from merger.frontend.source import InputError
from merger.terms import operators as op
from merger.terms.integers import ONE
from merger.terms.term import Term

HOLE = "\1"
_TOKEN = (
    r"""\s+|--.*|/\*(?s:.*?)\*/|(OWN|[xX]?'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`"""
    r"|\d+\.?\d*(?:[eE][-+]?\d+)?\w*|\.\d+|\w[\w$]*|::|%%|%(?:\(\w+\))?[sbt]\b|\?\d*|[:@$]\w+"
    r"|[-+*<>=!|~&^#]+?(?![<>=|~*])|\S)"
)
_SQLITE_TOKEN = re.compile(_TOKEN.replace("OWN", r"\[[^\]]+\]"))
_POSTGRESQL_TOKEN = re.compile(
    _TOKEN.replace("OWN", r"(?s:[eE]'(?:[^'\\]|\\.|'')*'|(\$(?:[^\W\d]\w*)?\$).*?\2)")
)
_DIRECTION = re.compile(r"( asc| desc)?( nulls \w+)?$", re.IGNORECASE)
_ESCAPED = re.compile("[\udc80-\udcff]")
_SCALAR = re.compile(
    "abs|and|between|case|cast|char_length|coalesce|concat|date|else|greatest|ifnull|iif|in|instr|"
    "least|length|like|lower|ltrim|not|nullif|numeric|or|replace|round|rtrim|substr|substring|then|"
    "trim|typeof|upper|varchar|when"
)
"""What may stand before a bracket in an expression that depends on one row."""
_BEYOND_ONE_ROW = re.compile(
    "select|distinct|group|having|join|union|intersect|except|over|offset|fetch|into"
)


class _Attached(str):
    """A token with no space before it. SQLite names a column of a result by its very text."""


class Reply(NamedTuple):
    answer: Answer
    test: Term | None = None
    """Whether a row passes the statement's own conditions."""
    fixes_row: bool = False


class _Select(NamedTuple):
    names: Sequence[str]
    origins: Sequence[int]
    test: Term | None


def condition_for(row: Row) -> str:
    """What the application is given. The database never is."""
    tests = [f"{quoted(name)} {_equals(value)}" for name, value in row.key.items()]
    return f"({' AND '.join(tests) or '0 = 0'})"


def _equals(value: Any) -> str:
    if value is None:
        return "IS NULL"
    if isinstance(value, bytes):
        return f"= x'{value.hex()}'"
    if isinstance(value, int | float):
        return f"= {value}"
    return "= '" + str(value).replace("'", "''") + "'"


class Statements:
    def __init__(self, table: Table) -> None:
        self._table, self._names = table, table.schema.names
        self._selects: dict[str, _Select | None] = {}
        self._results: dict[str, Answer] = {}

    def reply(self, sql: str, parameters: Any, row: Row) -> Reply:
        """Raises Failed if the statement cannot be answered."""
        if "\0" in sql or not is_query(sql):
            raise Failed("only SELECT is passed on to the database")
        text, table = sql.replace(condition_for(row), HOLE), self._table
        tokens = list(bound(text, parameters, table.is_sqlite, table.values.bind))
        while tokens[-1] == ";":
            tokens.pop()
        if ";" in tokens:
            raise Failed("it holds more than one statement")
        if HOLE not in tokens:
            return Reply(self._result(tokens)._replace(sql=sql))
        if (text := _joined(tokens)) not in self._selects:
            self._selects[text] = self._select(tokens)
        if select := self._selects[text]:
            passes = select.test is None or row.reading.value(select.test)
            rows = [tuple(row.values[at] for at in select.origins)] if passes else []
            return Reply(Answer(sql, select.names, rows, select.origins), select.test)
        if not row.key:
            raise Failed("the row is not a stored one")
        identity = table.identity(self._owner(tokens) + ".")
        chosen = f"({identity} = {table.values.bind(row.identity)})"
        found = self._result([chosen if token == HOLE else token for token in tokens])
        return Reply(Answer(sql, found.names, found.rows, self._origins(found, row)), None, True)

    def _result(self, tokens: Sequence[str]) -> Answer:
        table, text = self._table, _joined(tokens)
        if text not in self._results:
            query, most = Query("application", *table.values.statement(text)), table.rows_left()
            table.count(query)
            with table.database.result(query.sql, query.parameters, True) as result:
                names, rows = list(result.keys()), [tuple(row) for row in islice(result, most)]
            if any(_ESCAPED.search(v) for row in rows for v in row if isinstance(v, str)):
                raise Failed("a text is not valid UTF-8, which the driver refuses")
            query.rows = len(rows)
            table.rows_fetched += len(rows)
            table.rows_left()  # the result may have been cut short
            self._results[text] = Answer("", names, rows)
        return self._results[text]

    def _origins(self, found: Answer, row: Row) -> list[int | None]:
        """A guess, to steer the search. It cannot mislead, since the whole row is fixed."""
        guesses = [position(self._names, name) for name in found.names]
        for index, at in enumerate(guesses):
            if at is not None and any(repr(r[index]) != repr(row.values[at]) for r in found.rows):
                guesses[index] = None
        return guesses

    def _owner(self, tokens: Sequence[str]) -> str:
        """The name by which the statement knows the table."""
        name, words = self._table.schema.name, [token.lower() for token in tokens]
        for at, token in enumerate(tokens[1:-1], 1):
            is_ours = unquoted(token).lower() in (name.lower(), name.lower().partition(".")[2])
            if is_ours and words[at - 1] in ("from", "join", ",", ".") and words[at + 1] != ".":
                alias = tokens[at + 1 + (words[at + 1] == "as")]
                clause = "where|join|inner|left|right|full|cross|natural|on|using|group|order|limit"
                return token if re.fullmatch(rf"{clause}|\W", alias, re.IGNORECASE) else alias
        raise InputError(f"the application's query does not read the table {name}")

    def _select(self, tokens: list[str]) -> _Select | None:
        """None unless each row of the table gives one row of the result or none, on its own."""
        table, owner = self._table, unquoted(self._owner(tokens)).lower()
        empty = table.values.statement(_joined(tokens).replace(HOLE, "(1 = 0)"))
        try:
            names = [each[0] for each in table.database.described(*empty)]
        except Failed as failure:
            raise InputError(f"the application's query fails: {failure}") from None
        if tokens[1].lower() == "distinct":  # one row is distinct anyway
            tokens = [tokens[0], *tokens[2:]]
        head, *rest = split(tokens, "from")
        source, *tail = split(rest[0], "where") if len(rest) == 1 else [[]]
        words = [token.lower() for token in tokens]
        if words[0] != "select" or len(tail) != 1 or {",", "("} & {*source}:
            return None
        if any(map(_BEYOND_ONE_ROW.fullmatch, words[1:])) or tokens.count(HOLE) != 1:
            return None
        ordered, *limit = split(tail[0], "limit")
        if limit and not re.fullmatch(r"[1-9]\d*", "".join(limit[0])):
            return None
        where, *order = split(_unqualified(ordered, owner), "order")
        aliases = {*map(quoted, map(str.lower, names))} - {quoted(n.lower()) for n in self._names}
        if not aliases.isdisjoint(map(str.lower, where)):  # on its own, SQLite reads one as a text
            return None
        if not _is_conjunct(where) or not (_is_scalar(head[1:]) and _is_scalar(where)):
            return None
        try:
            origins: list[int] = []
            for item in split(_unqualified(head[1:], owner), ","):
                origins += self._columns(item, names[len(origins)])
            test = None
            if not {token.lower() for token in where} <= {HOLE, "(", ")", "1", "=", "and", "true"}:
                passes = f"CASE WHEN {' '.join(where).replace(HOLE, '(1 = 1)')} THEN 1 ELSE 0 END"
                test = op.equal(cell(table.computed(passes), "int"), ONE)
            table.require_decodable({*origins})
            keys = (" ".join(key) for clause in order for key in split(clause[1:], ","))
            if computed := [key for each in keys if " " in (key := _DIRECTION.sub("", each))]:
                table.evaluate_everywhere(computed)
        except Failed:
            return None
        return _Select(names, origins, test)

    def _columns(self, item: list[str], name: str) -> Sequence[int]:
        if item == ["*"]:
            return range(len(self._names))
        if item[1:] and unquoted(item[-1]).lower() == name.lower():
            item = item[: -2 if item[-2].lower() == "as" else -1]
        at = position(self._names, unquoted(item[0])) if len(item) == 1 else None
        return [self._table.computed(" ".join(item)) if at is None else at]


def tokens_of(sql: str, is_sqlite: bool) -> list[str]:
    matches = (_SQLITE_TOKEN if is_sqlite else _POSTGRESQL_TOKEN).finditer(sql)
    pairs = pairwise(["", *(match[1] or "" for match in matches)])
    return [token if before in ("", "?") else _Attached(token) for before, token in pairs if token]


def _joined(tokens: Sequence[str]) -> str:
    return "".join(each if isinstance(each, _Attached) else f" {each}" for each in tokens).strip()


def bound(sql: str, parameters: Any, is_sqlite: bool, bind: Callable[[Any], str]) -> Iterator[str]:
    """Tokens, with the marks that `bind` gives in the place of the driver's."""
    order = count()
    place = r"\?(\d*)|[:@$](\w+)" if is_sqlite else r"%()(?:\((\w+)\))?[sbt]"
    for before, token in pairwise(["", *tokens_of(sql, is_sqlite)]):
        if parameters is None or not (found := re.fullmatch(place, token)):
            is_escaped = "%%" in token and not is_sqlite and parameters is not None
            yield token.replace("%%", "%") if is_escaped else token
            continue
        key = int(found[1]) - 1 if found[1] else next(order)
        try:
            value = parameters[found[2] if isinstance(parameters, dict) else key]
        except (LookupError, TypeError):
            raise Failed(f"it has no value for {token}") from None
        is_limit = before.lower() == "limit" and type(value) is int and value >= 0
        yield str(value) if is_limit else bind(value)


def unquoted(token: str) -> str:
    return token[1:-1].replace('""', '"') if token[0] in '"`[' and token[1:] else token


def split(tokens: Sequence[str], word: str) -> list[list[str]]:
    """At each `word` outside brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.lower() in ("(", "case")) - (token.lower() in (")", "end"))
        if not depth and token.lower() == word:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _unqualified(tokens: Sequence[str], owner: str) -> list[str]:
    kept: list[str] = []
    for token in tokens:
        if token == "." and kept and unquoted(kept[-1]).lower() == owner:
            kept.pop()
        else:
            kept.append(token)
    return kept


def _is_conjunct(tokens: Sequence[str]) -> bool:
    """Whether only a row that meets the application's condition can meet all of this."""
    parts = ([token for token in part if token not in "()"] for part in split(tokens, "and"))
    return len(split(tokens, "or")) == 1 and [HOLE] in parts


def _is_scalar(tokens: Sequence[str]) -> bool:
    called = (a for a, b in pairwise(tokens) if b == "(" and a[0].isalpha())
    return all(_SCALAR.fullmatch(name.lower()) for name in called)
