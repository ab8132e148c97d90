"""The limits that the driver keeps from outside: a run's memory, and its own time."""

from __future__ import annotations

import mmap
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

DEFAULT_MEMORY = 2048
"""In MiB."""
OUT_OF_MEMORY = "memory"
"""Stands for the signal's name when a run was killed for its memory."""
BLOCKED = " was blocked"
"""After the words for an effect, it stands for the signal's name when a run was killed for that."""

_ENDINGS = {
    OUT_OF_MEMORY: "the run was stopped at the memory limit (--memory-limit)",
    "SIGXFSZ": "the run was stopped at the limit on the size of a file",
}
_ALARM = signal.SIGRTMIN
"""Not SIGALRM, whose timer may be in use by a program that calls merger."""
_LEAST_SECONDS, _AGAIN_SECONDS = 0.05, 0.3


class Overtime(BaseException):
    """Like KeyboardInterrupt, it can strike anywhere, and is no error of the code it ends."""


def why_ended(signal_name: str) -> str:
    if signal_name.endswith(BLOCKED):
        return f"{signal_name}; --allow-effects permits it"
    return _ENDINGS.get(signal_name, f"the run was ended by a signal ({signal_name})")


def exceeds(process: int, mebibytes: int) -> bool:
    """Only resident memory counts: the arena and the sanitizers reserve terabytes."""
    try:
        pages = int(Path(f"/proc/{process}/statm").read_bytes().split()[1])
    except OSError:
        return False
    return pages * mmap.PAGESIZE > mebibytes << 20


@contextmanager
def alarm(deadline: float) -> Iterator[None]:
    """Raises Overtime in the block at `deadline`, whether it computes or waits.

    It strikes until the block is left, since a finaliser may swallow it and a clean-up may be slow.
    Only the main thread can be interrupted like this.
    """
    thread, over = threading.current_thread(), threading.Event()
    seconds = max(deadline - time.monotonic(), _LEAST_SECONDS)
    if thread is not threading.main_thread() or seconds > threading.TIMEOUT_MAX:
        yield
        return

    def ring(wait: float) -> None:
        while not over.wait(wait):
            signal.pthread_kill(thread.ident or 0, _ALARM)
            wait = _AGAIN_SECONDS

    def strike(number: int, frame: FrameType | None) -> None:
        if is_armed:
            raise Overtime

    is_armed, clock = True, threading.Thread(target=ring, args=(seconds,), daemon=True)
    before = signal.signal(_ALARM, strike)
    clock.start()
    try:
        yield
    finally:
        is_armed = False
        over.set()
        clock.join()
        signal.signal(_ALARM, before)
