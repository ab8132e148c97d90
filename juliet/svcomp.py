"""SV-COMP's task definitions and sets. Each property of a task with a verdict is one case."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from merger.frontend import limits
from merger.frontend.source import InputError
from merger.juliet import yaml_nodes
from merger.juliet.case import Flags, Program, Skipped
from merger.juliet.expected import Verdict
from merger.juliet.files import C_SUFFIXES, absolute, matching, name_in, shown, text_of
from merger.juliet.yaml_nodes import Value

SUFFIXES = (".yml", ".yaml")

_SUPPORTED_MODEL = "LP64"
_MODEL_BY_BITS = {"32": "ILP32", "64": "LP64"}


@dataclass(frozen=True)
class _Part:
    """One formula of a property. `name` is how `subproperty` refers to it."""

    name: str
    property: str
    cwe: int
    kinds: tuple[str, ...]


_DEREFERENCES = (
    *("out-of-bounds-read", "out-of-bounds-write", "null-dereference"),
    *("use-after-free", "use-after-scope"),
)
_UNREACHED = _Part("unreach-call", "unreach-call", 617, ("assertion",))
_FORMULAS = {
    "G!call(reach_error())": _UNREACHED,
    "G!call(__VERIFIER_error())": _UNREACHED,
    "Gvalid-deref": _Part("valid-deref", "valid-memsafety", 119, _DEREFERENCES),
    "Gvalid-free": _Part("valid-free", "valid-memsafety", 119, ("double-free", "invalid-free")),
    "Gvalid-memtrack": _Part("valid-memtrack", "valid-memsafety", 119, ("memory-leak",)),
    "Gvalid-memcleanup": _Part("valid-memcleanup", "valid-memcleanup", 401, ("memory-leak",)),
    "G!overflow": _Part("no-overflow", "no-overflow", 190, ("signed-overflow",)),
    "Fend": _Part("termination", "termination", 835, ("infinite-loop",)),
}
_CHECKS = {f"CHECK(init(main()),LTL({formula}))": part for formula, part in _FORMULAS.items()}


def is_task(file: Path) -> bool:
    """Suites also hold YAML of other kinds, such as witnesses, which mention both keys deeper."""
    if file.suffix not in SUFFIXES:
        return False
    data = limits.read_source(file)
    if not data.strip() or b"\0" in data:
        # If a task is emptied or in UTF-16, its source must not pass for a clean case.
        return any(os.path.exists(file.with_suffix(suffix)) for suffix in C_SUFFIXES)
    key = rb"""(^|\A\xef\xbb\xbf|\A\{\s*+)["']?(format_version|input_files)\b"""
    return re.search(key, data, re.MULTILINE) is not None


def read_set(file: Path, base: Path, model: str | None) -> Iterator[Program | Skipped]:
    """`model` is the data model of tasks for which nothing states one."""
    model = _model_beside(file) or model
    seen: set[Path] = set()
    patterns: dict[str, int] = {}
    for number, line in enumerate(text_of(file).splitlines(), 1):
        if (pattern := line.strip()) and not pattern.startswith("#"):
            patterns.setdefault(pattern, number)
    for pattern, number in patterns.items():
        tasks = matching(pattern, file.parent, f"{file}:{number}", optional=True)
        if not tasks:
            yield Skipped(pattern, f"a line of {file.name} matches no file")
        for task in tasks:
            if task.suffix not in SUFFIXES:
                raise InputError(f"{file}:{number}: {task} is not a task definition (.yml)")
            if absolute(task) not in seen:
                seen.add(absolute(task))
                yield from read_task(task, base, model)


def _model_beside(set_file: Path) -> str | None:
    """In the days of format 1.0, a file beside each set gave its architecture."""
    file = set_file.with_suffix(".cfg")
    if not os.path.isfile(file):
        return None
    match = re.search(r"^Architecture:[ \t]*+([0-9]{1,3})", text_of(file), re.MULTILINE)
    return _MODEL_BY_BITS.get(match[1], f"{match[1]}-bit") if match else None


def read_task(file: Path, base: Path, model: str | None) -> Iterator[Program | Skipped]:
    task = yaml_nodes.load(file, text_of(file), "the task")
    task["format_version"].choice("1.0", "2.0", "2.1")
    name = name_in(base, file).with_suffix("")
    patterns = task["input_files"]
    listed = task.get("properties")
    verdicts = [
        (entry, verdict.choice("true", "false") == "true")
        for entry in (listed.items() if listed else ())
        if (verdict := entry.get("expected_verdict"))
    ]
    if not verdicts:
        yield Skipped(str(name), "the task has no expected verdict")
        return
    obstacle = _obstacle(task, model)
    sources = () if obstacle else _files(patterns)
    if not obstacle and not sources:
        patterns.refuse("is empty")
    if any(source.suffix not in C_SUFFIXES for source in sources):
        obstacle = "an input file is not C (.c or .i)"
    seen = set()
    for entry, holds in verdicts:
        stem = Path(entry["property_file"].text()).stem
        if stem in seen:
            entry.refuse(f"gives a second verdict for {shown(stem)}")
        seen.add(stem)
        parts = obstacle or _parts(entry["property_file"])
        if isinstance(parts, str):
            yield Skipped(f"{name}:{stem}", parts)
            continue
        truth = Verdict(_kinds(parts), () if holds else _kinds(_violated(entry, parts)))
        required = task.get("required_files")
        yield Program(
            name=f"{name}:{stem}",
            cwe=parts[0].cwe,
            family=str(name.parent),
            variant=parts[0].property,
            sources=sources,
            # A fault of any kind ends its path, so a search that hid some would prove nothing.
            flags=Flags(settings=(("checks", ("default", *truth.kinds)),)),
            required=_files(required) if required else (),
            truth=truth,
        )


def _obstacle(task: Value, model: str | None) -> str | None:
    """Why no property of the task can be scored."""
    if options := task.get("options"):
        if (language := options.get("language")) and language.text().upper() != "C":
            return f"the language is {shown(language.text())}, and only C is supported"
        if stated := options.get("data_model"):
            model = stated.text()
    if model is None:
        return "the task states no data model; if it is for 64 bits, give --data-model LP64"
    if model != _SUPPORTED_MODEL:
        return (
            f"the data model is {shown(model)}, and only {_SUPPORTED_MODEL} is supported: "
            "with other sizes of long and of pointers, the expected verdict may not hold"
        )
    return None


def _files(patterns: Value) -> tuple[Path, ...]:
    folder = patterns.file.parent
    found = (
        file for each in patterns.items() for file in matching(each.text(), folder, each.where)
    )
    return tuple(dict.fromkeys(map(absolute, found)))


def _parts(pattern: Value) -> list[_Part] | str:
    """Goes by what the file says, not by its name. Text is the reason why it cannot be checked."""
    files = matching(pattern.text(), pattern.file.parent, pattern.where, optional=True)
    if not files:
        return f"the property file {shown(pattern.text())} is missing"
    if files[1:]:
        pattern.refuse("matches more than one file")
    lines = dict.fromkeys("".join(line.split()) for line in text_of(files[0]).splitlines())
    checks = [line for line in lines if line]
    if not checks or not _CHECKS.keys() >= set(checks):
        return f"no kind of finding fits {shown(files[0].stem)}"
    return [_CHECKS[check] for check in checks]


def _violated(entry: Value, parts: list[_Part]) -> list[_Part]:
    if not (subproperty := entry.get("subproperty")):
        return parts
    name = subproperty.choice(*(part.name for part in parts))
    return [part for part in parts if part.name == name]


def _kinds(parts: list[_Part]) -> tuple[str, ...]:
    return tuple(kind for part in parts for kind in part.kinds)
