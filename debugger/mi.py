"""Reads what gdb writes on its machine interface. Its only error is DebuggerError."""

from __future__ import annotations

import re
from collections import deque
from typing import Any

from pygdbmi.gdbmiparser import parse_response

Payload = dict[str, Any]

_LONGEST_LINE = 1 << 20
_DEEPEST = 20
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
# With each value reduced to a quotation mark:
_NAMED = r'[\w-]++="'
_ITEM = r'(?:[\w-]++=)?"'
_GROUP = re.compile(rf"\{{(?:{_NAMED}(?:,{_NAMED})*+)?\}}|\[(?:{_ITEM}(?:,{_ITEM})*+)?\]")
_RECORD = re.compile(rf"[*=^][\w-]++(?:,{_NAMED})*+")


class DebuggerError(Exception):
    """gdb refused a command, said something unreadable, or died."""


class Reader:
    def __init__(self) -> None:
        self.replies: list[Payload | DebuggerError] = []
        self.stops: deque[Payload] = deque()
        """Each has a `reason` and a `frame` with a `func`, and may have a `signal-name`."""
        self.target: int | None = None
        """The process that is being debugged."""
        self._unread = b""

    def feed(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        if len(self._unread) > _LONGEST_LINE:
            raise _unreadable(self._unread)
        for line in lines:
            # Most lines are notices that nothing here needs, and parsing is what costs.
            if line.startswith(b"^"):
                kind, payload = _parse(line)
                refusal = kind == "error" and DebuggerError(_text(payload, "msg") or "gdb refused")
                self.replies.append(refusal or payload)
            elif line.startswith(b"*stopped"):
                self.stops.append(_stop(_parse(line)[1]))
            elif line.startswith(b"=thread-group-started"):
                # It gets signals, and to `kill` 0 or a negative number means many processes.
                if not re.fullmatch(r"[1-9][0-9]{0,8}", pid := _text(_parse(line)[1], "pid")):
                    raise _unreadable(line)
                self.target = int(pid)
            elif line.startswith(b"=thread-group-exited"):
                self.target = None


def _parse(line: bytes) -> tuple[str, Payload]:
    text = line.decode(errors="replace").removesuffix("\r")
    if not _is_well_formed(text):  # pygdbmi would loop for ever on a list that is cut short
        raise _unreadable(line)
    try:
        record = parse_response(text)
    except ValueError:  # an escape or an end that no string has
        raise _unreadable(line) from None
    return record["message"], record["payload"] or {}


def _is_well_formed(text: str) -> bool:
    outline = _STRING.sub('"', text)
    for _ in range(_DEEPEST):
        if _RECORD.fullmatch(outline):
            return True
        outline = _GROUP.sub('"', outline)
    return False


def _stop(record: Payload) -> Payload:
    stop = {"reason": _text(record, "reason"), "frame": {"func": _text(record, "frame", "func")}}
    return stop | ({"signal-name": name} if (name := _text(record, "signal-name")) else {})


def _text(value: object, *keys: str) -> str:
    """Empty unless the keys lead to a string."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def _unreadable(line: bytes) -> DebuggerError:
    return DebuggerError(f"gdb's output cannot be read: {line[:80]!r}")
