"""Keeps a full temporary folder from being stored as a case's result."""

from __future__ import annotations

import os
import socket
import tempfile

from merger.bench.rows import Row
from merger.frontend.source import InputError

_LEAST_MIB = 32
_LEAST_FILES = 100


def require_room(row: Row) -> None:
    """On the machine that gave `row`. Without room a build fails, or a finding is not confirmed."""
    if row.outcome != "error" and not row.unconfirmed:
        return
    folder = tempfile.gettempdir()
    disk = os.statvfs(folder)
    lacks_files = disk.f_files and disk.f_favail < _LEAST_FILES
    if lacks_files or disk.f_bavail * disk.f_frsize < _LEAST_MIB << 20:
        raise InputError(
            f"the temporary folder {folder} on {socket.gethostname()} has no room for "
            f"{_LEAST_MIB} MiB in {_LEAST_FILES} files; make room or set TMPDIR, "
            "and the same command goes on from the results so far"
        )
