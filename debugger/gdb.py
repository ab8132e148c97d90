"""One long-lived gdb, spoken to over its machine interface."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from merger.debugger.confinement.supervisor import Supervisor
from merger.debugger.limits import BLOCKED, DEFAULT_MEMORY, OUT_OF_MEMORY, exceeds
from merger.debugger.mi import DebuggerError, Payload, Reader
from merger.debugger.tools import POLL_SECONDS, TARGET_ENVIRONMENT, require

__all__ = ["DebuggerError", "Gdb", "Payload"]

# Without a data directory, gdb skips its Python scripts, a third of its start-up time.
_FLAGS = "--nx", "--quiet", "--readnever", "--data-directory=/dev/null", "--interpreter=mi"
_SETTINGS = (
    "mi-async on",  # or gdb would not notice that we are gone while the target runs
    "confirm off",
    "startup-with-shell off",
    "auto-solib-add off",
    "auto-load off",
    "debug-file-directory",
    "breakpoint always-inserted on",
    "print frame-arguments none",
)
_LOOK_SECONDS = 0.25
"""A target that was still starting can keep the pipe of a dead gdb open."""
_REPLY_SECONDS = 60.0  # far more than any command takes, even on a busy machine
_BATCH = 64  # commands in flight at once: few enough that neither pipe can fill


class Gdb:
    """gdb has a session of its own, so that Ctrl-C reaches only the driver. It quits, and takes
    its target along, when its input closes, even if the driver was killed."""

    def __init__(
        self, folder: Path, memory_limit: int = DEFAULT_MEMORY, allow_effects: bool = False
    ) -> None:
        """A target that holds more than `memory_limit` MiB dies of the signal OUT_OF_MEMORY. One
        that would change something outside `folder` dies of a signal whose name says what."""
        command = [require("gdb"), *_FLAGS]
        self._supervisor = supervisor = None if allow_effects else Supervisor(folder)
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            cwd=folder,
            env={**TARGET_ENVIRONMENT, **(supervisor.variables if supervisor else {})},
            pass_fds=supervisor.inherited if supervisor else (),
            start_new_session=True,
        )
        self._reader = Reader()
        self._running = False
        self._memory_limit, self._next_memory_check = memory_limit, 0.0
        self._unanswered = 0
        self._send([f"-gdb-set {setting}" for setting in _SETTINGS])

    @property
    def target(self) -> int | None:
        """Its process id, while there is one."""
        return self._reader.target

    def commands(self, lines: Sequence[str]) -> list[Payload]:
        results: list[Payload] = []
        for start in range(0, len(lines), _BATCH):
            batch = lines[start : start + _BATCH]
            self._send(batch)
            results += self._collect()[-len(batch) :]
        return results

    def restart(self) -> None:
        """Starts the target anew, whatever state it is in."""
        self.halt()
        if self._supervisor:
            self._supervisor.refused = None
        self.commands(["-exec-run"])
        self._running = True

    def resume(self) -> None:
        self.commands(["-exec-continue"])
        self._running = True

    def wait(self, seconds: float) -> Payload | None:
        """The next `*stopped` record, or None if the target is still running by then."""
        if self._is_too_large():
            self.halt()
            return {"reason": "exited-signalled", "signal-name": OUT_OF_MEMORY}
        if not self._read_until(lambda: self._reader.stops, seconds):
            return None
        self._running = False
        stop = self._reader.stops.popleft()
        if self._supervisor and self._supervisor.refused and stop.get("signal-name") == "SIGKILL":
            return {**stop, "signal-name": self._supervisor.refused + BLOCKED}
        return stop

    def halt(self) -> None:
        """Makes sure that the target is not running. It is stopped before it is killed, since gdb
        does not notice the death of a target that has just come to a breakpoint."""
        if self._running:
            self._signal_target(signal.SIGSTOP)
            if not self._read_until(lambda: self._reader.stops, _REPLY_SECONDS):
                raise DebuggerError("the target cannot be stopped")
            if self._reader.target is not None:
                self.commands(["kill"])
        self._running = False
        self._reader.stops.clear()

    def close(self) -> None:
        self._signal_target(signal.SIGKILL)
        assert self._process.stdin and self._process.stdout
        self._process.stdin.close()
        try:  # gdb gets a moment to reap the target
            self._process.wait(2 if self._reader.target else 0)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._process.stdout.close()
        if self._supervisor:
            self._supervisor.close()

    def _is_too_large(self) -> bool:
        if self._reader.target is None or (now := time.monotonic()) < self._next_memory_check:
            return False
        self._next_memory_check = now + POLL_SECONDS
        return exceeds(self._reader.target, self._memory_limit)

    def _signal_target(self, number: int) -> None:
        if self._reader.target is not None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._reader.target, number)

    def _send(self, lines: Sequence[str]) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # waiting for the replies will report it
            self._process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self._unanswered += len(lines)

    def _collect(self) -> list[Payload]:
        reader = self._reader
        if not self._read_until(lambda: len(reader.replies) >= self._unanswered, _REPLY_SECONDS):
            raise DebuggerError("gdb does not answer")
        replies, reader.replies, self._unanswered = reader.replies, [], 0
        if refusals := [reply for reply in replies if isinstance(reply, DebuggerError)]:
            raise refusals[0]
        return cast(list[Payload], replies)

    def _read_until(self, is_done: Callable[[], object], seconds: float) -> bool:
        assert self._process.stdout
        pipe, deadline = self._process.stdout, time.monotonic() + seconds
        while not is_done():
            left = max(0.0, deadline - time.monotonic())
            if not select.select([pipe], [], [], min(left, _LOOK_SECONDS))[0]:
                if os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    raise DebuggerError("gdb has died")
                if left <= _LOOK_SECONDS:
                    return False
                continue
            if not (data := os.read(pipe.fileno(), 1 << 16)):
                raise DebuggerError("gdb has died")
            self._reader.feed(data)
        return True
