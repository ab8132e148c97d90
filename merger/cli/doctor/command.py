"""Runs the probes in order, and reports on them."""

from __future__ import annotations

import argparse
import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Literal

from merger.cli.doctor.probes import PROBES, Probe, Problem, Scratch
from merger.debugger.gdb import DebuggerError
from merger.frontend.source import InputError
from merger.reports.terminal.layout import BAD, DOUBTFUL, GOOD, Line, counted, line, show
from merger.reports.terminal.streams import emit

SCHEMA = 1

_Status = Literal["ok", "warning", "failed", "skipped"]
_STYLES = {"ok": GOOD, "warning": DOUBTFUL, "failed": BAD, "skipped": ""}


@dataclass(frozen=True)
class _Result:
    name: str
    status: _Status
    detail: str
    remedy: str = ""


def run(arguments: argparse.Namespace) -> int:
    wanted = arguments.language
    probes = [probe for probe in PROBES if not wanted or probe.language in (None, wanted)]
    results = []
    for result in _examine(probes):
        results.append(result)
        if arguments.format == "text":
            show(_lines(result))
    failed = sum(result.status == "failed" for result in results)
    if arguments.format == "json":
        document = {"schema": SCHEMA, "ok": not failed, "probes": list(map(asdict, results))}
        emit(json.dumps(document, indent=2) + "\n")
    else:
        verdict = (f"{counted(failed, 'problem')} to mend", BAD) if failed else ("ready", GOOD)
        show([line(), line(verdict)])
    return int(failed > 0)


def _examine(probes: Sequence[Probe]) -> Iterator[_Result]:
    """What rests on something broken is skipped, so that one cause gives one failure."""
    causes: dict[str, str] = {}
    with ExitStack() as stack:
        scratch = Scratch(stack)
        for probe in probes:
            if cause := next((causes[name] for name in probe.needs if name in causes), None):
                causes[probe.name] = cause
                yield _Result(probe.name, "skipped", f"it needs {cause}")
                continue
            result = _attempt(probe, scratch)
            if result.status != "ok":
                causes[probe.name] = probe.name
            yield result


def _attempt(probe: Probe, scratch: Scratch) -> _Result:
    try:
        return _Result(probe.name, "ok", probe.attempt(scratch))
    except Problem as found:
        problem, remedy = found.problem, found.remedy or probe.remedy
    except (OSError, InputError, DebuggerError, subprocess.TimeoutExpired) as error:
        problem, remedy = str(error), probe.remedy
    if probe.without:
        return _Result(probe.name, "warning", f"{problem}, so {probe.without}", remedy)
    return _Result(probe.name, "failed", problem, remedy)


def _lines(result: _Result) -> list[Line]:
    status, name = result.status.ljust(9), result.name.ljust(18)
    lines = [line((status, _STYLES[result.status]), (name, "bold"), result.detail)]
    if result.remedy:
        lines.append(line(" " * len(status + name), ("to mend: ", "bold"), result.remedy))
    return lines
