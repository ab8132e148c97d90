"""Sets the declarations of system headers aside, to be parsed when one of their names is used.

They are nine tenths of a typical file, and a program needs a few dozen of them.
"""

from __future__ import annotations

import marshal
import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, cast

from merger.frontend.c.syntax.tokens import RESERVED, Source, Token
from merger.frontend.cache import Entry

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
_FILE_CHANGE = re.compile(r'\n# \d+ ".*" [12]( 3)?')
_BOUNDARY = re.compile(rf";|\{{|\}}|{_QUOTED}")
_NOISE = re.compile(rf"\n#.*|{_QUOTED}")
_ATTRIBUTE = re.compile(r"__attribute__ ?\(\((?:[^()]|\([^()]*\))*\)\)")
_TAG = re.compile(r"(\w+)\s*(?::[\w\s]*)?\{")
_ACTIVE = re.compile(
    r"__attribute__ ?\(\([^;{]*\b_*((con|de)structor|section|alias)_*\b|gnu::(con|de)structor"
    r"|\A(?![^{=]*(inline|\b(static|typedef|enum)\b))[^{=]*(\)\s*\{|=)"
)
_DATA = re.compile(r"=|\b(struct|union|enum)\s*__attribute")
_ENUMERATORS = re.compile(r"enum\b[^{};]*\{([^{}]*)\}")
_BRACES = re.compile(r"\{[^{}]*\}")
_PARAMETERS = re.compile(r"\((?!\s*\*|\s*\w+\s*\)\s*[(\[])[^()]*\)")
_GROUP = re.compile(r"\(([^()]*)\)")
_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_WORTH_KEEPING = 2000
"""Shorter text is indexed sooner than its index is read from the cache."""

ACTIVE = "<active>"
"""The name for chunks that count even if the file uses none of their names, as constructors do."""

Chunk = tuple[int, int]
"""The start and the end of one or more whole declarations."""
_Table = dict[str, list[Chunk]]


class Chunks(dict[str, list[Chunk]]):
    """For each name, in order, the chunks that may declare it. Only `[]` looks a name up."""

    def __init__(self) -> None:
        self.regions: list[tuple[int, _Table]] = []
        """Each one's start, and its chunks counted from there."""

    def __missing__(self, name: str) -> list[Chunk]:
        self[name] = [
            (offset + start, offset + end)
            for offset, table in self.regions
            for start, end in table.get(name, ())
        ]
        return self[name]


class Index(NamedTuple):
    names: Chunks
    tags: Chunks


def split(source: Source) -> tuple[list[Token], Index]:
    """The tokens of the user's own text, and an index of the rest."""
    tokens: list[Token] = []
    index = Index(Chunks(), Chunks())
    depth = 0
    for start, end, system in _regions(source.text):
        # A header that is included in the middle of a declaration is part of it.
        if system and not depth and (not tokens or tokens[-1].type in ("SEMI", "RBRACE")):
            for chunks, table in zip(index, _kept_tables(source.text[start:end]), strict=True):
                chunks.regions.append((start, table))
        else:
            more = source.tokens(start, end, system=system)
            depth += sum((token.type == "LBRACE") - (token.type == "RBRACE") for token in more)
            tokens += more
    return tokens, index


def own_text(source: Source) -> str:
    text = source.text
    return "".join(text[start:end] for start, end, system in _regions(text) if not system)


def _regions(text: str) -> Iterator[tuple[int, int, bool]]:
    start, system = 0, True
    for found in _FILE_CHANGE.finditer(text):
        if bool(found[1]) != system:
            yield start, found.start(), system
            start, system = found.start(), not system
    yield start, len(text), system


@lru_cache(maxsize=256)
def _kept_tables(text: str) -> tuple[_Table, _Table]:
    if len(text) < _WORTH_KEEPING:
        return _tables(text)
    kept = Entry("headers", text, _method()).get(lambda: marshal.dumps(_tables(text)))
    return cast(tuple[_Table, _Table], marshal.loads(kept))


@cache
def _method() -> str:
    """All that the tables depend on besides their text."""
    return f"{sys.version}{sorted(RESERVED)}{Path(__file__).read_text()}"


def _tables(text: str) -> tuple[_Table, _Table]:
    """Of names, and of tags."""
    tables: tuple[_Table, _Table] = {}, {}
    for chunk in _chunks(text):
        for table, names in zip(tables, _declared(text[chunk[0] : chunk[1]]), strict=True):
            for name in names:
                table.setdefault(name, []).append(chunk)
    return tables


def _chunks(text: str) -> Iterator[Chunk]:
    start, depth, is_function = 0, 0, False
    for found in _BOUNDARY.finditer(text):
        mark = found[0]
        if mark == "{":
            if not depth:
                head = _NOISE.sub("", text[start : found.start()]).rstrip()
                is_function = head.endswith(")") and ("inline" in head or not _DATA.search(head))
            depth += 1
        elif mark == "}":
            depth -= 1
        if not depth and (mark == ";" or (mark == "}" and is_function)):
            yield start, found.end()
            start = found.end()
    yield start, len(text)


@lru_cache(maxsize=1 << 14)
def _declared(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """A superset of the names that `text` declares, and of the tags that it defines."""
    active = [ACTIVE] * bool(_ACTIVE.search(_NOISE.sub(" ", text)))
    text = _NOISE.sub(" ", _ATTRIBUTE.sub(" ", text))
    tags = _TAG.findall(text) if "{" in text else []
    enumerators = " ".join(_ENUMERATORS.findall(text))
    while (shorter := _BRACES.sub(" ", text)) != text:
        text = shorter
    while _GROUP.search(text):
        text = _PARAMETERS.sub(" ", text) if _PARAMETERS.search(text) else _GROUP.sub(r" \1 ", text)
    names = frozenset(_NAME.findall(f"{text} {enumerators}") + active)
    return names - RESERVED, frozenset(tags)
