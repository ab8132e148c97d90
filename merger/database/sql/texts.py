"""Operations on whole texts as SQL. No collation has a say, and LIKE is never used."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any

from merger.database.sql.patterns import for_postgresql
from merger.database.sql.pieces import Column, Sql, Untranslatable, Values, made, only_if
from merger.database.symbols import WHOLE, Apply, Cell
from merger.terms.integers import number
from merger.terms.term import INT, Term

CLASSES = {
    **dict.fromkeys(("str.isdigit", "str.isdecimal", "str.isnumeric"), ("0-9", "0-9")),
    "str.isalpha": ("A-Za-z", "A-Za-z"),
    "str.isalnum": ("0-9A-Za-z", "0-9A-Za-z"),
    "str.isspace": ("\t-\r\x1c- ", "\t-\r\x1c- "),
    "str.isupper": ("A-Z", "\x01-`{-\x7f"),
    "str.islower": ("a-z", "\x01-@[-\x7f"),
}
"""Within ASCII: some character must be in the first class, and all in the second."""
CASES = ("str.lower", "str.upper", "str.casefold")
TRIMS = {"str.strip": "trim", "str.lstrip": "ltrim", "str.rstrip": "rtrim"}
_PAST_CASES, _PAST_SPACES = 0x1F000, 0x3001
"""No character from these on has another case, or is a space."""
_BITS = 31
"""Of a length or a position, in either database."""


@cache
def _spaces() -> str:
    return "".join(filter(str.isspace, map(chr, range(_PAST_SPACES))))


@cache
def _changes(method: str) -> dict[str, str]:
    """Outside ASCII, which is all that the databases' own functions are trusted with."""
    change = getattr(str, method)
    chars = map(chr, range(0x80, _PAST_CASES))
    return {char: image for char in chars if (image := change(char)) != char}


class TextTranslator(ABC):
    """Texts and numbers contain each other, so `Translator` completes it."""

    def __init__(self, columns: Sequence[Column], is_sqlite: bool, is_utf8: bool) -> None:
        self.columns, self.values = columns, Values(is_sqlite)
        self.is_sqlite, self.is_utf8 = is_sqlite, is_utf8
        self._find = "instr" if self.is_sqlite else "strpos"

    @abstractmethod
    def sql(self, term: Term) -> Sql: ...

    def integer(self, term: Term) -> Sql:
        """SQLite turns to floats when an integer overflows, and sums and products stay floats."""
        found = self.sql(term)
        if self.is_sqlite and found.bits > 63:
            return only_if("typeof({0}) = 'integer'", found)
        return found

    def applied(self, applied: Apply, letters: str | None = None) -> Sql:
        """A text with `letters` is only to be compared with one that is made of them."""
        text, find = self.text, self._find
        match applied.name, applied.args:
            case "eq" | "lt", (a, b):
                sign, letters = ("=", _letters(b)) if applied.name == "eq" else ("<", None)
                left, right = text(a, letters, is_compared=True), text(b, is_compared=True)
                collation = "BINARY" if self.is_sqlite else '"C"'  # UTF-8 sorts as code points do
                return made(f"({{}} {sign} {{}} COLLATE {collation})", left, right)
            case "contains" | "str.startswith" | "str.endswith", (a, b):
                templates = {
                    "contains": f"({find}({{0}}, {{1}}) > 0)",
                    "str.startswith": "(substr({0}, 1, length({1})) = {1})",
                    "str.endswith": "(substr({0}, length({0}) - length({1}) + 1) = {1})",
                }
                return made(templates[applied.name], text(a, _letters(b)), text(b))
            case name, (a,) if name in CLASSES:
                return self._class(text(a), *CLASSES[name])
            case "str.isascii", (a,):
                return self._is_ascii(text(a))
            case "len", (a,):
                return made("length({})", text(a), bits=_BITS)
            case "code", (a, at):
                char = made("substr({}, {} + 1, 1)", text(a), self._place(at))
                if self.is_sqlite:  # it reads U+FFFE and U+FFFF as U+FFFD
                    return made("NULLIF(unicode({}), 65533)", char, sure=False, bits=21)
                return made("ascii({})", char, bits=21)
            case "str.find", (a, b):
                return made(f"({find}({{}}, {{}}) - 1)", text(a), text(b), bits=_BITS)
            case "str.count", (a, b):
                template = "((length({0}) - length(replace({0}, {1}, ''))) / length({1}))"
                return made(template, text(a), text(b), bits=_BITS)
            case "matches", (source, flags, mode, a):
                return self._matches(source, flags.low, mode, text(a, is_compared=True))
            case "int", (a,):
                is_plain = self._matches("-?[0-9]{1,18}", 0, "fullmatch", text(a))
                return _when(is_plain, made("CAST({} AS BIGINT)", text(a), bits=60))
            case "word", (a, at):
                is_plain = self._matches(r"\S+(?: \S+)*", 0, "fullmatch", text(a))
                return _when(is_plain, self._part("part", text(a), text(" "), at))
            case name, (a,) if name in CASES:
                return self._cased(name.removeprefix("str."), text(a), letters)
            case name, (a, *chars) if name in TRIMS:
                function = "btrim" if name == "str.strip" and not self.is_sqlite else TRIMS[name]
                inner = text(a, None if chars else letters)
                return made(function + "({}, {})", inner, text(chars[0] if chars else _spaces()))
            case "str.replace", (a, str(old), str(new)) if old:
                return made("replace({}, {}, {})", text(a), text(old), text(new))
            case "str.removeprefix" | "str.removesuffix" as name, (a, str(end)):
                if name == "str.removeprefix" or not end:
                    test, rest = "str.startswith", self._slice(text(a), number(len(end)), None)
                else:
                    test, rest = "str.endswith", self._slice(text(a), None, number(-len(end)))
                has = self.applied(Apply(test, (a, end)))
                return made("CASE WHEN {} THEN {} ELSE {} END", has, rest, text(a))
            case "joined", parts:
                return made("(" + " || ".join(["{}"] * len(parts)) + ")", *map(text, parts))
            case "slice", (a, start, stop):
                return self._slice(text(a), start, stop)
            case "part" | "before" | "after", (a, separator, *at):
                return self._part(applied.name, text(a), text(separator), *at)
            case "str", (a,):
                return self._shown(a)
        raise Untranslatable

    def text(self, thing: Any, letters: str | None = None, is_compared: bool = False) -> Sql:
        if not self.is_utf8:
            raise Untranslatable
        if isinstance(thing, str):
            if re.search("[\0\ud800-\udfff]", thing):
                raise Untranslatable
            found = Sql(self.values.bind(thing, "text"))
        elif not isinstance(thing, Term) or thing.sort != WHOLE:
            raise Untranslatable
        elif isinstance(thing.value, Apply):
            return self.sql(thing) if letters is None else self.applied(thing.value, letters)
        else:
            found = self.sql(thing)
            if self.is_sqlite and not is_compared:  # its functions stop at a NUL
                found = only_if("instr({0}, char(0)) = 0", found)
        return found if self.is_sqlite else made('({} COLLATE "C")', found)

    def _is_ascii(self, text: Sql) -> Sql:
        return made("(NOT {})", self._has(text, "^\x01-\x7f"))

    def _has(self, text: Sql, chars: str) -> Sql:
        if self.is_sqlite:
            return made("({} GLOB {})", text, Sql(self.values.bind(f"*[{chars}]*")))
        return made("({} ~ {})", text, self.text(f"[{chars}]"))

    def _matches(self, source: str, flags: int, mode: str, text: Sql) -> Sql:
        if self.is_sqlite:
            flagged = Sql(self.values.bind(flags))
            return made("regexp({}, {}, {}, {})", self.text(source), flagged, self.text(mode), text)
        return made("({} ~ {})", text, self.text(for_postgresql(source, flags, mode)))

    def _class(self, text: Sql, some: str, every: str) -> Sql:
        """One wrong character of ASCII settles it. Any character beyond leaves it open."""
        wrong = self._has(text, f"^{every}\x80-\U0010ffff")
        template = "CASE WHEN {} THEN 1 = 0 WHEN {} THEN {} END"
        return made(template, wrong, self._is_ascii(text), self._has(text, some), sure=False)

    def _cased(self, method: str, text: Sql, letters: str | None) -> Sql:
        """A character need not be changed if neither it nor its image is among `letters`."""
        function = "upper" if method == "upper" else "lower"
        found = made(f"{function}({{}})", text)
        if letters is None or (method == "lower" and not {*letters}.isdisjoint("\u03c2\u03c3")):
            return _when(self._is_ascii(text), found)
        for char, image in _changes(method).items():
            if char in letters or any(each in letters for each in image):
                found = made("replace({}, {}, {})", found, self.text(char), self.text(image))
        return found

    def _place(self, index: Term) -> Sql:
        if not index.is_constant or abs(index.low) > 1 << _BITS - 1:
            raise Untranslatable
        return Sql(self.values.bind(index.low, "integer"))

    def _slice(self, text: Sql, start: Term | None, stop: Term | None) -> Sql:
        most = "max" if self.is_sqlite else "greatest"

        def offset(index: Term) -> Sql:
            if index.low >= 0:
                return self._place(index)
            return made(f"{most}(length({{}}) + {{}}, 0)", text, self._place(index))

        first = Sql("0") if start is None else offset(start)
        if stop is None:
            return made("substr({}, {} + 1)", text, first)
        template = f"substr({{0}}, {{1}} + 1, {most}({{2}} - {{1}}, 0))"
        return made(template, text, first, offset(stop))

    def _part(self, name: str, text: Sql, separator: Sql, at: Term | None = None) -> Sql:
        if not self.is_sqlite and name != "after":
            place = Sql("0") if at is None else self._place(at)
            return made("split_part({}, {}, {} + 1)", text, separator, place)
        found = f"{self._find}({{0}} || {{1}}, {{1}})"
        steps = 1 if name == "after" else 0 if at is None else at.low
        if steps > 6:
            raise Untranslatable
        for _ in range(steps):
            text = made(f"substr({{0}}, {found} + length({{1}}))", text, separator)
        return text if name == "after" else made(f"substr({{0}}, 1, {found} - 1)", text, separator)

    def _shown(self, thing: Term) -> Sql:
        """`str` of an integer, or of a cell whose kind has not been tested."""
        if thing.sort == INT:
            return made("CAST({} AS TEXT)", self.integer(thing))
        if not (isinstance(thing.value, Cell) and thing.value.view == "raw" and self.is_utf8):
            raise Untranslatable
        column = self.columns[thing.value.column]
        if "bool" in column.kinds or not {"int", "text"} & {*column.kinds}:
            raise Untranslatable
        template = "(CASE WHEN {0} IS NULL THEN 'None' ELSE concat({0}) END COLLATE \"C\")"
        if self.is_sqlite:
            plain = "typeof({0}) IN ('integer', 'text') AND instr({0}, char(0)) = 0"
            template = f"CASE WHEN {{0}} IS NULL THEN 'None' WHEN {plain} THEN {{0}} || ''"
            template += " WHEN typeof({0}) = 'real' THEN python('str', {0}) END"
        return made(template, Sql(column.sql), sure=not self.is_sqlite)


def _when(test: Sql, value: Sql) -> Sql:
    return made("CASE WHEN {} THEN {} END", test, value, sure=False, bits=value.bits)


def _letters(thing: Any) -> str | None:
    return thing if isinstance(thing, str) else None
