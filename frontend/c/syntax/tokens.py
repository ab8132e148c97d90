"""Tokens of preprocessed text, in pycparser's vocabulary, and the places they came from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

from merger.frontend import limits
from merger.frontend.c.flags import as_argument
from merger.frontend.c.syntax import columns, directives
from merger.frontend.c.syntax.preprocess import Target
from merger.frontend.source import InputError, Position

_TOKEN = re.compile(rf"\n(?:#.*)?|{columns.WORD}", re.ASCII)
_MARKER = re.compile(r'\n# (\d+) "(.*)"')
_DIRECTIVE = re.compile(r"\n#.*")
_UNIVERSAL = re.compile(r"\\[uU]([0-9a-fA-F]{8}|[0-9a-fA-F]{4})")
_LONGEST_QUOTE = 60
"""Characters of source text that still fit in a message."""

_PUNCTUATION = """
    ... ELLIPSIS  <<= LSHIFTEQUAL  >>= RSHIFTEQUAL  ++ PLUSPLUS  -- MINUSMINUS  -> ARROW  && LAND
    || LOR  << LSHIFT  >> RSHIFT  <= LE  >= GE  == EQ  != NE  *= TIMESEQUAL  /= DIVEQUAL
    %= MODEQUAL  += PLUSEQUAL  -= MINUSEQUAL  &= ANDEQUAL  |= OREQUAL  ^= XOREQUAL  = EQUALS
    + PLUS  - MINUS  * TIMES  / DIVIDE  % MOD  | OR  & AND  ~ NOT  ^ XOR  ! LNOT  < LT  > GT
    ? CONDOP  ( LPAREN  ) RPAREN  [ LBRACKET  ] RBRACKET  { LBRACE  } RBRACE  , COMMA  . PERIOD
    ; SEMI  : COLON  <: LBRACKET  :> RBRACKET  <% LBRACE  %> RBRACE
"""
_KEYWORDS = """
    auto break case char const continue default do double else enum extern float for goto if
    inline int long register restrict return short signed sizeof static struct switch typedef union
    unsigned void volatile while asm typeof _Bool _Complex _Generic _Noreturn _Thread_local
    _Static_assert _Atomic _Alignof _Alignas __int128 __attribute__ __extension__ __label__
    _BitInt
"""
_GNU_TYPES = """
    _Float16 _Float32 _Float64 _Float128 _Float32x _Float64x __float80 __float128 __fp16 __bf16
    _Decimal32 _Decimal64 _Decimal128 __auto_type
"""
_SPELLINGS = {
    f"__{word}{tail}": word
    for word in ("asm", "const", "inline", "restrict", "signed", "typeof", "volatile")
    for tail in ("", "__")
} | {
    "__alignof": "_Alignof",
    "__alignof__": "_Alignof",
    "__attribute": "__attribute__",
    "__complex": "_Complex",
    "__complex__": "_Complex",
    "__thread": "_Thread_local",
    "__typeof_unqual": "__typeof_unqual__",
}
_C23_SPELLINGS = {
    "alignas": "_Alignas",
    "alignof": "_Alignof",
    "bool": "_Bool",
    "static_assert": "_Static_assert",
    "thread_local": "_Thread_local",
    "typeof_unqual": "__typeof_unqual__",
}
_C23_KINDS = {"constexpr": "CONSTEXPR", **dict.fromkeys(("true", "false", "nullptr"), "NULLPTR")}
_KINDS = (
    dict(re.findall(r"(\S+) (\S+)", _PUNCTUATION))
    | {word: word.upper() for word in _KEYWORDS.split()}
    | dict.fromkeys(_GNU_TYPES.split(), "INT")
    | {"__builtin_offsetof": "OFFSETOF", "__real__": "PLUS", "__imag__": "PLUS"}
    | {"__typeof_unqual__": "TYPEOF_UNQUAL"}
)
RESERVED = frozenset(_KINDS) | frozenset(_SPELLINGS)


class UnsupportedError(InputError):
    """Valid C that cannot be lowered. Inside a function, it only ends the paths that reach it."""

    def __init__(self, what: str, at: Position) -> None:
        super().__init__(f"{what} is not supported", at)
        self.what, self.at = what, at


class Source:
    """The preprocessed text of one translation unit.

    `gaps` says what in it may change the program's meaning, and is passed over.
    """

    def __init__(self, path: str, text: str, target: Target) -> None:
        text = directives.with_embedded(text, path)
        most = limits.TOKENS.most
        if len(text) > most and next(islice(_TOKEN.finditer(text), most, None), None):
            raise limits.TOKENS.refusal(path)
        self.path, self.text, self.c23 = path, text, target.c23
        self.written = cache(columns.File)
        self._packing = directives.packing(text)
        self.gaps: dict[str, None] = {}
        self._spellings = _SPELLINGS | (_C23_SPELLINGS if target.c23 else {})
        self._kinds = _KINDS | (_C23_KINDS if target.c23 else {})
        # merger's own text, whose name is in angle brackets, is always GNU C.
        self._plain_names = set() if path.startswith("<") else _not_keywords(target)
        self._meanings: list[dict[str, tuple[str, str, str]]] = [{}, {}]
        """In the user's text, and in system headers."""

    def pass_over(self, what: str, offset: int) -> None:
        file, number = self._line_at(offset)
        self.gaps[f"{file}:{number}: {what} is not supported, so the check ignores it"] = None

    def packing(self, offset: int) -> int:
        """The limit that `#pragma pack` puts on alignment at `offset`, or 0."""
        return next((limit for start, limit in reversed(self._packing) if start < offset), 0)

    def _line_at(self, offset: int) -> tuple[str, int]:
        text = self.text
        marker = _MARKER.match(text, text.rfind("\n# ", 0, offset + 3))
        assert marker, "the text begins with a line marker"
        return self._file(marker[2]), int(marker[1]) - 1 + text.count("\n", marker.end(), offset)

    def words_from(self, start: int) -> Iterator[tuple[int, str]]:
        return ((found.start(), found[0]) for found in _TOKEN.finditer(self.text, start))

    def tokens(self, start: int, end: int, *, system: bool) -> list[Token]:
        file, number = self._line_at(start)
        line, is_new = Line(self, file, number, system), False
        meanings, tokens = self._meanings[system], []
        for found in _TOKEN.finditer(self.text, start, end):
            word = found[0]
            if word[0] == "\n":
                number, is_new = number + 1, True
                if word != "\n" and (marker := _MARKER.match(word)):
                    file, number = self._file(marker[2]), int(marker[1]) - 1
                continue
            if is_new:
                is_new = False
                if line.number != number or line.file != file:
                    line = Line(self, file, number, system)
            if not (meaning := meanings.get(word)):
                meaning = meanings[word] = self._meaning(word, system)
            (kind, value, word), (first, last) = meaning, found.span()
            tokens.append(Token(kind, value, first, last, line, len(line.words)))
            line.words.append(word)
        return tokens

    def _meaning(self, word: str, system: bool) -> tuple[str, str, str]:
        """Its kind, its value and itself. All tokens that are spelled alike share these."""
        value, is_plain = self._spellings.get(word, word), not system and word in self._plain_names
        kind = "ID" if is_plain else self._kinds.get(value) or _kind(value)
        if kind == "ID" and "\\" in value:
            value = _UNIVERSAL.sub(lambda code: chr(int(code[1], 16)), value)
        return kind, value, word

    def _file(self, quoted: str) -> str:
        if "\\" in quoted:
            quoted = re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], quoted)
        file = os.fsdecode(quoted.encode("latin-1"))
        return self.path if file == as_argument(self.path) else file


def _not_keywords(target: Target) -> set[str]:
    names = set() if target.standard >= 199901 else {"restrict"}
    if not target.gnu_keywords:
        names |= {"asm", *["typeof"] * (not target.c23), *["inline"] * (target.standard < 199901)}
    return names


def _kind(word: str) -> str:
    if len(word) > 1 and word[-1] in "\"'":
        return "STRING_LITERAL" if word[-1] == '"' else "CHAR_CONST"
    if word[0] in "0123456789.":
        return "INT_CONST_DEC"
    return "ID" if word[0].isalpha() or word[0] in "_$" or word[:2] in ("\\u", "\\U") else "STRAY"


@dataclass(eq=False, repr=False, slots=True)
class Line:
    """What one source line expanded to. Columns in system headers are not worked out."""

    source: Source
    file: str
    number: int
    system: bool
    words: list[str] = field(default_factory=list)
    _columns: list[int] | None = None

    def column(self, index: int) -> int:
        if self._columns is None:
            written = None if self.system else self.source.written(self.file).line(self.number)
            self._columns = columns.align(self.words, written) if written else [1] * len(self.words)
        return self._columns[index]


@dataclass(eq=False, repr=False, slots=True)
class Token:
    """`start` and `end` are offsets in the preprocessed text; `index` counts along the line."""

    type: str
    value: str
    start: int
    end: int
    line: Line
    index: int


class Span(NamedTuple):
    """A stretch of tokens, and the one among them that a message points at."""

    at: Token
    first: Token
    last: Token

    @property
    def lines(self) -> tuple[int, int]:
        """The first and last line, as far as they are in the file of `at`."""
        if (line := self.at.line) is self.first.line and line is self.last.line:
            return line.number, line.number
        lines = [token.line.number for token in self if token.line.file == self.at.line.file]
        return min(lines), max(lines)

    @property
    def text(self) -> str:
        """The text after macro expansion, on one line, and cut short if it is long."""
        end = min(self.last.end, self.first.start + 20 * _LONGEST_QUOTE)
        text = self.at.line.source.text[self.first.start : end]
        if "\n" in text:
            text = " ".join(_DIRECTIVE.sub("", text).split())
        if not text.isascii():
            text = text.encode("latin-1").decode("utf-8", "replace")
        return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."

    @property
    def words(self) -> list[str]:
        found = _TOKEN.findall(self.at.line.source.text, self.first.start, self.last.end)
        return [word for word in found if word[0] != "\n"]

    def position(self, statement: tuple[int, int] | None = None) -> Position:
        line = self.at.line
        return Position(line.file, line.number, line.column(self.at.index), statement or self.lines)

    def error(self, message: str) -> InputError:
        return InputError(message, self.position())

    def past(self, limit: limits.Limit) -> InputError:
        return limit.refusal(self.position())

    def unsupported(self, what: str) -> UnsupportedError:
        return UnsupportedError(what, self.position())


def span_of(token: Token) -> Span:
    return tuple.__new__(Span, (token, token, token))  # twice as fast as calling the class
