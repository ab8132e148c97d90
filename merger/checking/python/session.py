"""Starts the interpreter that imports a Python target."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from merger.checking.options import Options
from merger.debugger.python.session import Session
from merger.debugger.tools import scratch_folder
from merger.frontend import limits
from merger.frontend.source import InputError

_NOT_PUBLIC = "_", ".", "test", "setup.py", "conftest.py"
_FOR_THE_CHILD = "max_length", "arg_count", "follow", "script", "report_raises", "allow_effects"


def _files(target: str) -> tuple[list[str], str | None]:
    """The source files that a target names, and its entry if it has one."""
    path, _, entry = (target, "", "") if os.path.exists(target) else target.rpartition(":")
    path = path or target
    if os.path.isdir(path):
        files = [
            str(file)
            for file in sorted(Path(path).rglob("*.py"))
            if all(map(_is_public, file.relative_to(path).parts))
        ]
        if not files:
            raise InputError(f"{path} holds no public Python module")
        return files, None
    if not os.path.exists(path):
        raise InputError(f"cannot read {path}: no such file")
    return [path], entry or None


def _is_public(name: str) -> bool:
    return name == "__init__.py" or not name.startswith(_NOT_PUBLIC)


@contextmanager
def open_session(
    target: str,
    options: Options,
    database: dict[str, object] | None = None,
    folder: Path | None = None,
    variation: int = 0,
) -> Iterator[tuple[Session, dict[str, str]]]:
    """`database` is for `entries.use_database`. Without a `folder` it gets a temporary one.
    With a `variation` it can only make calls again, under circumstances that the number picks."""
    files, entry = _files(target)
    for file in files:
        limits.check_file(file, limits.SOURCE)
    user_paths = {os.path.abspath(file): file for file in files}
    settings = {
        **{name: getattr(options, name) for name in _FOR_THE_CHILD},
        "step": options.stepping,
        "files": list(user_paths),
        "entry": entry,
        "database": database,
        "vary": variation,
        "memory": options.memory_limit,
        "factories": dict(factory.split("=", 1) for factory in options.factories),
    }
    if options.spec:
        from merger.python.spec.source import settings_of

        settings["spec"] = settings_of(options.spec)
    with (
        nullcontext(folder) if folder else scratch_folder() as scratch,
        closing(Session(options.python, scratch, settings)) as session,
    ):
        yield session, user_paths
