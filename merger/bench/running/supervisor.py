"""The process that runs tasks one by one, each in a fresh child, and cleans up after it.

    pool --task--> supervisor --fork--> child --> gcc, gdb --> target

Forking pays for the imports once and still gives no task the caches or the leaks of another.
gdb and its target have process groups of their own, so no one signal reaches them all. The
supervisor is a subreaper instead: whatever the child leaves behind becomes the supervisor's.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import gc
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import NoReturn

from merger.checking.cpython import rare_collections
from merger.checking.parallel.processes import connection_to_parent
from merger.debugger.limits import exceeds

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.1  # how soon a task that grows past its memory is noticed
_UNCLAIMED_SECONDS = 60  # a younger folder that is empty may be about to be locked
SCRATCH_PREFIX = "merger-bench-"


@dataclass(frozen=True)
class Bounds:
    """Past these a task is killed. The memory is that of its own process, in MiB."""

    seconds: float
    memory: int


@dataclass(frozen=True)
class Failure:
    """Why a task gave no result."""

    reason: str
    seconds: float
    timed_out: bool = False


def describe_exit(status: int) -> str:
    """`status` is an exit status, or the negated number of a signal."""
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"the worker died: {how}"


def main(scratch: str) -> None:
    """Answers each task with a result or a Failure, until the pool hangs up."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with connection_to_parent() as pool, contextlib.suppress(EOFError, ConnectionError):
            _sweep(Path(scratch).parent)
            while True:
                task, bounds, preload = pool.recv()
                preload()
                gc.freeze()  # or a child's collector would visit, and so copy, every page
                try:
                    with _folder_in(scratch) as folder:
                        answer = _supervise(task, bounds, folder, pool)
                except OSError as error:
                    answer = Failure(f"cannot start the check: {error.strerror}", 0)
                pool.send(answer)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _folder_in(scratch: str) -> tempfile.TemporaryDirectory[str]:
    if not os.path.isdir(scratch):
        os.mkdir(scratch, 0o700)
        with contextlib.suppress(OSError):  # where there are no locks, nothing is swept
            fcntl.flock(os.open(scratch, os.O_RDONLY), fcntl.LOCK_SH)
    return tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True)


def _sweep(temporary: Path) -> None:
    """Removes the folders of supervisors that were killed together with their pool. A living one
    holds a lock on its folder, from before it puts anything in."""
    for folder in temporary.glob(f"{SCRATCH_PREFIX}*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            status = folder.lstat()
            is_old = status.st_mtime < time.time() - _UNCLAIMED_SECONDS
            if status.st_uid == os.getuid() and (is_old or os.listdir(folder)):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


def _supervise(task: Callable[[], object], bounds: Bounds, folder: str, pool: Connection) -> object:
    start = time.monotonic()
    reader, writer = Pipe(duplex=False)
    child = os.fork()
    if child == 0:
        pool.close()
        _work(task, folder, writer)
    writer.close()
    try:
        while (spent := time.monotonic() - start) < bounds.seconds:
            if exceeds(child, bounds.memory):
                return Failure(f"killed at {bounds.memory} MiB of memory (--check-memory)", spent)
            ready = wait([reader, pool], _POLL_SECONDS)
            if pool in ready:
                raise EOFError  # the pool says nothing during a task, so it has hung up
            if ready:
                try:
                    return reader.recv()
                except (EOFError, OSError):
                    reason = describe_exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
                    return Failure(reason, time.monotonic() - start)
        return Failure(f"killed after {bounds.seconds:g} s", bounds.seconds, timed_out=True)
    finally:
        reader.close()
        _kill_descendants()


def _work(task: Callable[[], object], folder: str, supervisor: Connection) -> NoReturn:
    start = time.monotonic()
    try:
        # If the supervisor is killed, the task unwinds and so ends its own processes.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGINT)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        with rare_collections():  # as in `merger check`
            supervisor.send(task())
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}:{place.lineno}"
        reason = f"internal error at {where}: {type(error).__name__}: {error}"
        supervisor.send(Failure(reason, time.monotonic() - start))
    finally:
        os._exit(1)  # never return into the supervisor's code; a result that was sent counts


def _kill_descendants() -> None:
    """Goes by generations: the children of those that die are the next to be adopted."""
    with contextlib.suppress(ChildProcessError):
        while True:
            for child in _children():
                os.kill(child, signal.SIGKILL)
            os.wait()


def _children() -> Iterator[int]:
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            # The fields are: pid (name) state parent, and the name may hold anything.
            _, parent, *_ = Path("/proc", entry, "stat").read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                yield int(entry)


def _prctl(option: int, value: int) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))) != 0:
        raise OSError(ctypes.get_errno(), "prctl failed")
