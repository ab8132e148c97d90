"""`csv.reader` and `writer`, for the dialects that quote with a character and have no escape."""

from __future__ import annotations

import _csv
import csv
from io import StringIO
from typing import Any

from merger.debugger.python.prelude.common import MISSING, StandIn, replaces
from merger.debugger.python.prelude.iterators import Lazy
from merger.debugger.python.tracer.primitives import natively

_START, _PLAIN, _QUOTED, _AFTER_QUOTE, _AFTER_END = range(5)
"""Where a reader is in a field, or that the record has ended."""
_LINE_ENDS = "\r\n"


def _is_usual(dialect: Any) -> bool:
    quotes = dialect.quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL) and dialect.doublequote
    marks = dialect.delimiter + (dialect.quotechar or "\n")
    is_distinct = marks[0] != marks[1] and marks[0] not in "\r\n " and marks[1] not in "\r\n "
    return bool(quotes and dialect.escapechar is None and is_distinct)


def _quotes_line_ends() -> bool:
    """Later releases do so whatever the line terminator is."""
    csv.writer(written := StringIO(), lineterminator="").writerow("\n")
    return written.getvalue() != "\n"


_ALWAYS_QUOTED = _LINE_ENDS * _quotes_line_ends()


class _Reader(Lazy):
    def __init__(self, lines: Any, dialect: Any) -> None:
        self._lines, self.dialect, self.line_num = iter(lines), dialect, 0

    def __next__(self) -> list[str]:
        dialect, limit = self.dialect, csv.field_size_limit()
        delimiter, quote, is_strict = dialect.delimiter, dialect.quotechar, dialect.strict
        skipped = " " if dialect.skipinitialspace else None
        row: list[str] = []
        state, text = _START, ""
        while (line := next(self._lines, MISSING)) is not MISSING:
            if not isinstance(line, str):
                raise csv.Error(
                    "iterator should return strings (the file should be opened in text mode)"
                )
            self.line_num += 1
            for index, char in enumerate(line):
                if state == _AFTER_END:
                    if char not in _LINE_ENDS:
                        raise csv.Error("new-line character seen in unquoted field")
                elif state == _QUOTED:
                    state, text = (_AFTER_QUOTE, text) if char == quote else (_QUOTED, text + char)
                elif char == delimiter:
                    row.append(text)
                    state, text = _START, ""
                elif char in _LINE_ENDS:
                    row += [text] if index or state != _START else []
                    state = _AFTER_END
                elif state != _PLAIN and char == quote:
                    state, text = _QUOTED, text + char if state == _AFTER_QUOTE else text
                elif state == _AFTER_QUOTE and is_strict:
                    raise csv.Error(f"'{delimiter}' expected after '{quote}'")
                elif state != _START or char != skipped:
                    state, text = _PLAIN, text + char
                if len(text) > limit:
                    raise csv.Error(f"field larger than field limit ({limit})")
            if state != _QUOTED:
                return row if state == _AFTER_END or not line else [*row, text]
        if state != _QUOTED:
            raise StopIteration
        if is_strict:
            raise csv.Error("unexpected end of data")
        return [*row, text]


@replaces(_csv.reader)
def _reader(lines: Any, /, *given: Any, **named: Any) -> Any:
    dialect = natively(_csv.reader, (), *given, **named).dialect
    return _Reader(lines, dialect) if _is_usual(dialect) else natively(_csv.reader, lines, dialect)


class _Writer(StandIn):
    def __init__(self, file: Any, dialect: Any) -> None:
        self._write, self.dialect = file.write, dialect

    def _field(self, value: Any) -> str:
        dialect = self.dialect
        text = "" if value is None else value if isinstance(value, str) else str(value)
        special = dialect.delimiter + dialect.quotechar + dialect.lineterminator + _ALWAYS_QUOTED
        is_number = isinstance(value, (int, float)) and not special.strip(",;|\t\r\n\"'")
        if dialect.quoting == csv.QUOTE_ALL or (
            not is_number and sum([each in text for each in special])
        ):
            quote: str = dialect.quotechar
            return quote + (text if is_number else text.replace(quote, 2 * quote)) + quote
        return text

    def writerow(self, row: Any, /) -> Any:
        if not (hasattr(row, "__iter__") or hasattr(row, "__getitem__")):
            raise csv.Error(f"iterable expected, not {type(row).__name__}")
        fields, dialect = [self._field(value) for value in row], self.dialect
        if len(fields) == 1 and not fields[0]:
            fields = [2 * dialect.quotechar]
        return self._write(dialect.delimiter.join(fields) + dialect.lineterminator)

    def writerows(self, rows: Any, /) -> None:
        for row in rows:
            self.writerow(row)


@replaces(_csv.writer)
def _writer(file: Any, /, *given: Any, **named: Any) -> Any:
    dialect = natively(_csv.reader, (), *given, **named).dialect
    if _is_usual(dialect) and callable(getattr(file, "write", None)):
        return _Writer(file, dialect)
    return natively(_csv.writer, file, dialect)
