"""Starts the interpreter that imports a Python target."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count
from pathlib import Path

from merger.checking.options import Options
from merger.checking.python.locating import files_of
from merger.debugger.limits import alarm
from merger.debugger.python.session import Entry, Session
from merger.debugger.tools import scratch_folder
from merger.frontend import limits
from merger.frontend.source import InputError

_FOR_THE_CHILD = (
    *("max_length", "max_char", "max_int_bits", "arg_count"),
    *("follow", "script", "report_raises", "allow_effects"),
)
_LEAST_PATIENCE = 10.0
"""In seconds, for the import of one module among several."""


@dataclass(frozen=True)
class Imported:
    session: Session
    user_paths: dict[str, str]
    """By absolute path: each file's name as the user would write it."""
    entries: Sequence[Entry]
    unimported: dict[str, str]
    """By the user's name for a file: why importing it fails."""
    left_out: frozenset[str]
    """Those of them that no session should try again."""

    def label(self, number: int) -> str:
        """Tells an entry from the others in a reason. It is empty for the only one."""
        entry, entries = self.entries[number], self.entries
        if entries[0].module != entries[-1].module:
            return f"{entry.module}.{entry.name}"
        return entry.name if len(entries) > 1 else ""

    @property
    def outline(self) -> bytes:
        """The same in two processes if they number the entries and the branches alike."""
        sites = [(n, site.hook, site.file, site.line) for n, site in self.session.sites.items()]
        return blake2b(ascii((self.entries, sites)).encode()).digest()


@contextmanager
def imported(
    target: str,
    options: Options,
    deadline: float,
    left_out: Collection[str] = (),
    folder: Path | None = None,
    waiting: Callable[[Session, Sequence[str]], object] = lambda session, files: None,
    database: dict[str, object] | None = None,
) -> Iterator[Imported]:
    """A session that is ready. Where a module of a package ends or stalls the interpreter, another
    is started without it. `waiting` is work for the meantime. Raises Overtime at the `deadline`."""
    files = [file for file in files_of(target)[0] if file not in left_out]
    patience = max(_LEAST_PATIENCE, (deadline - time.monotonic()) / 4)
    fatal: dict[str, str] = {}
    for attempt in count():
        place = folder and folder / str(attempt)
        with open_session(target, options, database, place, only=files) as (session, paths):
            waiting(session, files)
            try:
                with alarm(deadline):
                    entries = _ready(session, patience if len(files) > 1 else math.inf)
            except InputError as error:
                if not (culprit := paths.get(session.importing or "")):
                    raise
                cause = str(error).removeprefix("cannot import the target: ")
                fatal[culprit] = f"cannot import {culprit}: {cause}"
                stem = culprit.removesuffix("__init__.py")
                if not (files := [file for file in files if not file.startswith(stem)]):
                    raise
                continue
            failed = {paths[path]: why for path, why in session.unimported.items()}
            gone = frozenset(files_of(target)[0]).difference(files)
            yield Imported(session, paths, entries, fatal | failed, gone)
            return


def _ready(session: Session, patience: float) -> list[Entry]:
    """Raises InputError if one module's import outlasts the `patience`."""
    while True:
        before, due = session.importing, time.monotonic() + patience / 2
        try:
            return session.wait_until_ready(due)
        except InputError:
            if time.monotonic() < due:
                raise
            if before and before == session.importing:
                raise InputError(f"it takes more than {patience / 2:.0f} s") from None


@contextmanager
def open_session(
    target: str,
    options: Options,
    database: dict[str, object] | None = None,
    folder: Path | None = None,
    variation: int = 0,
    only: Sequence[str] = (),
) -> Iterator[tuple[Session, dict[str, str]]]:
    """`database` is for `entries.use_database`. Without a `folder` it gets a temporary one.
    With a `variation` it can only make calls again, under circumstances that the number picks.
    `only` narrows the target to some of its files."""
    files, entry = files_of(target)
    files = list(only) or files
    for file in files:
        limits.check_file(file, limits.SOURCE)
    user_paths = {os.path.abspath(file): file for file in files}
    settings = {
        **{name: getattr(options, name) for name in _FOR_THE_CHILD},
        "step": options.stepping,
        "files": list(user_paths),
        "entry": entry,
        "against": None,
        "database": database,
        "vary": variation,
        "memory": options.memory_limit,
        "factories": dict(factory.split("=", 1) for factory in options.factories),
    }
    if options.against:
        [other], name = files_of(options.against)
        limits.check_file(other, limits.SOURCE)
        settings["against"] = os.path.abspath(other), name
        user_paths.setdefault(os.path.abspath(other), other)
    if folder:
        folder.mkdir(exist_ok=True)
    if options.spec:
        from merger.python.spec.source import settings_of

        settings["spec"] = settings_of(options.spec)
    with (
        nullcontext(folder) if folder else scratch_folder() as scratch,
        closing(Session(options.python, scratch, settings)) as session,
    ):
        yield session, user_paths
