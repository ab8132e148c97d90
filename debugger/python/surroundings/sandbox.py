"""Keeps checked code from changing the machine by accident. Runs in the target's interpreter.

The kernel confines native code (see debugger/confinement). This guard is for Python code: it names
an effect in Python's terms, lets the mirror copy a file first, and is all there is where the kernel
cannot confine.
"""

from __future__ import annotations

import _posixsubprocess
import os
import resource
import signal
import sys
import tempfile
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Rule = Callable[..., str | None]
"""From an event's arguments to the effect that must be refused, if there is one."""
_LARGEST_FILE = 1 << 30  # so that an endless writer does not fill the disk
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_SINKS = (os.devnull, "/dev/stdout", "/dev/stderr")
_LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_FSIZE, resource.RLIMIT_CORE)
_AF_UNIX = 1
_WRITERS = {"_dbm", "_gdbm", "_tkinter", "_curses", "_posixshmem", "_multiprocessing", "readline"}
"""The standard library's extension modules that can change files, apart from SQLite."""

_PRIVATE = {
    *("auxv", "cwd", "environ", "exe", "fd", "fdinfo", "io", "map_files", "maps", "mem", "ns"),
    *("numa_maps", "pagemap", "personality", "root", "smaps", "smaps_rollup", "stack", "syscall"),
}
"""The entries of /proc/PID that only a process which may trace PID can read."""

_trusted_threads: set[int] = set()


class Blocked(BaseException):
    """Not an Exception, so that the target's handlers do not take it for a failure of theirs."""


class trusted:
    """Lifts the guard for this thread, within a `with` block. A forked child is guarded at once."""

    def __enter__(self) -> None:
        self._nested = get_ident() in _trusted_threads
        _trusted_threads.add(get_ident())

    def __exit__(self, *exception: object) -> None:
        if not self._nested:
            _trusted_threads.discard(get_ident())


def confine(
    scratch: str,
    memory_mib: int,
    allow_effects: bool,
    report: Callable[[str], None],
    detach: Callable[[str, bool], None] = lambda path, listing: None,
    obstacle: str | None = None,
) -> None:
    """Limits this process and its children for good. `report` hears of each effect that is
    refused, in words such as "writing to /etc/hosts", before Blocked is raised.

    `detach` is the mirror's. With an `obstacle` to confinement, native code is refused too.
    """
    for limit, most in zip(_LIMITS, (memory_mib << 20, _LARGEST_FILE, 0), strict=True):
        present = resource.getrlimit(limit)[0]
        lowest = most if present == resource.RLIM_INFINITY else min(most, present)
        resource.setrlimit(limit, (lowest, lowest))

    # Imports and temporary files are no effects of the target's, so they must not be refused.
    sys.dont_write_bytecode = True
    # Left to look for a folder, tempfile would take TMPDIR for an input of the target's.
    os.environ["TMPDIR"] = tempfile.tempdir = scratch = os.path.realpath(scratch)

    files = _Files(scratch, detach, allow_effects)
    rules = files.rules()
    if not allow_effects:
        rules |= _OTHER_RULES | (_native_rules(obstacle) if obstacle else {})

    def enforce(rule: Rule, *arguments: object) -> None:
        if get_ident() not in _trusted_threads and (effect := rule(*arguments)):
            with trusted():
                report(effect)
            raise Blocked(effect)

    def hook(event: str, arguments: tuple[object, ...]) -> None:
        if event in rules:
            enforce(rules[event], *arguments)

    os.register_at_fork(after_in_child=_trusted_threads.clear)
    _guard_unaudited(files, enforce, allow_effects)
    sys.addaudithook(hook)


class _Files:
    def __init__(self, scratch: str, detach: Callable[[str, bool], None], anywhere: bool) -> None:
        self._inside, self._detach = "/" if anywhere else os.path.join(scratch, ""), detach

    def rules(self) -> dict[str, Rule]:
        content, entry = self._content, self.entry
        return {
            "open": lambda path, mode, flags: self.opening(path, flags, None),
            "os.truncate": lambda path, length: content("truncating", path),
            "os.chmod": lambda path, mode, at: content("changing the mode of", path, at),
            "os.chown": lambda path, user, group, at: content("changing the owner of", path, at),
            "os.utime": lambda path, times, ns, at: content("changing the times of", path, at),
            "os.setxattr": lambda path, *_: content("changing the attributes of", path),
            "os.removexattr": lambda path, *_: content("changing the attributes of", path),
            "os.mkdir": self._making_folder,
            "os.remove": lambda path, at: entry("deleting", path, at),
            "os.rmdir": lambda path, at: entry("deleting", path, at),
            "os.symlink": lambda to, path, at: entry("creating", path, at),
            "os.rename": lambda old, new, old_at, new_at: (
                entry("renaming", old, old_at) or entry("creating", new, new_at)
            ),
            # A second name inside would let a file outside be written.
            "os.link": lambda old, new, old_at, new_at: (
                content("linking to", old, old_at) or entry("creating", new, new_at)
            ),
            "sqlite3.connect": self._connecting,
            "os.scandir": self._listing,
            "os.listdir": self._listing,
            "os.chdir": lambda path: self._own(path, None),
            "shutil.rmtree": lambda path, at=None: self._own(path, at),
        }

    def _own(self, path: Any, at: int | None, listing: bool = False) -> None:
        """If that fails, the link stays, and a change behind it is refused."""
        with trusted(), suppress(OSError, ValueError):
            if isinstance(path, int):
                path, at = "", path
            start = "" if at is None or at < 0 else os.readlink(f"/proc/self/fd/{at}")
            self._detach(os.path.join(start, os.fsdecode(path)), listing)

    def _listing(self, path: Any) -> str | None:
        self._own(path or ".", None, listing=True)
        return self.reading(path or ".", None)

    def reading(self, path: Any, at: int | None) -> str | None:
        """Landlock hides other processes, and a target would take its EACCES for the world's."""
        if self._inside == "/" or isinstance(path, int):
            return None
        match os.path.normpath(_located(path, at)).split("/"):
            case ["", "proc", pid, "task", _, entry, *_] | ["", "proc", pid, entry, *_]:
                is_other = pid.isdecimal() and not os.path.exists(f"/proc/self/task/{pid}")
                if is_other and entry in _PRIVATE:
                    return f"reading another process's {entry} under /proc"
        return None

    def opening(self, path: Any, flags: int, at: int | None) -> str | None:
        if not flags & _WRITING:
            return self.reading(path, at)
        if isinstance(path, int) or os.fsdecode(path) in _SINKS:
            return None
        if os.path.realpath(_located(path, at)) == os.devnull:
            return None
        return self._content("writing to", path, at)

    def entry(self, verb: str, path: Any, at: int | None) -> str | None:
        """For what acts on a name in a folder, and so on a link rather than on its target."""
        self._own(path, at)
        folder, name = os.path.split(_located(path, at).rstrip("/") or "/")
        real = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        return None if real.startswith(self._inside) else f"{verb} {real}"

    def _content(self, verb: str, path: Any, at: int | None = None) -> str | None:
        self._own(path, at)
        real = os.path.realpath(_located(path, at))
        return None if f"{real}/".startswith(self._inside) else f"{verb} {real}"

    def _making_folder(self, path: Any, mode: int, at: int) -> str | None:
        """`makedirs(exist_ok=True)` tries to make a folder that is there, which is harmless."""
        return None if os.path.lexists(_located(path, at)) else self.entry("creating", path, at)

    def _connecting(self, database: Any) -> str | None:
        path = os.fsdecode(database)
        if path.startswith("file:"):
            from urllib.parse import parse_qs, unquote, urlsplit

            parts = urlsplit(path)
            if parse_qs(parts.query).get("mode") in (["ro"], ["memory"]):
                return None
            path = unquote(parts.path)
        return None if path in ("", ":memory:") else self._content("opening the database", path)


def _located(path: Any, at: int | None) -> str:
    """`path` may be a descriptor, or relative to the folder whose descriptor is `at`."""
    if isinstance(path, int):
        return f"/proc/self/fd/{path}"
    name: str = os.fsdecode(path)
    return name if at is None or at < 0 else os.path.join(f"/proc/self/fd/{at}", name)


def _always(effect: str) -> Rule:
    return lambda *arguments: effect


def _starting(program: object, *arguments: object) -> str:
    name = os.fsdecode(program) if isinstance(program, str | bytes | os.PathLike) else program
    return f"running {name}"


def _limiting(limit: int, values: object) -> str | None:
    return "changing a resource limit" if limit in _LIMITS and values is not None else None


_OTHER_RULES: dict[str, Rule] = {
    # A local socket reaches nothing until it is bound or connected, and asyncio needs a pair.
    "socket.__new__": lambda _, family, *rest: None if family == _AF_UNIX else "opening a socket",
    "socket.bind": _always("binding a socket"),
    "socket.connect": _always("connecting a socket"),
    "socket.sendto": _always("sending to a socket"),
    "socket.sendmsg": lambda _, address: None if address is None else "sending to a socket",
    **dict.fromkeys(("socket.getaddrinfo", "socket.getnameinfo"), _always("looking up a host")),
    **dict.fromkeys(("socket.gethostbyname", "socket.gethostbyaddr"), _always("looking up a host")),
    "socket.sethostname": _always("renaming this machine"),
    "syslog.syslog": _always("writing to the system log"),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"), _starting),
    **dict.fromkeys(("os.fork", "os.forkpty"), _always("starting a process")),
    "os.kill": lambda pid, number: None if pid == os.getpid() else "signalling another process",
    "os.killpg": _always("signalling another process"),
    "resource.setrlimit": _limiting,
    "resource.prlimit": lambda pid, limit, values: _limiting(limit, values),
    # `import ctypes` opens the interpreter itself, which gives nothing without a look-up.
    "ctypes.dlopen": lambda name: None if name is None else f"loading {name} with ctypes",
    "ctypes.dlsym": lambda library, name: f"loading the C function {name} with ctypes",
    "ctypes.dlsym/handle": lambda handle, name: f"loading the C function {name} with ctypes",
}


def _native_rules(obstacle: str) -> dict[str, Rule]:
    """Against the code whose effects raise no audit event."""
    library, why = os.path.dirname(os.__file__), f"(which cannot be confined: {obstacle})"
    standard = [folder for folder in sys.path if folder.endswith("/lib-dynload")] or [library]

    def importing(name: str, extension: str | None, *_: object) -> str | None:
        is_foreign = extension is not None and os.path.dirname(extension) not in standard
        return f"loading {name} {why}" if is_foreign or name in _WRITERS else None

    return {"import": importing, "sqlite3.connect": _always(f"using SQLite {why}")}


def _guard_unaudited(files: _Files, enforce: Callable[..., None], allow_effects: bool) -> None:
    """Wraps the functions that raise no audit event, and `os.open`, whose event lacks `dir_fd`."""

    def guard(module: object, name: str, rule: Rule) -> None:
        real = getattr(module, name, None)
        if real is None:
            return

        def guarded(*arguments: object, **keywords: object) -> object:
            enforce(lambda: rule(*arguments, **keywords))
            with trusted():
                return real(*arguments, **keywords)

        guarded.__name__ = guarded.__qualname__ = name
        setattr(module, name, guarded)
        if real in os.supports_dir_fd:
            os.supports_dir_fd.add(guarded)

    def opening(path: Any, flags: int, mode: int = 0, *, dir_fd: int | None = None) -> str | None:
        return files.opening(path, flags, dir_fd)

    def creating(path: Any, *_: object, dir_fd: int | None = None, **__: object) -> str | None:
        return files.entry("creating", path, dir_fd)

    guard(os, "open", opening)
    guard(os, "mkfifo", creating)
    guard(os, "mknod", creating)
    if allow_effects:
        return
    guard(os, "readlink", lambda path, *, dir_fd=None: files.reading(path, dir_fd))
    guard(_posixsubprocess, "fork_exec", _always("starting a process"))
    guard(signal, "pidfd_send_signal", _always("signalling another process"))
