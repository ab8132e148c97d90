"""Runs the inputs that merger or CrossHair has written down, under the probe."""

from __future__ import annotations

import ast
import json
import mmap
from collections import defaultdict
from contextlib import nullcontext, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

from benchmarks.packages.probe import Probe, append, drained, in_a_fork, job, plain, resolved

_ENTRY_SECONDS, _ATTEMPTS = 15.0, 4


def _replay(asked: dict[str, Any], entry: list[str], codes: list[str], place: mmap.mmap) -> None:
    """`place` tells the parent which input is running."""
    names = {"_entry_": plain(*resolved(*entry)), "_drained_": drained}
    space, probe = vars(import_module(entry[0])), Probe(asked["package"])
    for number, code in enumerate(codes):
        place[:] = number.to_bytes(len(place))
        own = space | names
        with probe.call(partial(str, code)):
            *before, last = ast.parse(code).body
            with probe.paused() if asked["last_only"] else nullcontext():
                exec(_compiled(before), own)
            if isinstance(last, ast.Expr):
                last.value = ast.Call(ast.Name("_drained_", ast.Load()), [last.value], [])
            exec(_compiled([last]), own)
    append(asked["measures"], {"entry": entry, **probe.record()})


def _compiled(statements: list[ast.stmt]) -> CodeType:
    return compile(ast.fix_missing_locations(ast.Module(statements, [])), "<input>", "exec")


def main() -> None:
    asked, place = job(), mmap.mmap(-1, 8)
    by_entry: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for line in Path(asked["inputs"]).read_text().splitlines():
        with suppress(ValueError):  # a tool that is killed may leave half a line
            record = json.loads(line)
            by_entry[tuple(record["entry"])][record["code"]] = None
    for entry, distinct in by_entry.items():
        import_module(entry[0])
        codes = list(distinct)
        for _ in range(_ATTEMPTS):
            if in_a_fork(partial(_replay, asked, list(entry), codes, place), _ENTRY_SECONDS):
                break
            del codes[(stuck := int.from_bytes(place[:])) : stuck + 1]


if __name__ == "__main__":
    main()
