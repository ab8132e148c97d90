"""The system calls that can change something outside a process."""

from __future__ import annotations

import os
from typing import Literal, NamedTuple


class Name(NamedTuple):
    """A file that a call acts on. `folder` and `path` are the positions of arguments."""

    verb: str
    folder: int | None
    path: int | None
    follows: bool
    """Whether a symbolic link stands for its target."""


class Test(NamedTuple):
    """Of the low half of an argument."""

    argument: int
    relation: Literal["has any", "has none", "is"]
    value: int


class Call(NamedTuple):
    name: str
    x86_64: int
    aarch64: int | None
    effect: str | tuple[Name, ...]
    tests: tuple[Test, ...] = ()
    """If there are any, the call is harmless unless one holds."""

    @property
    def number(self) -> int | None:
        return self.x86_64 if IS_X86 else self.aarch64


IS_X86 = os.uname().machine == "x86_64"
WRITE, MAKE_FOLDER = "writing to", "making the folder"
FORK, EXEC, SIGNAL = "starting a process", "running a program", "signalling another process"
SOCKET, CONNECT = "opening a socket", "connecting a socket"
_MODE, _OWNER = "changing the mode of", "changing the owner of"
_TIMES, _ATTRIBUTES = "changing the times of", "changing the attributes of"
_OTHER, _SHARED = "changing another process", "using what processes share"
_SYSTEM = "changing the system"

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_THREAD_OR_UNTRACED = 0x10000 | 0x800000
"""Flags of clone: for a thread, and for the tracer that LeakSanitizer starts at exit."""
_CHATTR = Test(1, "is", 0x40086602), Test(1, "is", 0x401C5820)
"""FS_IOC_SETFLAGS and FS_IOC_FSSETXATTR need only a descriptor that is open for reading."""


def _file(verb: str, folder: int | None, path: int | None) -> tuple[Name, ...]:
    return (Name(verb, folder, path, follows=True),)


def _entry(verb: str, folder: int | None, path: int) -> tuple[Name, ...]:
    return (Name(verb, folder, path, follows=False),)


def _unless_self(argument: int) -> tuple[Test, ...]:
    return (Test(argument, "has any", 0xFFFFFFFF),)


_RENAME_AT = _entry("renaming", 0, 1) + _entry("creating", 2, 3)
CALLS = (
    Call("open", 2, None, _file(WRITE, None, 0), (Test(1, "has any", _WRITING),)),
    Call("openat", 257, 56, _file(WRITE, 0, 1), (Test(2, "has any", _WRITING),)),
    Call("creat", 85, None, _file(WRITE, None, 0)),
    Call("truncate", 76, 45, _file("truncating", None, 0)),
    Call("mkdir", 83, None, _entry(MAKE_FOLDER, None, 0)),
    Call("mkdirat", 258, 34, _entry(MAKE_FOLDER, 0, 1)),
    Call("mknod", 133, None, _entry("creating", None, 0)),
    Call("mknodat", 259, 33, _entry("creating", 0, 1)),
    Call("symlink", 88, None, _entry("creating", None, 1)),
    Call("symlinkat", 266, 36, _entry("creating", 1, 2)),
    Call("link", 86, None, _file("linking to", None, 0) + _entry("creating", None, 1)),
    Call("linkat", 265, 37, _file("linking to", 0, 1) + _entry("creating", 2, 3)),
    Call("rename", 82, None, _entry("renaming", None, 0) + _entry("creating", None, 1)),
    Call("renameat", 264, 38, _RENAME_AT),
    Call("renameat2", 316, 276, _RENAME_AT),
    Call("unlink", 87, None, _entry("deleting", None, 0)),
    Call("unlinkat", 263, 35, _entry("deleting", 0, 1)),
    Call("rmdir", 84, None, _entry("deleting", None, 0)),
    Call("chmod", 90, None, _file(_MODE, None, 0)),
    Call("fchmod", 91, 52, _file(_MODE, 0, None)),
    Call("fchmodat", 268, 53, _file(_MODE, 0, 1)),
    Call("chown", 92, None, _file(_OWNER, None, 0)),
    Call("lchown", 94, None, _entry(_OWNER, None, 0)),
    Call("fchown", 93, 55, _file(_OWNER, 0, None)),
    Call("fchownat", 260, 54, _file(_OWNER, 0, 1)),
    Call("utime", 132, None, _file(_TIMES, None, 0)),
    Call("utimes", 235, None, _file(_TIMES, None, 0)),
    Call("futimesat", 261, None, _file(_TIMES, 0, 1)),
    Call("utimensat", 280, 88, _file(_TIMES, 0, 1)),
    Call("setxattr", 188, 5, _file(_ATTRIBUTES, None, 0)),
    Call("lsetxattr", 189, 6, _entry(_ATTRIBUTES, None, 0)),
    Call("fsetxattr", 190, 7, _file(_ATTRIBUTES, 0, None)),
    Call("removexattr", 197, 14, _file(_ATTRIBUTES, None, 0)),
    Call("lremovexattr", 198, 15, _entry(_ATTRIBUTES, None, 0)),
    Call("fremovexattr", 199, 16, _file(_ATTRIBUTES, 0, None)),
    Call("ioctl", 16, 29, _file(_ATTRIBUTES, 0, None), _CHATTR),
    Call("socket", 41, 198, SOCKET),
    Call("connect", 42, 203, CONNECT),
    Call("bind", 49, 200, "binding a socket"),
    Call("execve", 59, 221, EXEC),
    Call("execveat", 322, 281, EXEC),
    Call("fork", 57, None, FORK),
    Call("vfork", 58, None, FORK),
    Call("clone", 56, 220, FORK, (Test(0, "has none", _THREAD_OR_UNTRACED),)),
    Call("kill", 62, 129, SIGNAL),
    Call("tkill", 200, 130, SIGNAL),
    Call("tgkill", 234, 131, SIGNAL),
    Call("rt_sigqueueinfo", 129, 138, SIGNAL),
    Call("rt_tgsigqueueinfo", 297, 240, SIGNAL),
    Call("pidfd_send_signal", 424, 424, _OTHER),
    Call("process_vm_writev", 311, 271, _OTHER),
    Call("prlimit64", 302, 261, _OTHER, _unless_self(0)),
    Call("setpriority", 141, 140, _OTHER, _unless_self(0) + _unless_self(1)),
    Call("shmget", 29, 194, _SHARED),
    Call("shmat", 30, 196, _SHARED),
    Call("shmctl", 31, 195, _SHARED),
    Call("semget", 64, 190, _SHARED),
    Call("semop", 65, 193, _SHARED),
    Call("semtimedop", 220, 192, _SHARED),
    Call("semctl", 66, 191, _SHARED),
    Call("msgget", 68, 186, _SHARED),
    Call("msgsnd", 69, 189, _SHARED),
    Call("msgrcv", 70, 188, _SHARED),
    Call("msgctl", 71, 187, _SHARED),
    Call("mq_open", 240, 180, _SHARED),
    Call("mq_unlink", 241, 181, _SHARED),
    Call("add_key", 248, 217, _SHARED),
    Call("keyctl", 250, 219, _SHARED),
    Call("open_by_handle_at", 304, 265, _SYSTEM),
    Call("mount", 165, 40, _SYSTEM),
    Call("umount2", 166, 39, _SYSTEM),
    Call("move_mount", 429, 429, _SYSTEM),
    Call("mount_setattr", 442, 442, _SYSTEM),
    Call("swapon", 167, 224, _SYSTEM),
    Call("swapoff", 168, 225, _SYSTEM),
    Call("reboot", 169, 142, _SYSTEM),
    Call("acct", 163, 89, _SYSTEM),
    Call("settimeofday", 164, 170, _SYSTEM),
    Call("clock_settime", 227, 112, _SYSTEM),
    Call("adjtimex", 159, 171, _SYSTEM),
    Call("clock_adjtime", 305, 266, _SYSTEM),
    Call("sethostname", 170, 161, _SYSTEM),
    Call("setdomainname", 171, 162, _SYSTEM),
    Call("init_module", 175, 105, _SYSTEM),
    Call("finit_module", 313, 273, _SYSTEM),
    Call("delete_module", 176, 106, _SYSTEM),
)

OPAQUE = {"io_uring_setup": 425, "clone3": 435, "openat2": 437}
"""A filter cannot see what these are asked to do. Callers fall back on older calls at ENOSYS."""
FIRST_UNKNOWN = 451
"""Calls from here on are newer than this table, or belong to x32. They get ENOSYS too."""
