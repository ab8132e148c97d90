"""The Landlock ruleset and the seccomp filter, and whether this kernel takes them."""

from __future__ import annotations

import errno
import os
import struct
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from merger.debugger.confinement.calls import CALLS, FIRST_UNKNOWN, IS_X86, OPAQUE, SIGNAL, Call
from merger.debugger.confinement.entering import NEW_LISTENER, install_filter, syscall

SINKS = "/dev/null", "/dev/zero", "/dev/full"

_CREATE_RULESET, _ADD_RULE, _ASK_VERSION, _PATH_BENEATH = 444, 445, 1, 1
_WRITE_FILE, _REMOVE_OR_MAKE, _MAKE_DEVICE = 1 << 1, 0x1FF << 4, 1 << 6 | 1 << 11
_REFER, _TRUNCATE = 1 << 13, 1 << 14
"""Landlock knows these since its versions 2 and 3."""

_ARCHITECTURE = 0xC000003E if IS_X86 else 0xC00000B7
_LOAD, _EQUAL, _AT_LEAST, _ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _NOTIFY, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x50000
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
"""Offsets in struct seccomp_data."""


@cache
def landlock_version() -> int:
    """0 if there is no Landlock."""
    try:
        return syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION)
    except OSError:
        return 0


@cache
def obstacle() -> str | None:
    """Why native code that merger does not see cannot be confined here, if it cannot."""
    if not landlock_version():
        return "Landlock is not available"
    listeners = []

    def probe() -> None:
        with suppress(OSError):
            listeners.append(install_filter(_instruction(_RETURN, _ALLOW), NEW_LISTENER))

    prober = threading.Thread(target=probe)  # a filter ends with its thread
    prober.start()
    prober.join()
    if not listeners:
        return "seccomp's notifications are not available"
    os.close(listeners[0])
    return None


def ruleset(folder: Path | None) -> int:
    """A descriptor for rules that allow changes only under `folder`, or 0 without Landlock."""
    if not (version := landlock_version()):
        return 0
    contents = _WRITE_FILE | _TRUNCATE * (version >= 3)
    changes = contents | _REMOVE_OR_MAKE | _REFER * (version >= 2)
    rules = syscall(_CREATE_RULESET, struct.pack("Q", changes), 8, 0)
    places = dict.fromkeys(filter(os.path.exists, SINKS), contents)
    if folder:
        places[str(folder)] = changes & ~_MAKE_DEVICE
    for path, allowed in places.items():
        place = os.open(path, os.O_PATH)
        try:
            syscall(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", allowed, place), 0)
        finally:
            os.close(place)
    return rules


@cache
def seccomp_filter(needed: Collection[str]) -> bytes:
    """The flags to install it with, in eight bytes, and then its instructions.

    Where nothing can supervise, calls fail with EPERM instead. That spares the `needed` effects,
    and those that are harmless or not by a path or a process's number.
    """
    program = [
        _instruction(_LOAD, _ARCHITECTURE_AT),
        _instruction(_EQUAL, _ARCHITECTURE, then=1),
        missing := _instruction(_RETURN, _ERRNO | errno.ENOSYS),
        _instruction(_LOAD, _NUMBER_AT),
        _instruction(_AT_LEAST, FIRST_UNKNOWN, otherwise=1),
        missing,
    ]
    for number in OPAQUE.values():
        program += _instruction(_EQUAL, number, otherwise=1), missing
    for call in CALLS:
        is_plain = isinstance(call.effect, str) and call.effect not in (SIGNAL, *needed)
        if call.number is not None and (is_plain or not obstacle()):
            body = list(_answer(call, _ERRNO | errno.EPERM if obstacle() else _NOTIFY))
            program += _instruction(_EQUAL, call.number, otherwise=len(body)), *body
    flags = struct.pack("Q", 0 if obstacle() else NEW_LISTENER)
    return b"".join([flags, *program, _instruction(_RETURN, _ALLOW)])


def _answer(call: Call, action: int) -> Iterator[bytes]:
    for argument, relation, value in call.tests:
        yield _instruction(_LOAD, _ARGUMENTS_AT + 8 * argument)
        negated = relation == "has none"
        yield _instruction(_EQUAL if relation == "is" else _ANY_BIT, value, negated, not negated)
        yield _instruction(_RETURN, action)
    yield _instruction(_RETURN, _ALLOW if call.tests else action)


def _instruction(code: int, operand: int, then: int = 0, otherwise: int = 0) -> bytes:
    """Of classic BPF. A test skips `then` or `otherwise` instructions."""
    return struct.pack("HBBI", code, then, otherwise, operand)
