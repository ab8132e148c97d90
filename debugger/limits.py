"""The limits that the driver keeps from outside: a run's memory, and a build's time."""

from __future__ import annotations

import mmap
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from frontend.compiler import children, kill_with_descendants

DEFAULT_MEMORY = 2048
"""In MiB."""
OUT_OF_MEMORY = "memory"
"""Stands for the signal's name when a run was killed for its memory."""

_ENDINGS = {
    OUT_OF_MEMORY: "the run was stopped at the memory limit (--memory-limit)",
    "SIGXFSZ": "the run was stopped at the limit on the size of a file",
}
_LONGEST_TIMER = 1e8
_AGAIN_SECONDS = 0.05


class OutOfBuildTime(BaseException):
    """Like KeyboardInterrupt, it can strike anywhere, and is no error of the code it ends."""


def why_ended(signal_name: str) -> str:
    return _ENDINGS.get(signal_name, f"the run was ended by a signal ({signal_name})")


def exceeds(process: int, mebibytes: int) -> bool:
    """Only resident memory counts: the arena and the sanitizers reserve terabytes."""
    try:
        pages = int(Path(f"/proc/{process}/statm").read_bytes().split()[1])
    except OSError:
        return False
    return pages * mmap.PAGESIZE > mebibytes << 20


@contextmanager
def build_time(deadline: float) -> Iterator[None]:
    """At `deadline`, kills the compilers that the block has started and raises OutOfBuildTime.

    That takes the process's timer. Off the main thread, or if it is in use, there is no limit.
    """
    seconds = max(deadline - time.monotonic(), _AGAIN_SECONDS)
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or seconds > _LONGEST_TIMER or any(signal.getitimer(signal.ITIMER_REAL)):
        yield
        return
    older, struck = set(children(os.getpid())), False

    def strike(number: int, frame: FrameType | None) -> None:
        nonlocal struck
        # The timer repeats, since a pool may start another compiler before it is shut down.
        for child in set(children(os.getpid())) - older:
            with suppress(OSError):
                if Path(f"/proc/{child}/comm").read_bytes() == b"gcc\n":
                    kill_with_descendants(child)
        if not struck:
            struck = True
            raise OutOfBuildTime

    before = signal.signal(signal.SIGALRM, strike)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_SECONDS)
        yield
    finally:
        struck = True
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
