"""Times a target that sends nothing, so that a busy machine does not make it seem to hang."""

from __future__ import annotations

from pathlib import Path


class Silence:
    """`seconds` leaves out the time for which the target was ready but had no processor."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._queued: float | None = None

    def add(self, seconds: float, process: int | None) -> None:
        """So much longer has been spent in waiting for `process`."""
        self.seconds += seconds
        if process is not None and (queued := _seconds_queued(process)) is not None:
            if self._queued is not None:
                self.seconds -= queued - self._queued
            self._queued = queued


def _seconds_queued(process: int) -> float | None:
    try:
        return int(Path(f"/proc/{process}/schedstat").read_bytes().split()[1]) / 1e9
    except OSError:  # it has ended, or the kernel keeps no such count
        return None
