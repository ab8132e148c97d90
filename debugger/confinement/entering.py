"""Confines this process, as runtime/confine.c does a C program. It needs only the standard
library, since it also runs in a Python target's interpreter."""

from __future__ import annotations

import _socket
import ctypes
import os
import sys

NEW_LISTENER = 8
_SECCOMP = 317 if os.uname().machine == "x86_64" else 277
_LANDLOCK_RESTRICT_SELF, _PR_SET_NO_NEW_PRIVS, _SET_MODE_FILTER = 446, 38, 1
_INSTRUCTION_BYTES, _LONGEST_MESSAGE = 8, 4096

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl = _libc.syscall, _libc.prctl


def _words(arguments: tuple[int | bytes, ...]) -> list[object]:
    return [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]


def syscall(*arguments: int | bytes) -> int:
    result: int = _syscall(*_words(arguments))
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result


def install_filter(instructions: bytes, flags: int) -> int:
    """For this thread and whatever it starts. With NEW_LISTENER it returns the listener."""
    _prctl(*_words((_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
    held = ctypes.create_string_buffer(instructions)
    program = (ctypes.c_ulong * 2)(len(instructions) // _INSTRUCTION_BYTES, ctypes.addressof(held))
    return syscall(_SECCOMP, _SET_MODE_FILTER, flags, bytes(program))


def enter(channel: int, ruleset: int) -> None:
    """Takes a supervisor's `descriptors`, and closes them."""
    line = _socket.socket(fileno=channel)
    message = line.recv(_LONGEST_MESSAGE, _socket.MSG_PEEK)
    flags = int.from_bytes(message[:8], sys.byteorder)
    try:
        listener = install_filter(message[8:], flags)
    except OSError:
        if flags:  # a kernel that cannot supervise may have no seccomp at all
            raise
    if ruleset:
        syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
    if flags:
        rights = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.to_bytes(4, sys.byteorder)
        line.sendmsg([b"."], [rights])
        os.close(listener)
    line.close()
