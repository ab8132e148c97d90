"""The branches of a Python target, in the words and places of its source."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from importlib.util import decode_source
from types import CodeType
from typing import TYPE_CHECKING

from merger.findings.finding import Turn
from merger.findings.survey import Place, Routine, path_of, quoted, truth
from merger.frontend.limits import read_source
from merger.frontend.python.sites import Site

if TYPE_CHECKING:
    from merger.python.source import SourceFile

Visit = tuple[str, int, int]
"""A function's name and first line, and a line that ran in it."""


class Sources:
    """The text of the target's files, each read once. One that cannot be read is empty."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def text(self, file: str) -> str:
        if file not in self._texts:
            try:
                self._texts[file] = decode_source(read_source(file))
            except (SyntaxError, ValueError):
                self._texts[file] = ""
        return self._texts[file]

    def column(self, file: str, line: int, column: int) -> int:
        """Python counts the bytes of UTF-8, and a report counts characters."""
        if (text := self.text(file)).isascii():
            return column
        before = "".join(text.split("\n")[line - 1 : line]).encode()[: column - 1]
        return len(before.decode(errors="ignore")) + 1


class Sides:
    """A side's number is twice its site's, plus one where the condition holds."""

    def __init__(self, decisions: Mapping[int, Site], files: Sequence[str]) -> None:
        self._decisions, self._files = decisions, files
        self._sources = Sources()
        self._parsed: dict[str, SourceFile] = {}

    def places(self, numbers: Set[int], covered: Set[int]) -> tuple[Place, ...]:
        return tuple(Place(*self._where(n), bool(n % 2), n in covered, n) for n in numbers)

    def path(self, locations: Sequence[Hashable]) -> tuple[Turn, ...]:
        known = self._decisions
        return path_of([n for n in locations if isinstance(n, int) and n // 2 in known], self._turn)

    def _where(self, number: int) -> tuple[str, int, int, str]:
        site = self._decisions[number // 2]
        file = self._files[site.file]
        return file, site.line, self._sources.column(file, site.line, site.column), site.function

    @cached_property
    def _sharing(self) -> dict[tuple[int, int, int], list[int]]:
        spots: dict[tuple[int, int, int], list[int]] = {}
        for number, site in self._decisions.items():
            spots.setdefault((site.file, site.line, site.column), []).append(number)
        return spots

    def _turn(self, number: int) -> Turn:
        from merger.python.source import SourceFile

        site, holds = self._decisions[number // 2], bool(number % 2)
        if (file := self._files[site.file]) not in self._parsed:
            self._parsed[file] = SourceFile(file)
        index = self._sharing[site.file, site.line, site.column].index(number // 2)
        written = self._parsed[file].decisions.get((site.line, site.column), [])
        if index >= len(written):
            words = f"the condition {'holds' if holds else 'fails'}"
        elif "loop" in site.hook:
            items = written[index].holds.condition.removeprefix("more in ")
            words = f"the loop over {quoted(items)} {'goes on' if holds else 'ends'}"
        else:
            words = truth(written[index].holds.condition, holds)
        return Turn(*self._where(number), words)


def routines(file: str, visits: Set[Visit]) -> Iterator[Routine]:
    """The functions in `file`. Lambdas and comprehensions count as lines of the one around them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = compile(Sources().text(file), file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):  # the target's interpreter is a newer one
        return
    for code in _within(module):
        if code.co_flags & inspect.CO_OPTIMIZED and not _is_anonymous(code):
            parts = [code, *_within(code, anonymous=True)]
            names = {(part.co_name, part.co_firstlineno) for part in parts}
            lines = {line for part in parts for *_, line in part.co_lines() if line}
            ran = frozenset(line for name, first, line in visits if (name, first) in names)
            missed = frozenset(lines - ran - {code.co_firstlineno})
            yield Routine(file, code.co_firstlineno, code.co_qualname, bool(ran), ran, missed)


def _is_anonymous(code: CodeType) -> bool:
    return code.co_name.startswith("<")


def _within(code: CodeType, anonymous: bool = False) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and (_is_anonymous(inner) or not anonymous):
            yield inner
            yield from _within(inner, anonymous)
