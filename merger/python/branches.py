"""The branches of a Python target, in the words and places of its source."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from functools import cache
from types import CodeType

from merger.findings.finding import Turn
from merger.findings.survey import Place, Routine, path_of, quoted, truth
from merger.frontend.limits import read_python
from merger.frontend.python.sites import Site
from merger.python.source import Decision, SourceFile

_ROOM = 1 << 28
"""For the branch numbers of one file."""
Visit = tuple[str, int, int]
"""A function's name and first line, and a line that ran in it."""


class Sources:
    """Reads each of the target's files once."""

    def __init__(self) -> None:
        self._text = cache(read_python)

    def column(self, file: str, line: int, column: int) -> int:
        """Python counts the bytes of UTF-8, and a report counts characters."""
        if (text := self._text(file)).isascii():
            return column
        before = "".join(text.split("\n")[line - 1 : line]).encode()[: column - 1]
        return len(before.decode(errors="ignore")) + 1


class Sides:
    """A side is twice its site's number, plus one where the condition holds."""

    def __init__(self, decisions: Mapping[int, Site], files: Sequence[str]) -> None:
        self._decisions, self._files = decisions, files
        self._offsets: dict[int, int] = {}
        for number, site in decisions.items():
            if site.file not in self._offsets:  # a file that is lowered late is listed again
                first = files.index(files[site.file])
                self._offsets[site.file] = (first * _ROOM - 2 * number) * (first != site.file)
        self._sources = Sources()
        self._written = cache(self._read)

    def number(self, side: int) -> int:
        """For reports. It does not depend on the order in which the files were lowered."""
        return side + self._offsets[self._decisions[side // 2].file]

    def places(self, sides: Set[int], covered: Set[int]) -> tuple[Place, ...]:
        return tuple(
            Place(*self._where(n), bool(n % 2), n in covered, self.number(n)) for n in sides
        )

    def path(self, locations: Sequence[Hashable]) -> tuple[Turn, ...]:
        known = self._decisions
        return path_of([n for n in locations if isinstance(n, int) and n // 2 in known], self._turn)

    def _where(self, number: int) -> tuple[str, int, int, str]:
        site = self._decisions[number // 2]
        file = self._files[site.file]
        return file, site.line, self._sources.column(file, site.line, site.column), site.function

    def _read(self, file: int) -> dict[int, Decision]:
        own = {number: site for number, site in self._decisions.items() if site.file == file}
        return SourceFile(self._files[file]).decisions_of(own)

    def _turn(self, number: int) -> Turn:
        site, holds = self._decisions[number // 2], bool(number % 2)
        if not (written := self._written(site.file).get(number // 2)):
            words = f"the condition {'holds' if holds else 'fails'}"
        elif "loop" in site.hook:
            items = written.holds.condition.removeprefix("more in ")
            words = f"the loop over {quoted(items)} {'goes on' if holds else 'ends'}"
        else:
            words = truth(written.holds.condition, holds)
        return Turn(*self._where(number), words)


def routines(file: str, visits: Set[Visit]) -> Iterator[Routine]:
    """The functions in `file`. Lambdas and comprehensions count as lines of the one around them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = compile(read_python(file), file, "exec", dont_inherit=True)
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
