"""Runs a tool's commands against one clock."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from merger.frontend.source import InputError

_POLL_SECONDS = 0.25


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
        self,
        command: Sequence[str | Path],
        until: float,
        more: Mapping[str, str] | None = None,
        enough: Callable[[], bool] = lambda: False,
    ) -> Finished:
        """Kills the command when the trial has taken `until` seconds. `more` are variables.
        `enough` is asked now and then, and the command gets one SIGTERM when it says yes."""
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            started, late, ended = time.monotonic(), threading.Event(), threading.Event()
            deadline = started + until - self.seconds
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, **(more or {})},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

            def watch() -> None:
                asked = False
                while not ended.wait(min(_POLL_SECONDS, deadline - time.monotonic())):
                    if time.monotonic() >= deadline:
                        late.set()
                        os.kill(process.pid, signal.SIGKILL)
                        return
                    if not asked and (asked := enough()):
                        os.kill(process.pid, signal.SIGTERM)

            watcher = threading.Thread(target=watch, daemon=True)
            watcher.start()
            # It is reaped only after the watcher has gone, so that its number is not used again.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            self.seconds += time.monotonic() - started
            ended.set()
            watcher.join()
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

    def output_of(self, *command: str | Path) -> str:
        """For a step that must succeed, such as a build."""
        done = self.run(command, self.seconds + 120)
        if done.status != 0:
            raise InputError(f"{command[0]} failed: {done.last_words}")
        return done.stdout


@contextmanager
def new_trial() -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="merger-benchmark-") as folder:
        yield Trial(Path(folder))
