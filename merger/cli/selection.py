"""Reads a batch's suite, and chooses the cases that the flags ask for."""

from __future__ import annotations

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from merger.cli.case_flags import parse
from merger.debugger.tools import require
from merger.findings.safe import printable
from merger.frontend.source import InputError
from merger.frontend.toolchain import compiler
from merger.juliet.case import AnyCase, Case, Program, Skipped
from merger.juliet.layout import MINI_SUITE
from merger.juliet.sampling import from_each_family, sample
from merger.juliet.suite import read_suite

_MOST_NAMED = 3
_MOST_VARIANTS = 40


def cases_of(arguments: argparse.Namespace) -> list[AnyCase]:
    """At least one. What is left out for a reason other than the flags is named on stderr."""
    if arguments.suite == "":
        raise InputError("the name of the suite's folder is empty")
    if arguments.sample and arguments.one_per_family:
        raise InputError("give --sample or --one-per-family, not both")
    path = MINI_SUITE if arguments.suite is None else Path(arguments.suite)
    cases, skipped = read_suite(path, parse, arguments.data_model)
    if not cases and not skipped:
        raise InputError(
            f"no C cases in {path} and no Python cases: nothing there is named like "
            "CWE121_Title__x_01.c, is a task or a manifest, or defines `main` or `target`"
        )
    if cases and arguments.cwe is not None:
        cases = _of_cwes(cases, arguments.cwe)
    if cases and arguments.variant is not None:
        cases = _of_variants(cases, arguments.variant)
    example = (cases or skipped)[0].name
    glob = "*" if arguments.match is None else arguments.match
    skipped = [each for each in skipped if fnmatchcase(each.name, glob)]
    cases = [case for case in cases if fnmatchcase(case.name, glob)]
    unfit = {
        case.name: case.cwe for case in cases if isinstance(case, Case) and not case.truth.kinds
    }
    skipped += [Skipped(name, f"no kind of finding fits CWE {cwe}") for name, cwe in unfit.items()]
    cases = [case for case in cases if case.name not in unfit]
    if not cases and not skipped:
        raise InputError(f"no case matches {glob!r}; it must fit a whole name, like {example}")
    if not cases:
        raise InputError(f"nothing in {path} can be scored: {'; '.join(_reasons(skipped))}")

    if arguments.apart and not all(isinstance(case, Case) for case in cases):
        raise InputError("--apart is for Juliet's cases, which have a good and a bad half")
    if not all(case.in_python for case in cases):
        compiler()
        require("gdb")
    for reason in _reasons(skipped):
        print(printable(f"skipping {reason}"), file=sys.stderr)
    if arguments.require_complete:
        cases = [case.strict() if isinstance(case, Program) else case for case in cases]
    if arguments.one_per_family:
        return from_each_family(cases, 1, arguments.sample_seed)
    return sample(cases, arguments.sample, arguments.sample_seed) if arguments.sample else cases


def _reasons(skipped: Iterable[Skipped]) -> list[str]:
    names = defaultdict(list)
    for each in skipped:
        names[each.reason].append(each.name)
    return [f"{_some(own, _MOST_NAMED)}: {reason}" for reason, own in names.items()]


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _of_cwes(cases: list[AnyCase], text: str) -> list[AnyCase]:
    wanted = {_cwe_number(item.strip()) for item in text.split(",")}
    present = {case.cwe for case in cases}
    if present == {0}:
        raise InputError("--cwe is for C cases with a fault, and no case here has a CWE")
    if absent := wanted - present:
        raise InputError(
            f"the suite has no case of CWE {', '.join(map(str, sorted(absent)))}; "
            f"it has {', '.join(map(str, sorted(present - {0})))}"
        )
    return [case for case in cases if case.cwe in wanted]


def _cwe_number(item: str) -> int:
    if match := re.fullmatch(r"(?:CWE-?)?([0-9]{1,9})", item, re.IGNORECASE):
        return int(match[1])
    raise InputError(f"--cwe takes numbers such as 121,122, not {item!r}")


def _of_variants(cases: list[AnyCase], text: str) -> list[AnyCase]:
    present = sorted({case.variant for case in cases} - {""})
    wanted = set()
    for item in map(str.strip, text.split(",")):
        if not (fitting := [variant for variant in present if _is_variant(variant, item)]):
            has = _some(present, _MOST_VARIANTS) or "none"
            raise InputError(f"no case has the variant {item!r}; the variants are: {has}")
        wanted.update(fitting)
    return [case for case in cases if case.variant in wanted]


def _is_variant(variant: str, item: str) -> bool:
    span = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", item)
    if span and re.fullmatch(r"[0-9]{1,9}", variant):
        return int(span[1]) <= int(variant) <= int(span[2] or span[1])
    return variant == item
