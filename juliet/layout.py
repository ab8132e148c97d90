"""Finds the C cases in a folder that is laid out like the Juliet suite."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from merger.frontend.source import InputError
from merger.juliet.case import Case
from merger.juliet.faults import fault_of, wrong_label_of
from merger.juliet.scoring import BadHalf

MINI_SUITE = Path(__file__).parent / "mini"

_SUPPORT = "testcasesupport"
_SOURCE = re.compile(r"(?P<name>CWE[0-9]+_.+_[0-9]{2,})[a-z]?\.c")
_WINDOWS_ONLY = "_w32"


def find_cases(folder: Path) -> list[Case]:
    """The C cases at any depth under `folder` that are not for Windows only, by CWE and name."""
    cases: dict[str, Case] = {}
    for directory, file_names in walk(folder):
        for case in _cases_in(directory, file_names):
            if twin := cases.get(case.name):
                other = twin.sources[0].parent
                raise InputError(f"the case {case.name} is in both {other} and {directory}")
            cases[case.name] = case
    return sorted(cases.values(), key=lambda case: (case.cwe, case.name))


def abbreviate(name: str) -> str:
    """A case's or family's name without the title of its CWE."""
    return re.sub(r"^(CWE[0-9]+)_.*?__", r"\1 ", name)


def walk(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Follows links, with which people put subsets together, but enters no folder twice."""

    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"cannot read the folder {error.filename}: {error.strerror}")

    seen = set()
    for directory, subfolders, file_names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(directory)
        if real in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders.sort()
        yield Path(directory), file_names


def _cases_in(directory: Path, file_names: list[str]) -> Iterator[Case]:
    files: dict[str, list[str]] = defaultdict(list)
    for file_name in sorted(file_names):
        if (match := _SOURCE.fullmatch(file_name)) and _WINDOWS_ONLY not in file_name:
            files[match["name"]].append(file_name)
    if not files:
        return
    support = _support_for(directory)
    real = directory.resolve()
    for name, parts in files.items():
        cwe = int(name.removeprefix("CWE").partition("_")[0])
        family, _, variant = name.rpartition("_")
        own = tuple(real / part for part in parts)
        yield Case(
            name=name,
            cwe=cwe,
            family=family,
            variant=variant,
            sources=(*own, support / "io.c"),
            include_dirs=(support,),
            defines=("INCLUDEMAIN",),
            truth=BadHalf(name, own, fault_of(cwe, family), wrong_label_of(cwe, family)),
        )


def _support_for(directory: Path) -> Path:
    # A linked folder finds its support files above the link or else above its target.
    for start in (Path(os.path.abspath(directory)), directory.resolve()):
        for parent in (start, *start.parents):
            if os.path.isfile(parent / _SUPPORT / "io.c"):
                return parent / _SUPPORT
    raise InputError(f"there is no {_SUPPORT}/io.c in or above {directory}")
