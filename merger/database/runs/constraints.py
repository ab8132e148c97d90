"""Whether a write succeeds for all values of the kinds that it has on this path."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from merger.database.runs.statements import HOLE, bound, split, unquoted
from merger.database.runs.steps import RowStep
from merger.database.sql.pieces import quoted
from merger.database.symbols import has_parameters, kind_of
from merger.database.tables.schema import POSTGRESQL
from merger.database.tables.table import Table
from merger.python.values import FLOAT, INT, Value
from merger.terms import floats, integers

_CANNOT_FAIL = re.compile(
    "Add|AddImm|Affinity|And|BitAnd|BitNot|BitOr|Blob|Cast|Clear|Close|CollSeq|Column|Concat|Copy|"
    "DeferredSeek|Delete|Divide|Eq|Explain|FinishSeek|Found|Ge|Goto|Gt|Idx(Delete|GE|GT|Insert|LE|"
    "LT|Rowid)|If|IfNot|Init|Insert|Int64|IntCopy|Integer|IsNull|Last|Le|Lt|MakeRecord|MemMax|"
    "Multiply|Ne|NewRowid|Next|Noop|Not|NotExists|NotFound|NotNull|Null|Once|Open(Ephemeral|Read|"
    "Write)|Or|Prev|Real|RealAffinity|Remainder|Rewind|RowData|RowSet(Add|Read)|Rowid|SCopy|"
    "Seek(GE|GT|LE|LT|Rowid)|SoftNull|String8?|Subtract|TableLock|Transaction|Variable"
)
"""Of SQLite's instructions. A constraint is a Halt with an error code, or an instruction apart."""
_TOTAL_FUNCTIONS = re.compile(r"(current_\w+|date|time|datetime|length|lower|upper|trim)\(")
_LITERAL = re.compile(r"(?is)(?P<text>'.*')|(?P<int>\d{1,4})|(?P<bool>true|false)|(?P<null>null)")
"""Its groups are named for kinds."""
_MARK = "\2"
_UNGUARDED = """
SELECT NOT EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid) FROM pg_class c
WHERE oid = to_regclass(%s) AND relkind = 'r'
  AND NOT (relhasrules OR relrowsecurity OR relhassubclass OR relispartition)
  AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND 0 = ANY(conkey))
  AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '')
"""
"""A row for a plain table on which no code runs. It says that no foreign key refers to it."""
_COLUMNS = """
SELECT attname, atttypid::int, attnotnull, atttypmod < 0 AND attidentity = '' AND NOT EXISTS (
    SELECT FROM pg_depend d
    WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
      AND classid <> 'pg_attrdef'::regclass AND classid <> 'pg_rewrite'::regclass
      AND NOT EXISTS (
        SELECT FROM pg_index WHERE d.classid = 'pg_class'::regclass AND indexrelid = d.objid
          AND NOT indisunique AND indexprs IS NULL AND indpred IS NULL))
FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped
"""
"""Each column's name, type and NOT NULL, and whether nothing else limits its values."""


class Write(NamedTuple):
    sql: str
    parameters: Any
    condition: str
    """The text that the application was given."""


Instruction = tuple[str, int, int, str]
"""One of SQLite's: its opcode, and the operands P1, P2 and P4."""


class _Plain(NamedTuple):
    """An UPDATE, a DELETE or an INSERT of one row, taken apart into tokens."""

    verb: str
    table: str
    assigned: list[list[str]]
    """Each `column = expression`, or each value of an INSERT."""
    tests: list[list[str]]
    values: list[Any]
    """By the number in a mark."""


def _plain(write: Write, is_sqlite: bool) -> _Plain | None:
    values: list[Any] = []

    def bind(value: Any) -> str:
        values.append(value)
        return f"{_MARK}{len(values) - 1}"

    sql = write.sql.replace(write.condition, HOLE).rstrip("; \n")
    head, *where = split(list(bound(sql, write.parameters, is_sqlite, bind)), "where")
    tests, words = split(where[0], "and") if where else [], [token.lower() for token in head]
    match words:
        case ["delete", "from", _]:
            return _Plain("delete", head[2], [], tests, values)
        case ["update", _, "set", *_]:
            return _Plain("update", head[1], split(head[3:], ","), tests, values)
        case ["insert", "into", _, *_, ")"] if "values" in words:
            row = head[words.index("values") + 2 : -1]
            return _Plain("insert", head[2], split(row, ","), tests, values)
    return None


def _fit(step: RowStep, values: Sequence[Value], bits: int) -> bool:
    """Whether each int has at most so many bits, and no float is a NaN, which SQLite calls NULL."""
    return all(
        step.decide(integers.between(value.terms[0], -1 << bits, (1 << bits) - 1))
        if value.kind == INT
        else value.kind != FLOAT or not step.decide(floats.is_nan(value.terms[0]))
        for value in values
    )


def is_safe_on_sqlite(step: RowStep, write: Write, program: Sequence[Instruction]) -> bool:
    """Given that it has just succeeded."""
    left = {each[0] for each in program if not _cannot_fail(each)}
    if not program or left - {"HaltIfNull"} or (values := step.bound()) is None:
        return False
    return _fit(step, values, 63) and not (left and _may_give_null(write))


def _cannot_fail(instruction: Instruction) -> bool:
    match instruction:
        case "Halt", code, _, _:
            return not code
        case "MustBeInt", _, otherwise, _:
            return bool(otherwise)
        case "Function" | "PureFunc", _, _, name:
            return bool(_TOTAL_FUNCTIONS.match(name))
    return bool(_CANNOT_FAIL.fullmatch(instruction[0]))


def _may_give_null(write: Write) -> bool:
    if (plain := _plain(write, True)) is None:
        return True

    def is_value(token: str, kinds: tuple[type, ...] = (int, float, str, bytes)) -> bool:
        if token.startswith(_MARK):
            return isinstance(plain.values[int(token[1:])], kinds)
        return bool(re.fullmatch(r"'.*'|\d+|(?i:true|false|current_\w+)", token, re.DOTALL))

    def is_set(tokens: list[str]) -> bool:
        match tokens:
            case [value] | [_, "=", value]:
                return is_value(value)
            case [column, "=", same, "+" | "-", value]:
                return same == column and is_value(value, (int,))
        return False

    return not all(map(is_set, plain.assigned))


def is_safe_on_postgresql(step: RowStep, write: Write, table: Table) -> bool:
    """Only an UPDATE or a DELETE that compares and assigns plain values."""
    plain, values = _plain(write, False), step.bound()
    if not plain or plain.verb == "insert" or values is None:
        return False
    name = (quoted(_folded(plain.table)),)
    found = table.database.rows(_UNGUARDED, name)
    if not found or (plain.verb == "delete" and not found[0][0]):
        return False
    columns, bits = {row[0]: row[1:] for row in table.database.rows(_COLUMNS, name)}, 63
    for at, tokens in enumerate((*plain.assigned, *plain.tests)):
        is_test = at >= len(plain.assigned)
        match [token for token in tokens if token not in "()"]:
            case [hole] if hole == HOLE and is_test and name[0] == table.schema.sql:
                continue
            case [column, "=", token] if _folded(column) in columns:
                oid, is_required, is_free = columns[_folded(column)]
            case _:
                return False
        kind, is_regular, width = POSTGRESQL.get(oid, ("other", False, 0))
        given = _kind_of(token, plain.values)
        fits = (is_regular and given == kind) or (given == "null" and (is_test or not is_required))
        if not (fits and (is_test or is_free)):
            return False
        bits = min(bits, width) if kind == "int" and not is_test else bits
    texts = [term for value in values if value.kind > FLOAT for term in value.terms]
    return not has_parameters(texts) and _fit(step, values, bits)  # a text could hold a NUL


def _folded(token: str) -> str:
    return unquoted(token) if token.startswith('"') else token.lower()


def _kind_of(token: str, values: Sequence[Any]) -> str | None:
    if token.startswith(_MARK):
        return kind_of(values[int(token[1:])])
    return found.lastgroup if (found := _LITERAL.fullmatch(token)) else None
