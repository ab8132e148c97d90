"""One check, of a program in either language. Each language's side is loaded only for its own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from merger.checking.flag import refuse_foreign
from merger.checking.languages import language_of
from merger.checking.options import FLAGS, Options
from merger.checking.report import Progress, Report
from merger.checking.running import Explored, OnProgress, Unsearched
from merger.findings.finding import Finding
from merger.frontend.source import InputError

__all__ = ["Finding", "InputError", "OnProgress", "Options", "Progress", "Report", "check"]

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
    try:
        return explore(paths, options, progress).report
    except Unsearched as unsearched:
        return unsearched.report
    finally:
        from merger.terms.term import forget_unused

        forget_unused()


def explore(
    paths: Source | Sequence[Source],
    options: Options,
    progress: OnProgress | None,
    keep_tree: bool = False,
) -> Explored[Any]:
    """A check that also gives its last target and search."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    targets = [os.fspath(path) for path in paths]
    language = language_of(targets)
    refuse_foreign((FLAGS[name] for name in options.changed), language)
    if language == "Python":
        from merger.checking.python import checking as python

        return python.explore(targets[0], options, progress, keep_tree)
    if options.keep_calls:
        raise InputError("keep_calls is for Python, and the target is C")

    from merger.checking.c import checking as c

    return c.explore(targets, options, progress, keep_tree)
