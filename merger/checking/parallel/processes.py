"""Starts processes of merger's own, and sees to it that nothing of an executor stays behind."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol

from merger.frontend.compiler import kill_with_descendants
from merger.frontend.source import InputError

Deliver = Callable[[bytes | str], None]
"""Gets each message of an executor, on another thread, and at last a text on why it is gone."""

EXECUTOR = "merger.checking.parallel.executor"
# The module path goes in arguments, since gdb's own Python would obey PYTHONPATH too.
_START = "import sys; sys.path[:] = sys.argv[1:]; from {} import main; main(*{!r})"


def start(module: str, *arguments: str, **how: Any) -> tuple[subprocess.Popen[bytes], Connection]:
    """Runs the module's `main` in a session of its own, so that Ctrl-C reaches only this process.
    `how` is for Popen."""
    code, path = _START.format(module, arguments), map(os.path.abspath, sys.path)
    command, (ours, theirs) = [sys.executable, "-P", "-c", code, *path], Pipe()
    with theirs:
        return subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True, **how), ours


def connection_to_parent() -> Connection:
    """The other end of what `start` returns. No program that is started from here inherits it."""
    connection = Connection(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return connection


class Link(Protocol):
    def send(self, message: bytes) -> None:
        """Never waits, and never fails."""

    def close(self) -> None: ...


class Sweeper:
    """A temporary folder that is removed even after `kill -9`, as are the folders `also`.

    A shell waits for the end of a pipe that this process and its executors hold open.
    """

    def __init__(self, *also: Path) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="merger-"))
        except OSError as error:
            raise InputError(f"cannot make a temporary folder: {error}") from None
        theirs, self.lifeline = os.pipe()
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", 'read _; exec rm -rf -- "$@"', "sh", self.folder, *also],
            stdin=theirs,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        os.close(theirs)

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self._shell.kill()
        self._shell.wait()
        os.close(self.lifeline)


class Process:
    """Runs the `main` of `module`."""

    def __init__(self, module: str, sweeper: Sweeper, deliver: Deliver) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=sweeper.folder))
        with open(self._folder / "stderr", "wb") as errors:
            self._process, self._connection = start(
                module,
                stdout=errors,
                stderr=errors,
                env={**os.environ, "TMPDIR": str(self._folder)},
                pass_fds=[sweeper.lifeline],
            )
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=self._write, daemon=True),
            threading.Thread(target=self._read, args=(deliver,), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def send(self, message: bytes) -> None:
        self._outbox.put(message)

    def close(self) -> None:
        kill_with_descendants(self._process.pid)
        with suppress(ProcessLookupError):  # the compilers of one that died while it was building
            os.killpg(self._process.pid, signal.SIGKILL)
        self._outbox.put(None)
        for thread in self._threads:
            thread.join()
        self._connection.close()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write(self) -> None:
        with suppress(ConnectionError):
            for message in iter(self._outbox.get, None):
                self._connection.send_bytes(message)

    def _read(self, deliver: Deliver) -> None:
        with suppress(EOFError, OSError):
            while True:
                deliver(self._connection.recv_bytes())
        deliver(self._why_gone())

    def _why_gone(self) -> str:
        """It is not reaped before `close`, so that its number stays its own."""
        end = os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOWAIT)
        assert end
        if end.si_code != os.CLD_EXITED:
            return f"it was ended by signal {end.si_status}"
        with suppress(OSError, IndexError):
            return (self._folder / "stderr").read_text(errors="replace").splitlines()[-1]
        return f"it ended with status {end.si_status}"
