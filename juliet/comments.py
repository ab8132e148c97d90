"""Cases that are source files, and state their answers in comments such as `// bug: KIND`."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from merger.findings.kinds import KINDS
from merger.frontend import limits
from merger.frontend.source import InputError
from merger.juliet.case import AnyCase, FlagParser, Flags, Program, PythonCase, Skipped
from merger.juliet.expected import Bug, Marked
from merger.juliet.files import C_SUFFIXES, absolute, name_in, shown
from merger.juliet.python import LISTINGS, Returns

SUFFIXES = (".c", ".py")
COMPLETE = {"yes": True, "no": False, "any": None}

_BUG = re.compile(r"(?://|/\*|#)[ \t]*+bug:[ \t]*+([^\s*]*)")
_SETTING = re.compile(r"(?://|#)[ \t]*+(args|paths|complete):(.*)")
_PYTHON_FUNCTION = re.compile(r"^def[ \t]++(\w++)[ \t]*+\(", re.MULTILINE)
_C_ENTRY = re.compile(r"\b(main|LLVMFuzzerTestOneInput)\s*+\(")
_TOSS = re.compile(r"\b(coin|DETOUR)\(")
_LONGEST_ARGS = 10_000


def read_sources(
    files: Iterable[Path], base: Path, parse: FlagParser
) -> Iterator[AnyCase | Skipped]:
    """No file is run or parsed here, so one that is broken is still a case, and fails as one."""
    cases, parts = list[tuple[Path, AnyCase | Skipped]](), set[Path]()
    for file in files:
        source = _Source(file, parse)
        parts.update(set(source.flags.files) - {absolute(file)})
        cases += ((file, case) for case in source.cases(name_in(base, file)))
    return (case for file, case in cases if absolute(file) not in parts)


def marked_bugs(files: Iterable[Path]) -> tuple[Bug, ...]:
    return tuple(
        Bug(known_kind(kind, file, f"{file}:{number}"), absolute(file), number)
        for file in files
        for number, line in enumerate(_lines(file), 1)
        for kind in _BUG.findall(line)
    )


def known_kind(kind: str, source: Path, where: str) -> str:
    if source.suffix in C_SUFFIXES and kind not in KINDS:
        kinds = ", ".join(KINDS)
        raise InputError(f"{where}: {shown(kind)} is no kind of finding; choose from {kinds}")
    if source.suffix == ".py" and not kind.isidentifier() and kind not in KINDS:
        raise InputError(f"{where}: {shown(kind)} is not the name of an exception's class")
    return kind


def cwe_of(bugs: Sequence[Bug]) -> int:
    return KINDS[bugs[0].kind].cwe if bugs and bugs[0].kind in KINDS else 0


def _lines(file: Path) -> list[str]:
    lines = limits.read_file(file, limits.SOURCE).splitlines()
    return [line.decode("utf-8-sig", "replace") for line in lines]


class _Source:
    def __init__(self, file: Path, parse: FlagParser) -> None:
        lines = _lines(file)
        self._file, self._text, self._in_python = file, "\n".join(lines), file.suffix == ".py"
        self._functions = _PYTHON_FUNCTION.findall(self._text) if self._in_python else []
        self._settings: dict[str, tuple[str, str]] = {}
        """By name: the value, and its place."""
        for number, line in enumerate(lines, 1):
            if match := _SETTING.match(line):
                self._settings.setdefault(match[1], (match[2].strip(), f"{file}:{number}"))
        words, where = self._settings.get("args", ("", ""))
        is_c_case = not self._in_python and bool(words or _C_ENTRY.search(self._text))
        self._is_case = is_c_case or "target" in self._functions
        """Whether its comments are ours to read."""
        self.flags = _flags(words, where, file, parse) if words and self._is_case else Flags()

    def cases(self, name: Path) -> Iterator[AnyCase | Skipped]:
        file, family, label = self._file, str(name.parent), str(name).removesuffix(".py")
        listing = next((each for each in LISTINGS if each in self._functions), None)
        if file.stem in self._functions and listing:
            yield PythonCase(
                name=label,
                family=family,
                file=absolute(file),
                entry=file.stem,
                truth=Returns(listing),
            )
        elif self._is_case:
            sources = tuple(dict.fromkeys((absolute(file), *self.flags.files)))
            bugs = marked_bugs((file, *sources[1:]))
            lenient = self._in_python and "complete" not in self._settings
            program = Program(
                name=label,
                cwe=cwe_of(bugs),
                family=family,
                sources=sources,
                entry="target" * self._in_python,
                flags=Flags(settings=self.flags.settings),
                truth=Marked(bugs, self._complete(), self._most_paths(), lenient),
            )
            yield from _tossed(program) if _tosses(program, self._text) else [program]
        elif file.stem in self._functions:
            yield Skipped(label, "there are no expected results")
        elif _BUG.search(self._text):
            entry = "target" if self._in_python else "main"
            yield Skipped(label, f"there are bugs but no `{entry}`")

    def _complete(self) -> bool | None:
        word, where = self._settings.get("complete", ("yes", ""))
        if word not in COMPLETE:
            raise InputError(f"{where}: `complete:` takes yes, no or any, not {shown(word)}")
        return COMPLETE[word]

    def _most_paths(self) -> int | None:
        word, where = self._settings.get("paths", ("", ""))
        if where and not re.fullmatch(r"[0-9]{1,18}", word):
            raise InputError(f"{where}: `paths:` takes a whole number, not {shown(word)}")
        return int(word) if where else None


def _flags(words: str, where: str, file: Path, parse: FlagParser) -> Flags:
    if len(words) > _LONGEST_ARGS:
        raise InputError(f"{where}: `args:` is longer than {_LONGEST_ARGS:,} characters")
    try:
        return parse(shlex.split(words), file)
    except ValueError as error:
        raise InputError(f"{where}: `args:` {error}") from None


def _tosses(program: Program, text: str) -> bool:
    if program.in_python or not _TOSS.search(text):
        return False
    files = filter(os.path.isfile, program.needs())
    return any(b"HEADS" in limits.read_source(file) for file in files)


def _tossed(program: Program) -> Iterator[Program]:
    """A case for each side of the coin, so that no order of the search is lucky."""
    settings = dict(program.flags.settings)
    own = settings.get("defines", ())
    assert isinstance(own, tuple)
    for side in "HEADS=0", "HEADS=1":
        flags = Flags(settings=tuple((settings | {"defines": (side, *own)}).items()))
        yield replace(program, name=f"{program.name}:{side}", variant=side, flags=flags)
