"""Runs gcc, and ends it if a source makes it grow, work or wait past the limits."""

from __future__ import annotations

import mmap
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from glob import glob
from pathlib import Path

from merger.frontend import limits
from merger.frontend.limits import Limit

_POLL_SECONDS = 0.05  # a small compilation is over before the first look at /proc
_KEPT_ERRORS = 1 << 20  # only the first errors are shown, and a source can cause any number


def run_compiler(
    command: Sequence[str],
    subject: str,
    *,
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
    poll: Callable[[], None] = lambda: None,
) -> subprocess.CompletedProcess[bytes]:
    """A refusal names `subject`. `poll` is called meanwhile, and may end the run by raising."""
    watch = _Watch(subject, preprocessing="-E" in command)
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "LC_ALL": "C", **(variables or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stdout and process.stderr
        output, errors = bytearray(), bytearray()
        pipes = {process.stdout.fileno(): output, process.stderr.fileno(): errors}
        waiting, due = select.poll(), time.monotonic() + _POLL_SECONDS
        for pipe in pipes:
            waiting.register(pipe, select.POLLIN)
        try:
            while pipes:
                for pipe, _ in waiting.poll(1000 * _POLL_SECONDS):
                    if data := os.read(pipe, 1 << 16):
                        pipes[pipe] += data
                    else:
                        waiting.unregister(pipe)
                        del pipes[pipe]
                del errors[_KEPT_ERRORS:]
                if len(output) > limits.PREPROCESSED.most:
                    raise limits.PREPROCESSED.refusal(subject)
                if time.monotonic() >= due:
                    poll()
                    watch.look_at(process.pid, len(output))
                    due = time.monotonic() + _POLL_SECONDS
        except BaseException:
            kill_with_descendants(process.pid)
            raise
    return subprocess.CompletedProcess(command, process.returncode, bytes(output), bytes(errors))


class _Watch:
    """Counts processor time and looks, so that a busy or suspended machine refuses nothing."""

    def __init__(self, subject: str, preprocessing: bool) -> None:
        self._subject, self._preprocessing = subject, preprocessing
        self._progress, self._idle_looks = (0, 0), 0

    def look_at(self, process: int, written: int) -> None:
        # The fields of /proc/PID/stat that follow the name: see proc(5).
        family = list(_statuses(process))
        ticks = sum(int(fields[11]) + int(fields[12]) for fields in family)
        memory = sum(int(fields[21]) for fields in family) * mmap.PAGESIZE
        # gcc itself always sleeps, and some kernels do not list the children that do its work.
        asleep = len(family) > 1 and all(fields[0] == b"S" for fields in family)
        idle = asleep and self._progress == (ticks, written)
        self._progress, self._idle_looks = (ticks, written), (self._idle_looks + 1) * idle
        self._hold(limits.COMPILER_WAIT, self._idle_looks * _POLL_SECONDS)
        self._hold(limits.COMPILER_MEMORY, memory)
        if self._preprocessing:
            self._hold(limits.PREPROCESSOR_MEMORY, memory)
            self._hold(limits.PREPROCESSOR_TIME, ticks / os.sysconf("SC_CLK_TCK"))

    def _hold(self, limit: Limit, used: float) -> None:
        if used > limit.most:
            raise limit.refusal(self._subject)


def _statuses(process: int) -> Iterator[list[bytes]]:
    with suppress(OSError):
        yield Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
    for child in children(process):
        yield from _statuses(child)


def children(process: int | str, thread: int | str = "*") -> list[int]:
    found: list[int] = []
    for listing in glob(f"/proc/{process}/task/{thread}/children"):
        with suppress(OSError):
            found += map(int, Path(listing).read_text().split())
    return found


def kill_with_descendants(process: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(process, signal.SIGSTOP)  # so that it starts no more
        for child in children(process):
            kill_with_descendants(child)
        os.kill(process, signal.SIGKILL)
