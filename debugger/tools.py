"""Finds the programs that merger drives, and keeps what it has built with them."""

from __future__ import annotations

import ctypes
import errno
import os
import re
import select
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from merger.debugger.confinement.entering import enter
from merger.debugger.confinement.links import SCRATCH_PREFIX
from merger.debugger.confinement.supervisor import Supervisor
from merger.debugger.limits import BLOCKED, DEFAULT_MEMORY, exceeds, why_ended
from merger.frontend.cache import Entry, toolchain
from merger.frontend.compiler import children, kill_with_descendants, run_compiler
from merger.frontend.source import InputError
from merger.frontend.toolchain import compiler

TARGET_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}
"""Targets see none of the user's variables, so a run depends on its input alone."""
POLL_SECONDS = 0.02
_KEPT_OUTPUT = 1 << 16
_CLOSE_ON_EXEC = 1
_CHECKER_MEMORY = 512
"""MiB for a sanitizer or valgrind, besides as much again as the program may have."""
STOPPED_FOR_MEMORY = "merger: the run was stopped at the memory limit\n"
NO_ROOM = {
    errno.ENOSPC: "No space left on device",
    errno.EDQUOT: "Disk quota exceeded",
    errno.EROFS: "Read-only file system",
    errno.EFBIG: "File too large|File size limit exceeded",
}
"""The errors of a disk that takes no more, and gcc's words for them."""
_abandoned: dict[Path, BaseException] = {}
"""Each build that is failing, with the cause. Any of its threads may be the first to report it."""


@dataclass(frozen=True)
class RunLimits:
    """What a run may take. `poll` is called meanwhile, and may end the run by raising."""

    seconds: float
    poll: Callable[[], None] = lambda: None
    memory_limit: int = DEFAULT_MEMORY
    """In MiB."""
    allow_effects: bool = False


def require(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise InputError(f"{program} is not installed; get it with: sudo apt-get install {program}")
    return path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        folder = tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True)
    except OSError as error:
        raise InputError(f"cannot make a temporary folder: {error}") from None
    with folder:
        try:
            yield Path(folder.name)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            raise InputError(why_no_room(error)) from None


def why_no_room(error: OSError) -> str:
    return (
        f"cannot write to the temporary folder in {tempfile.gettempdir()}: {error.strerror}; "
        "make room, or set TMPDIR to another folder"
    )


def working_folder(scratch: Path) -> Path:
    """Where targets run, apart from merger's own files."""
    folder = scratch / "work"
    folder.mkdir(exist_ok=True)
    return folder


def file_in_memory(name: str) -> int:
    """Pythons that are built for an old glibc lack `os.memfd_create`."""
    libc = ctypes.CDLL(None, use_errno=True)
    if (descriptor := libc.memfd_create(name.encode(), _CLOSE_ON_EXEC)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(descriptor)


def run_target(
    program: Path,
    words: Sequence[str],
    stdin: Path,
    more: Mapping[str, str],
    limits: RunLimits,
    until: Callable[[], bool] = lambda: False,
) -> str:
    """Runs `program` without gdb, with `more` variables. Returns the end of its stderr, or nothing
    if `until` ended it early. That is asked now and then, and once more after the run.

    It may change only what is in its own folder. A program that merger has linked confines itself.
    A symbolic link stands for a tool, such as valgrind, which is confined before it starts.
    """
    folder, is_tool = working_folder(program.parent), program.is_symlink()
    variables = {**TARGET_ENVIRONMENT, **more, **({"TMPDIR": str(folder)} if is_tool else {})}
    with ExitStack() as stack:
        supervisor = confine = None
        if not limits.allow_effects:
            supervisor = stack.enter_context(closing(Supervisor(program.parent, execs=is_tool)))
            confine = partial(enter, *supervisor.descriptors) if is_tool else None
            variables |= {} if is_tool else supervisor.variables
        process = subprocess.Popen(
            ["program", *words],
            executable=program,
            stdin=stack.enter_context(open(stdin, "rb")),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=variables,
            pass_fds=supervisor.inherited if supervisor else (),
            preexec_fn=confine,
            start_new_session=True,  # or Ctrl-C would end it, as if it had not failed
        )
        if (said := _errors_of(process, limits, until)) is None:
            return ""
        until()
        if supervisor and supervisor.refused:
            said += f"merger: {why_ended(supervisor.refused + BLOCKED)}\n"
        return said


def _errors_of(
    process: subprocess.Popen[bytes], limits: RunLimits, until: Callable[[], bool]
) -> str | None:
    assert process.stderr
    pipe, kept, deadline = process.stderr.fileno(), b"", time.monotonic() + limits.seconds
    with process, ExitStack() as stack:
        stack.callback(process.kill)
        while time.monotonic() < deadline and process.returncode is None:
            if until():
                return None
            limits.poll()
            if exceeds(process.pid, 2 * limits.memory_limit + _CHECKER_MEMORY):
                return os.fsdecode(kept) + STOPPED_FOR_MEMORY
            if not select.select([pipe], [], [], POLL_SECONDS)[0]:
                continue
            if data := os.read(pipe, _KEPT_OUTPUT):
                kept = (kept + data)[-_KEPT_OUTPUT:]
            else:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
    return os.fsdecode(kept)


def gcc(
    arguments: Sequence[str], scratch: Path, folder: Path | None = None, subject: str = "the build"
) -> str | None:
    """Runs gcc in `folder`, and returns its errors if there are any. A full disk is no fault of the
    source, and raises OSError. A refusal at one of the limits names `subject`."""

    def poll() -> None:
        if cause := _abandoned.get(scratch):
            raise cause if isinstance(cause, Exception) else InputError("the build was abandoned")

    plain = ["-w", "-pipe", "-fdiagnostics-color=never", "-fno-diagnostics-show-caret"]
    command, variables = [*compiler().command, *plain, *arguments], {"TMPDIR": str(scratch)}
    done = run_compiler(command, subject, folder=folder, variables=variables, poll=poll)
    poll()
    if not done.returncode:
        return None
    errors = os.fsdecode(done.stderr)
    for number, words in NO_ROOM.items():
        if re.search(rf"(: '?|\[)({words})", errors):
            raise OSError(number, os.strerror(number))
    return errors or "gcc was killed"


@contextmanager
def compiling(scratch: Path) -> Iterator[Executor]:
    """Threads for a build. If it fails, the compilers that still run are not waited for."""
    threads: list[int] = []
    pool = ThreadPoolExecutor(
        max(2, len(os.sched_getaffinity(0))),
        initializer=lambda: threads.append(threading.get_native_id()),
    )
    try:
        yield pool
    except BaseException as cause:
        _abandoned.setdefault(scratch, cause)
        pool.shutdown(wait=False, cancel_futures=True)
        for thread in threads:
            for child in children("self", thread):
                kill_with_descendants(child)
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        _abandoned.pop(scratch, None)


def cached(name: str, recipe: str, build: Callable[[Path], None], scratch: Path) -> Path:
    """The file that `build` makes, which must depend on nothing but `recipe` and the compiler.

    It is in `scratch` either way, so that another run may trim the cache meanwhile.
    """
    made, entry = scratch / name, Entry(name, recipe, toolchain())
    if (kept := entry.read()) is None:
        build(made)
        entry.write(made.read_bytes())
    else:
        made.write_bytes(kept)
    return made
