"""Cases that are source files, and state their answers in comments such as `// bug: KIND`."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from merger.frontend import limits
from merger.juliet.case import SuiteError
from merger.juliet.expected import Bug, Marked
from merger.juliet.files import C_SUFFIXES, absolute, name_in, shown
from merger.juliet.program import Checker, Flags, Program, Skipped
from merger.juliet.python import LISTINGS, PythonCase, Returns

SUFFIXES = (".c", ".py")
COMPLETE = {"yes": True, "no": False, "any": None}

_BUG = re.compile(r"(?://|/\*|#)[ \t]*+bug:[ \t]*+([^\s*]*)")
_SETTING = re.compile(r"(?://|#)[ \t]*+(args|paths|complete):(.*)")
_PYTHON_FUNCTION = re.compile(r"^def[ \t]++(\w++)[ \t]*+\(", re.MULTILINE)
_C_ENTRY = re.compile(r"\b(main|LLVMFuzzerTestOneInput)\s*+\(")
_TOSS = re.compile(r"\b(coin|DETOUR)\(")
_LONGEST_ARGS = 10_000


@dataclass(frozen=True)
class _Source:
    file: Path
    text: str
    settings: dict[str, tuple[str, str]]
    """By name: the value, and its place."""
    flags: Flags


def read_sources(
    files: Iterable[Path], base: Path, checker: Checker
) -> Iterator[Program | PythonCase | Skipped]:
    """No file is run or parsed here, so one that is broken is still a case, and fails as one."""
    cases, parts = [], set[Path]()
    for file in files:
        source = _read(file, checker)
        parts.update(set(source.flags.files) - {absolute(file)})
        cases.append((file, list(_cases(source, name_in(base, file), checker))))
    for file, own in cases:
        if absolute(file) not in parts:
            yield from own


def marked_bugs(files: Iterable[Path], checker: Checker) -> tuple[Bug, ...]:
    return tuple(
        Bug(known_kind(kind, file, f"{file}:{number}", checker), absolute(file), number)
        for file in files
        for number, line in enumerate(_text(file).split("\n"), 1)
        for kind in _BUG.findall(line)
    )


def known_kind(kind: str, source: Path, where: str, checker: Checker) -> str:
    if source.suffix in C_SUFFIXES and kind not in checker.cwes:
        kinds = ", ".join(checker.cwes)
        raise SuiteError(f"{where}: {shown(kind)} is no kind of finding; choose from {kinds}")
    if source.suffix == ".py" and not kind.isidentifier() and kind not in checker.cwes:
        raise SuiteError(f"{where}: {shown(kind)} is not the name of an exception's class")
    return kind


def cwe_of(bugs: Sequence[Bug], checker: Checker) -> int:
    return checker.cwes.get(bugs[0].kind, 0) if bugs else 0


def _text(file: Path) -> str:
    text = limits.read_file(file, limits.SOURCE).decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read(file: Path, checker: Checker) -> _Source:
    text, settings = _text(file), dict[str, tuple[str, str]]()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _SETTING.match(line):
            settings.setdefault(match[1], (match[2].strip(), f"{file}:{number}"))
    source = _Source(file, text, settings, Flags())
    if "args" not in settings or not _is_case(source):
        return source
    words, where = settings["args"]
    if len(words) > _LONGEST_ARGS:
        raise SuiteError(f"{where}: `args:` is longer than {_LONGEST_ARGS:,} characters")
    try:
        return replace(source, flags=checker.flags(shlex.split(words), file))
    except ValueError as error:
        raise SuiteError(f"{where}: `args:` {error}") from None


def _is_case(source: _Source) -> bool:
    """Whether its comments are ours to read."""
    if source.file.suffix == ".py":
        return "target" in _PYTHON_FUNCTION.findall(source.text)
    args, _ = source.settings.get("args", ("", ""))
    return bool(_C_ENTRY.search(source.text) or args)


def _cases(
    source: _Source, name: Path, checker: Checker
) -> Iterator[Program | PythonCase | Skipped]:
    file, family = source.file, str(name.parent)
    in_python = file.suffix == ".py"
    label = str(name).removesuffix(".py")
    functions = _PYTHON_FUNCTION.findall(source.text) if in_python else []
    listing = next((each for each in LISTINGS if each in functions), None)
    if file.stem in functions and listing:
        truth = Returns(listing)
        yield PythonCase(
            name=label, family=family, file=absolute(file), entry=file.stem, truth=truth
        )
    elif _is_case(source):
        sources = tuple(dict.fromkeys((absolute(file), *source.flags.files)))
        bugs = marked_bugs((file, *sources[1:]), checker)
        # Folders of Python cases were scored by their findings alone before `complete:` was read.
        lenient = in_python and "complete" not in source.settings
        program = Program(
            name=label,
            cwe=cwe_of(bugs, checker),
            family=family,
            variant="",
            sources=sources,
            entry="target" * in_python,
            flags=Flags(settings=source.flags.settings),
            truth=Marked(bugs, _complete(source), _most_paths(source), lenient),
        )
        yield from _tossed(program) if _tosses(program, source.text) else [program]
    elif file.stem in functions:
        yield Skipped(label, "there are no expected results")
    elif _BUG.search(source.text):
        yield Skipped(label, f"there are bugs but no `{'target' if in_python else 'main'}`")


def _complete(source: _Source) -> bool | None:
    word, where = source.settings.get("complete", ("yes", ""))
    if word not in COMPLETE:
        raise SuiteError(f"{where}: `complete:` takes yes, no or any, not {shown(word)}")
    return COMPLETE[word]


def _most_paths(source: _Source) -> int | None:
    if "paths" not in source.settings:
        return None
    word, where = source.settings["paths"]
    if not re.fullmatch(r"[0-9]{1,18}", word):
        raise SuiteError(f"{where}: `paths:` takes a whole number, not {shown(word)}")
    return int(word)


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
