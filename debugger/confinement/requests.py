"""Tells what a system call that the filter holds would change."""

from __future__ import annotations

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from merger.debugger.confinement import calls
from merger.debugger.confinement.calls import Call, Name
from merger.debugger.confinement.policy import SINKS

_AT_FDCWD, _LONGEST_PATH, _SOCKET_TYPE = -100, 4096, 0xF
_OWN = re.compile(r"^/proc/(self|thread-self)\b|^/dev(?=/fd/)")
_STREAMS = "/dev/stdin", "/dev/stdout", "/dev/stderr"
_NAME_SERVICE = re.compile(r"(/var)?/run/(nscd|systemd/userdb)/|/var/lib/sss/pipes/")


@dataclass(frozen=True)
class Request:
    """Its members read the caller's state under /proc, and raise OSError if that fails."""

    thread: int
    call: Call
    arguments: tuple[int, ...]

    def effect(self, inside: str | None) -> str | None:
        """What it changes outside its process and the folder `inside`, in words."""
        effect, (first, second, *_) = self.call.effect, self.arguments
        if not isinstance(effect, str):
            return next(filter(None, (self._change(name, inside) for name in effect)), None)
        if effect == calls.SIGNAL and self._is_own(_int(first)):
            return None
        # Such a socket reaches nothing until it is bound or connected.
        is_local = (_int(first), second & _SOCKET_TYPE) == (socket.AF_UNIX, socket.SOCK_STREAM)
        return None if effect == calls.SOCKET and is_local else effect

    @property
    def asks_name_service(self) -> bool:
        """libc tries these daemons for a user's name, and reads /etc/passwd if they are down."""
        is_connect = self.call.effect == calls.CONNECT
        return is_connect and bool(_NAME_SERVICE.match(self._text(self.arguments[1] + 2)))

    @property
    def wants_unnamed_file(self) -> bool:
        """As `tmpfile` does, in /tmp whatever TMPDIR says."""
        return self.call.name == "openat" and self.arguments[2] & os.O_TMPFILE == os.O_TMPFILE

    def _is_own(self, thread: int) -> bool:
        return os.path.exists(f"/proc/{self.thread}/task/{thread}")

    def _change(self, name: Name, inside: str | None) -> str | None:
        path = self._resolved(name)
        if (inside and Path(path).is_relative_to(inside)) or path.startswith("/memfd:"):
            return None
        # Under /proc are its own pipes, and the names of its threads.
        process = re.match(r"/proc/(\d+)/", path)
        is_sink = path in SINKS or (process and self._is_own(int(process[1])))
        is_made = name.verb == calls.MAKE_FOLDER and os.path.lexists(path)
        return None if is_made or (name.verb == calls.WRITE and is_sink) else f"{name.verb} {path}"

    def _resolved(self, name: Name) -> str:
        home = f"/proc/{self.thread}"
        folder = _AT_FDCWD if name.folder is None else _int(self.arguments[name.folder])
        text = "" if name.path is None else self._text(self.arguments[name.path])
        text = f"{home}/fd/{_STREAMS.index(text)}" if text in _STREAMS else _OWN.sub(home, text)
        start = f"{home}/cwd" if folder == _AT_FDCWD else f"{home}/fd/{folder}"
        path = os.path.join(start, text).rstrip("/") or "/"
        if name.follows:
            return os.path.realpath(path)
        parent, last = os.path.split(path)
        return os.path.normpath(os.path.join(os.path.realpath(parent), last))

    def _text(self, address: int) -> str:
        if not address:
            return ""
        with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as memory:
            memory.seek(address)
            return os.fsdecode(memory.read(_LONGEST_PATH).partition(b"\0")[0])


def _int(word: int) -> int:
    return int.from_bytes(word.to_bytes(8)[4:], signed=True)
