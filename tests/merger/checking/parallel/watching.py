"""Finds the processes of a check by the temporary folder that it was given."""

import contextlib
import os
import time
from pathlib import Path


def processes_in(folder):
    """By number: the command lines of those that name `folder`, have it as TMPDIR or work in it."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (process / "cmdline").read_bytes()
            signs = (
                command + (process / "environ").read_bytes() + os.readlink(bytes(process / "cwd"))
            )
            if bytes(folder) in signs and int(process.name) != os.getpid():
                found[int(process.name)] = command
    return found


def executors_in(folder):
    return [n for n, command in processes_in(folder).items() if b"parallel.executor" in command]


def eventually(holds):
    for _ in range(1200):
        if holds():
            return True
        time.sleep(0.05)
    return False


def is_swept(folder):
    return not processes_in(folder) and not list(folder.iterdir())
