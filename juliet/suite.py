"""Tells what kind of suite a file or a folder is, and reads it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from merger.juliet import comments, svcomp
from merger.juliet.case import Case, SuiteError
from merger.juliet.files import shown
from merger.juliet.layout import find_cases, walk
from merger.juliet.manifest import read_manifest
from merger.juliet.program import Checker, Program, Skipped
from merger.juliet.python import PythonCase

AnyCase = Case | Program | PythonCase

_MANIFEST = "suite.toml"


@dataclass(frozen=True)
class Suite:
    cases: list[AnyCase]
    skipped: list[Skipped]


def read_suite(path: Path, checker: Checker, data_model: str | None = None) -> Suite:
    """`data_model` is that of SV-COMP's tasks for which nothing states one."""
    items: list[AnyCase | Skipped]
    if manifest := _manifest_at(path):
        own, included = read_manifest(manifest, checker)
        items = [*own]
        for part in included:
            if _manifest_at(part):
                raise SuiteError(f"{manifest}: `include`: {part} is a manifest too")
            if not (more := list(_read(part, manifest.parent, checker, data_model))):
                raise SuiteError(f"{manifest}: `include`: there are no cases in {part}")
            items += more
    else:
        items = list(_read(path, path if os.path.isdir(path) else path.parent, checker, data_model))
    cases: dict[str, AnyCase] = {}
    for case in items:
        if not isinstance(case, Skipped) and cases.setdefault(case.name, case) != case:
            raise SuiteError(f"{manifest or path}: two cases have the name {shown(case.name)}")
    return Suite(list(cases.values()), [item for item in items if isinstance(item, Skipped)])


def _manifest_at(path: Path) -> Path | None:
    if os.path.isdir(path):
        return path / _MANIFEST if os.path.lexists(path / _MANIFEST) else None
    return path if path.suffix == ".toml" else None


def _read(
    path: Path, base: Path, checker: Checker, model: str | None
) -> Iterable[AnyCase | Skipped]:
    """Names are relative to `base`."""
    if not os.path.isdir(path):
        if path.suffix == ".set":
            return svcomp.read_set(path, base, model)
        if path.suffix in svcomp.SUFFIXES:
            return svcomp.read_task(path, base, model)
        if path.suffix in comments.SUFFIXES:
            return comments.read_sources([path], base, checker)
    # The sources of the first two kinds have no comments, and must not pass for clean cases.
    if cases := find_cases(path):
        return cases
    files = sorted(folder / name for folder, names in walk(path) for name in names)
    if tasks := list(filter(svcomp.is_task, files)):
        return (case for task in tasks for case in svcomp.read_task(task, base, model))
    sources = (f for f in files if f.suffix in comments.SUFFIXES and os.path.isfile(f))
    return comments.read_sources(sources, base, checker)
