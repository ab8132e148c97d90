"""Writing to stdout and stderr, whose readers may go away at any time."""

from __future__ import annotations

import errno
import os
import sys
from typing import TextIO

from merger.findings.safe import one_line
from merger.frontend.source import InputError


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def emit(text: str) -> None:
    """Write to stdout. A reader that has left is no error; a full disk is one."""
    error = _write(sys.stdout, text)
    if error and error.errno not in (errno.EPIPE, errno.EIO):
        raise InputError(f"cannot write to standard output: {error.strerror}")


def complain(message: str) -> None:
    """Write exactly one line to stderr."""
    _write(sys.stderr, f"merger: {one_line(message)}\n")


def abandon(stream: TextIO) -> None:
    """Discard all further output, or Python's own flush at exit fails and changes the status."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _write(stream: TextIO | None, text: str) -> OSError | None:
    if stream is None:  # the descriptor was closed before the process started
        return None
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as error:
        abandon(stream)
        return error
    return None
