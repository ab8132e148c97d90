"""Answers the system calls that the filter holds: see seccomp_unotify(2)."""

from __future__ import annotations

import errno
import fcntl
import os
import select
import signal
import socket
import struct
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from merger.debugger.confinement import policy
from merger.debugger.confinement.calls import CALLS, EXEC, FORK, SIGNAL
from merger.debugger.confinement.requests import Request

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_ADDITION = struct.Struct("QIIII")
_CONTINUE = 1
_BY_NUMBER = {call.number: call for call in CALLS}


class Supervisor:
    """For the processes that inherit `descriptors` and enter with them, one after another.

    They may change what is under `folder`, if any. With `execs` they may run another program, which
    stays confined. With `forks`, one of them is going to be made the `fork_server`.
    """

    def __init__(self, folder: Path | None, *, execs: bool = False, forks: bool = False) -> None:
        self._folder, self._execs = os.path.realpath(folder) if folder else None, execs
        self.fork_server: int | None = None
        """The process that may start others and end them."""
        self.refused: str | None = None
        """The effect for which a process was last killed."""
        self._ours, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._ruleset = policy.ruleset(folder)
        # Each process peeks at this message, so it stays for the next.
        self._ours.send(policy.seccomp_filter((EXEC,) * execs + (FORK,) * forks))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def descriptors(self) -> tuple[int, int]:
        """The second is 0 where there is no Landlock."""
        return self._theirs.fileno(), self._ruleset

    @property
    def inherited(self) -> tuple[int, ...]:
        return tuple(filter(None, self.descriptors))

    @property
    def variables(self) -> dict[str, str]:
        """For runtime/confine.c. The length is fixed, since it moves the stack."""
        return {"MERGER_CONFINEMENT": "{:08}{:08}".format(*self.descriptors)}

    def close(self) -> None:
        self._ours.shutdown(socket.SHUT_RD)
        self._thread.join()
        self._ours.close()
        self._theirs.close()
        if self._ruleset:
            os.close(self._ruleset)

    def _serve(self) -> None:
        waiting, listeners = select.poll(), set[int]()
        waiting.register(self._ours, select.POLLIN)
        try:
            while True:
                for descriptor, events in waiting.poll():
                    if descriptor not in listeners:
                        if not (arrived := socket.recv_fds(self._ours, 1, 1)[1]):
                            return
                        os.set_inheritable(arrived[0], False)
                        listeners.add(arrived[0])
                        waiting.register(arrived[0], select.POLLIN)
                    elif events & select.POLLIN:
                        with suppress(OSError):  # the caller has died meanwhile
                            self._answer(descriptor)
                    else:
                        waiting.unregister(descriptor)
                        listeners.remove(descriptor)
                        os.close(descriptor)
        finally:
            for descriptor in listeners:
                os.close(descriptor)

    def _answer(self, listener: int) -> None:
        notification = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
        key, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
        request = Request(thread, _BY_NUMBER[number], tuple(arguments))

        def respond(result: int = 0, error: int = 0, flags: int = 0) -> None:
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(key, result, -error, flags))

        try:
            effect = None if self._is_needed(request) else request.effect(self._folder)
            if effect and request.asks_name_service:
                return respond(error=errno.ECONNREFUSED)
            if effect and request.wants_unnamed_file and self._folder:
                with tempfile.TemporaryFile(dir=self._folder) as file:
                    flags = request.arguments[2] & os.O_CLOEXEC
                    addition = bytearray(_ADDITION.pack(key, 0, file.fileno(), 0, flags))
                    return respond(fcntl.ioctl(listener, _ADD_DESCRIPTOR, addition))
        except (OSError, OverflowError):
            effect = f"a call of {request.call.name} that could not be examined"
        if not effect:
            return respond(flags=_CONTINUE)
        self.refused = effect
        os.kill(thread, signal.SIGKILL)

    def _is_needed(self, request: Request) -> bool:
        if request.call.effect in (FORK, SIGNAL):
            return request.thread == self.fork_server
        return request.call.effect == EXEC and self._execs
