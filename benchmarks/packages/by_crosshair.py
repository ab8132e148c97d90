"""Writes down the input of every path that `crosshair cover` explores."""

from __future__ import annotations

import builtins
import inspect
import math
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import crosshair.core_and_libs  # noqa: F401 (registers its models)
from crosshair import path_cover
from crosshair.core import get_constructor_signature
from crosshair.fnutil import FunctionInfo
from crosshair.options import DEFAULT_OPTIONS
from crosshair.pure_importer import prefer_pure_python_imports

from benchmarks.packages.probe import append, in_a_fork, job, plain, resolved

_GRACE = 0.5
"""In seconds, for the path that is running when the time is up."""


def _function_info(holder: Any, member: Any, name: str) -> Any:
    if isinstance(member, type):

        def construct(*given: Any, **named: Any) -> Any:
            return member(*given, **named)

        info = FunctionInfo.from_fn(construct)
        info._sig = get_constructor_signature(member) or inspect.signature(member)
        return info
    if not isinstance(holder, type):
        return FunctionInfo(None, name, plain(holder, member))
    is_kept = isinstance(member, classmethod | staticmethod)
    return FunctionInfo(holder, name, member if is_kept else plain(holder, member))


def _without_names(signature: inspect.Signature) -> inspect.Signature:
    """It skips a function whose annotations it cannot resolve, so those that are text go."""
    kept = [
        it.replace(annotation=vars(builtins).get(it.annotation, it.empty))
        if isinstance(it.annotation, str)
        else it
        for it in signature.parameters.values()
    ]
    return inspect.Signature(kept)


def _cover(asked: dict[str, Any], entry: list[str]) -> None:
    explore, seconds = path_cover.explore_paths, asked["seconds"]

    def recorded(*given: Any, **named: Any) -> Iterator[Any]:
        """Its command prints nothing until the end, and then only a selection."""
        for path in explore(*given, **named):
            imports = sorted(path_cover.import_statements_for_references(path.references))
            code = "\n".join([*imports, f"_entry_({path.formatted_args})"])
            append(asked["inputs"], {"entry": entry, "code": code})
        yield from ()

    path_cover.explore_paths = recorded
    options = DEFAULT_OPTIONS.overlay(
        per_condition_timeout=seconds,
        per_path_timeout=math.sqrt(seconds),
        max_uninteresting_iterations=sys.maxsize,
    )
    info = _function_info(*resolved(*entry), entry[1].rpartition(".")[2])
    if not info.get_callable():
        info._sig = _without_names(inspect.signature(plain(*resolved(*entry))))
    with prefer_pure_python_imports():
        path_cover.path_cover(
            info, options, path_cover.CoverageType.PATH, on_nondeterminism=lambda: None
        )


def main() -> None:
    asked = job()
    for entry in asked["entries"]:
        with prefer_pure_python_imports():
            import_module(entry[0])
        in_a_fork(partial(_cover, asked, entry), asked["seconds"] + _GRACE)


if __name__ == "__main__":
    main()
