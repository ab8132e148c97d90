"""Starts an executor on this machine, and sees to it that nothing of it stays behind."""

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
from pathlib import Path
from queue import SimpleQueue
from typing import Protocol

from merger.checking.parallel.messages import frames, write_frame
from merger.frontend.compiler import kill_with_descendants
from merger.frontend.source import InputError

Deliver = Callable[[bytes | str], None]
"""Gets each message of an executor, on another thread, and at last a text on why it is gone."""

_START = """import sys
sys.path[:] = sys.argv[1:]
from merger.checking.parallel.executor import main
main()"""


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
    """It has a session of its own, so that Ctrl-C reaches only the selector."""

    def __init__(self, sweeper: Sweeper, deliver: Deliver) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=sweeper.folder))
        with open(self._folder / "stderr", "wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *map(os.path.abspath, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={**os.environ, "TMPDIR": str(self._folder)},
                pass_fds=[sweeper.lifeline],
                start_new_session=True,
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
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError), self._process.stdin as pipe:
            for message in iter(self._outbox.get, None):
                write_frame(pipe, message)

    def _read(self, deliver: Deliver) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for message in frames(pipe):
                deliver(message)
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
