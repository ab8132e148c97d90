"""The TOML manifest, for cases in no other layout and for suites that are made of suites."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from merger.frontend import limits
from merger.frontend.source import InputError
from merger.juliet.case import FlagParser, Flags, Program
from merger.juliet.comments import COMPLETE, cwe_of, known_kind, marked_bugs
from merger.juliet.expected import Bug, Marked
from merger.juliet.files import C_SUFFIXES, absolute, matching, name_in, shown, text_of

FORMAT = 1

_T = TypeVar("_T", str, int)
_TOP_KEYS = ("format", "include", "case")
_CASE_KEYS = (
    *("name", "files", "entry", "args", "needs", "bugs", "complete", "paths"),
    *("cwe", "family", "variant"),
)
_BUG_KEYS = ("kind", "file", "line")
_LARGEST_NUMBER = 10**9
_LONGEST_LIST = 1000
# tomllib takes quadratic time and memory for a dotted key.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


@dataclass(frozen=True)
class _Table:
    values: dict[str, Any]
    folder: Path
    where: str

    def refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self.where}: {problem}")

    def allow(self, keys: tuple[str, ...]) -> None:
        if unknown := [key for key in self.values if key not in keys]:
            self.refuse(f"unknown key {shown(unknown[0])}; the keys are {', '.join(keys)}")

    def get(self, key: str, kind: type[_T]) -> _T | None:
        value: _T | None = self.values.get(key)
        if value is not None and type(value) is not kind:
            self.refuse(f"`{key}` must be a {'string' if kind is str else 'whole number'}")
        if isinstance(value, int) and not 0 < value < _LARGEST_NUMBER:
            self.refuse(f"`{key}` must be from 1 to {_LARGEST_NUMBER - 1:,}")
        return value

    def strings(self, key: str) -> list[str]:
        value = self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            self.refuse(f"`{key}` must be a string or a list of strings")
        if len(items) > _LONGEST_LIST:
            self.refuse(f"`{key}` is past the limit of {_LONGEST_LIST:,} items")
        return items

    def files(self, key: str) -> list[Path]:
        where = f"{self.where}: `{key}`"
        found = (file for each in self.strings(key) for file in matching(each, self.folder, where))
        return list(dict.fromkeys(found))

    def tables(self, key: str, label: Callable[[int], str]) -> list[_Table]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
            self.refuse(f"`{key}` must be a list of tables")
        return [_Table(item, self.folder, label(index)) for index, item in enumerate(value)]


def read_manifest(file: Path, parse: FlagParser) -> tuple[list[Program], list[Path]]:
    """Its own cases, and the suites that it includes."""
    text = text_of(file)
    top = _Table(_parsed(file, text), file.parent, str(file))
    if (version := top.get("format", int)) is None:
        top.refuse(f"a manifest starts with `format = {FORMAT}`")
    if version != FORMAT:
        top.refuse(f"the format is {version}, and this version of merger reads only {FORMAT}")
    top.allow(_TOP_KEYS)
    heads = [
        n for n, line in enumerate(text.split("\n"), 1) if line.lstrip().startswith("[[case]]")
    ]

    def label(index: int) -> str:
        line = f":{heads[index]}" if len(heads) == len(top.values["case"]) else ""
        return f"{file}{line}: case {index + 1}"

    return [_case(table, parse) for table in top.tables("case", label)], top.files("include")


def _parsed(file: Path, text: str) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"{file}:{line}: a key is nested too deeply")
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{file}: not valid TOML: {str(error)[-200:]}") from None
    except RecursionError:
        raise InputError(f"{file}: lists or tables are nested too deeply") from None


def _case(table: _Table, parse: FlagParser) -> Program:
    table.allow(_CASE_KEYS)
    files = table.files("files")
    if not files:
        table.refuse("`files` must name the case's sources")
    in_python = len(files) == 1 and files[0].suffix == ".py"
    if not in_python and any(file.suffix not in C_SUFFIXES for file in files):
        table.refuse("`files` must be C files (.c or .i), or one Python file")
    for file in files:
        limits.check_file(file, limits.SOURCE)
    entry, words = table.get("entry", str) or "", table.strings("args")
    if entry and not all(part.isidentifier() for part in entry.split(".")):
        table.refuse(f"`entry` must name a function, not {shown(entry)}")
    if entry and not in_python:
        entry, words = "", [f"--entry={entry}", *words]
    try:
        flags = parse(words, table.folder / files[0].name)
    except ValueError as error:
        table.refuse(f"`args`: {error}")
    sources = tuple(dict.fromkeys((*map(absolute, files), *flags.files)))
    stated = "bugs" in table.values
    bugs = tuple(_bugs(table, sources)) if stated else marked_bugs(sources)
    name = name_in(table.folder, files[0])
    return Program(
        name=table.get("name", str) or str(name).removesuffix(".py"),
        cwe=table.get("cwe", int) or cwe_of(bugs),
        family=table.get("family", str) or str(name.parent),
        variant=table.get("variant", str) or "",
        sources=sources,
        entry=entry,
        flags=Flags(settings=flags.settings),
        required=tuple(map(absolute, table.files("needs"))),
        truth=Marked(bugs, _complete(table), table.get("paths", int)),
    )


def _bugs(case: _Table, sources: tuple[Path, ...]) -> Iterator[Bug]:
    for table in case.tables("bugs", lambda index: f"{case.where}, bug {index + 1}"):
        table.allow(_BUG_KEYS)
        kind = table.get("kind", str) or table.refuse("it has no `kind`")
        line, files = table.get("line", int), table.files("file")
        candidates = files or (sources if line else ())
        if candidates[1:]:
            table.refuse("`file` must say which one file the bug is in")
        file = absolute(candidates[0]) if candidates else None
        yield Bug(known_kind(kind, sources[0], table.where), file, line)


def _complete(table: _Table) -> bool | None:
    value = table.values.get("complete", True)
    if isinstance(value, bool):
        return value
    if not isinstance(value, str) or value not in COMPLETE:
        table.refuse('`complete` must be true, false or "any"')
    return COMPLETE[value]
