"""Tells what kind of suite a file or a folder is, and reads it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from merger.frontend.source import InputError
from merger.juliet import comments, svcomp
from merger.juliet.case import AnyCase, FlagParser, Skipped
from merger.juliet.files import shown
from merger.juliet.layout import find_cases, walk
from merger.juliet.manifest import read_manifest

_MANIFEST = "suite.toml"


def read_suite(
    path: Path, parse: FlagParser, data_model: str | None = None
) -> tuple[list[AnyCase], list[Skipped]]:
    """`data_model` is that of SV-COMP's tasks for which nothing states one."""
    items: list[AnyCase | Skipped]
    if manifest := _manifest_at(path):
        own, included = read_manifest(manifest, parse)
        items = [*own]
        for part in included:
            if _manifest_at(part):
                raise InputError(f"{manifest}: `include`: {part} is a manifest too")
            if not (more := list(_read(part, manifest.parent, parse, data_model))):
                raise InputError(f"{manifest}: `include`: there are no cases in {part}")
            items += more
    else:
        items = list(_read(path, path if os.path.isdir(path) else path.parent, parse, data_model))
    cases: dict[str, AnyCase] = {}
    for case in items:
        if not isinstance(case, Skipped) and cases.setdefault(case.name, case) != case:
            raise InputError(f"{manifest or path}: two cases have the name {shown(case.name)}")
    return list(cases.values()), [item for item in items if isinstance(item, Skipped)]


def _manifest_at(path: Path) -> Path | None:
    if os.path.isdir(path):
        return path / _MANIFEST if os.path.lexists(path / _MANIFEST) else None
    return path if path.suffix == ".toml" else None


def _read(
    path: Path, base: Path, parse: FlagParser, model: str | None
) -> Iterable[AnyCase | Skipped]:
    """Names are relative to `base`."""
    if not os.path.isdir(path):
        if path.suffix == ".set":
            return svcomp.read_set(path, base, model)
        if path.suffix in svcomp.SUFFIXES:
            return svcomp.read_task(path, base, model)
        if path.suffix in comments.SUFFIXES:
            return comments.read_sources([path], base, parse)
    # The sources of the first two kinds have no comments, and must not pass for clean cases.
    if cases := find_cases(path):
        return cases
    files = sorted(folder / name for folder, names in walk(path) for name in names)
    if tasks := list(filter(svcomp.is_task, files)):
        return (case for task in tasks for case in svcomp.read_task(task, base, model))
    sources = (f for f in files if f.suffix in comments.SUFFIXES and os.path.isfile(f))
    return comments.read_sources(sources, base, parse)
