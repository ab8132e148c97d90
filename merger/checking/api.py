"""One check, of a program in either language. Each language's side is loaded only for its own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from merger.checking.languages import language_of, refuse_foreign
from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import Explored, OnProgress, Unsearched

if TYPE_CHECKING:
    from merger.c.target import CTarget

__all__ = ["Explored", "OnProgress", "Source", "check", "explore"]

Source = str | os.PathLike[str]

_DEFAULTS = Options()


def check(
    paths: Source | Sequence[Source],
    options: Options = _DEFAULTS,
    *,
    progress: OnProgress | None = None,
) -> Report:
    """Searches for bugs in the C program made of `paths`, or in one Python target:
    `module.py:function`, `module.py:Class.method`, `module.py` or a package's folder.

    Raises InputError if the check cannot start. The time limit and Ctrl-C end it early, with the
    results so far. Call it from one thread at a time.
    """
    targets = _names(paths)
    language = language_of(targets)
    changed = [name for name, value in vars(options).items() if value != getattr(_DEFAULTS, name)]
    refuse_foreign(changed, language)
    try:
        if language == "C":
            return explore(targets, options, progress).report

        from merger.checking.python.checking import explore as explore_python

        return explore_python(targets[0], options, progress).report
    except Unsearched as unsearched:
        return unsearched.report
    finally:
        from merger.terms.term import forget_unused

        forget_unused()


def explore(
    paths: Sequence[Source], options: Options, progress: OnProgress | None, keep_tree: bool = False
) -> Explored[CTarget]:
    """A check of a C program that also gives its target and its search."""
    from merger.checking.c import checking

    return checking.explore(_names(paths), options, progress, keep_tree)


def _names(paths: Source | Sequence[Source]) -> list[str]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
