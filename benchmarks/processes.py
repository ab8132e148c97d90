"""Runs a tool's commands against one clock."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if it was killed at the deadline."""
    stdout: str
    stderr: str

    @property
    def last_words(self) -> str:
        lines = (self.stderr.strip() or self.stdout.strip()).splitlines()
        return lines[-1][:200] if lines else f"exit status {self.status}"


@dataclass
class Trial:
    """Commands in a folder of their own. Time adds up; memory is that of the largest process."""

    folder: Path
    seconds: float = 0.0
    peak_bytes: int = 0

    def run(
        self, command: Sequence[str | Path], until: float, more: Mapping[str, str] | None = None
    ) -> Finished:
        """Kills the command when the trial has taken `until` seconds. `more` are variables."""
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            started, late = time.monotonic(), threading.Event()
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, **(more or {})},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

            def kill() -> None:
                late.set()
                os.kill(process.pid, signal.SIGKILL)

            timer = threading.Timer(until - self.seconds, kill)
            timer.daemon = True
            timer.start()
            # It is reaped only after the timer has gone, so that its number is not used again.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            self.seconds += time.monotonic() - started
            timer.cancel()
            timer.join()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            self.peak_bytes = max(self.peak_bytes, usage.ru_maxrss << 10)
            stdout.seek(0)
            stderr.seek(0)
            return Finished(
                None if late.is_set() else process.returncode,
                stdout.read().decode(errors="replace"),
                stderr.read().decode(errors="replace"),
            )


@contextmanager
def new_trial() -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="merger-benchmark-") as folder:
        yield Trial(Path(folder))
