"""Sets the declarations of system headers aside, to be parsed when one of their names is used.

They are nine tenths of a typical file, and a program needs a few dozen of them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from frontend.c.syntax.tokens import RESERVED, Source, Token

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
_FILE_CHANGE = re.compile(r'\n# \d+ ".*" [12]( 3)?')
_BOUNDARY = re.compile(rf";|\{{|\}}|{_QUOTED}")
_NOISE = re.compile(rf"\n#.*|{_QUOTED}")
_ATTRIBUTE = re.compile(r"__attribute__ ?\(\((?:[^()]|\([^()]*\))*\)\)")
_TAG = re.compile(r"(\w+)\s*\{")
_ENUMERATORS = re.compile(r"enum\b[^{};]*\{([^{}]*)\}")
_BRACES = re.compile(r"\{[^{}]*\}")
_PARAMETERS = re.compile(r"\((?!\s*\*|\s*\w+\s*\)\s*[(\[])[^()]*\)")
_GROUP = re.compile(r"\(([^()]*)\)")
_NAME = re.compile(r"[A-Za-z_$][\w$]*")


@dataclass(eq=False, repr=False, slots=True)
class Chunk:
    """One or more whole declarations."""

    start: int
    end: int
    parsed: bool = False


@dataclass(eq=False, repr=False, slots=True)
class Index:
    """For each name and tag, in order, the chunks that may declare it."""

    names: dict[str, list[Chunk]] = field(default_factory=dict)
    tags: dict[str, list[Chunk]] = field(default_factory=dict)


def split(source: Source) -> tuple[list[Token], Index]:
    """The tokens of the user's own text, and an index of the rest."""
    tokens: list[Token] = []
    index = Index()
    depth = 0
    for start, end, system in _regions(source.text):
        # A header that is included in the middle of a declaration is part of it.
        if system and not depth and (not tokens or tokens[-1].type in ("SEMI", "RBRACE")):
            for chunk in _chunks(source.text, start, end):
                names, tags = _declared(source.text[chunk.start : chunk.end])
                for name in names:
                    index.names.setdefault(name, []).append(chunk)
                for tag in tags:
                    index.tags.setdefault(tag, []).append(chunk)
        else:
            more = source.tokens(start, end, system=system)
            depth += sum((token.type == "LBRACE") - (token.type == "RBRACE") for token in more)
            tokens += more
    return tokens, index


def _regions(text: str) -> Iterator[tuple[int, int, bool]]:
    start, system = 0, True
    for found in _FILE_CHANGE.finditer(text):
        if bool(found[1]) != system:
            yield start, found.start(), system
            start, system = found.start(), not system
    yield start, len(text), system


def _chunks(text: str, start: int, end: int) -> Iterator[Chunk]:
    depth, is_function = 0, False
    for found in _BOUNDARY.finditer(text, start, end):
        mark = found[0]
        if mark == "{":
            if not depth:
                head = text[start : found.start()]
                is_function = "inline" in head and head.rstrip().endswith(")")
            depth += 1
        elif mark == "}":
            depth -= 1
        if not depth and (mark == ";" or (mark == "}" and is_function)):
            yield Chunk(start, found.end())
            start = found.end()
    yield Chunk(start, end)


@lru_cache(maxsize=1 << 14)
def _declared(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """A superset of the names that `text` declares, and of the tags that it defines."""
    text = _NOISE.sub(" ", _ATTRIBUTE.sub(" ", text))
    tags: list[str] = []
    enumerators = ""
    if "{" in text:
        tags = _TAG.findall(text)
        enumerators = " ".join(_ENUMERATORS.findall(text))
        changes = 1
        while changes:
            text, changes = _BRACES.subn(" ", text)
    while "(" in text:
        text, changes = _PARAMETERS.subn(" ", text)
        if not changes:
            text, changes = _GROUP.subn(r" \1 ", text)
        if not changes:
            break
    return frozenset(_NAME.findall(f"{text} {enumerators}")) - RESERVED, frozenset(tags)
