"""Notices when the target's own code consults what differs from one run of a test to the next."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from random import Random, randint
from types import FrameType, ModuleType
from typing import Any

_CLOCKS = "time monotonic perf_counter process_time thread_time clock_gettime"
_SOURCES = {
    *(getattr(time, f"{name}{unit}") for name in _CLOCKS.split() for unit in ("", "_ns")),
    *(time.localtime, time.gmtime, time.ctime, time.asctime, time.strftime, time.mktime),
    *(os.urandom, os.getpid, os.getppid, os.getcwd, os.getcwdb, os.times, os.cpu_count),
    *(os.getuid, os.geteuid, os.getgid, os.getlogin, os.uname),
}
_SOURCE_METHODS = {"now", "utcnow", "today"}
_SHARED = randint.__self__  # type: ignore[attr-defined]
_INFRASTRUCTURE = {
    *("importlib", "_frozen_importlib", "_frozen_importlib_external", "logging", "warnings"),
    *("threading", "queue", "asyncio", "concurrent", "tempfile", "unittest", "_strptime"),
}
"""These consult such things for purposes of their own."""


def _is_under(root: str, file: str) -> bool:
    return file.startswith(os.path.join(root, "")) and "/site-packages/" not in file[len(root) :]


def sources(root: str) -> list[str]:
    """The files of the target's own modules that have been imported."""
    spaces = (vars(module) for module in sys.modules.values() if type(module) is ModuleType)
    files = (space.get("__file__") or "" for space in spaces)
    return [file for file in files if file.endswith(".py") and _is_under(root, file)]


def watch(root: str, notice: Callable[[], None]) -> None:
    """Calls `notice` at the first such call on behalf of code under `root`, and stops watching."""

    def is_own(frame: FrameType) -> bool:
        return _is_under(root, frame.f_code.co_filename)

    def is_asked(frame: FrameType | None) -> bool:
        while frame and not is_own(frame):
            if str(frame.f_globals.get("__name__")).partition(".")[0] in _INFRASTRUCTURE:
                return False
            frame = frame.f_back
        return frame is not None

    def profile(frame: FrameType, event: str, callee: Any) -> None:
        if event == "call":
            found = frame.f_code is Random.seed.__code__ and frame.f_locals["a"] is None
        elif event != "c_call":
            return
        elif callee is id or callee is hash:  # libraries use these to tell objects apart
            found = is_own(frame) and frame.f_code.co_name != "__hash__"
        else:
            owner = getattr(callee, "__self__", None)
            is_dated = isinstance(owner, type) and callee.__name__ in _SOURCE_METHODS
            found = owner is _SHARED or is_dated or callee in _SOURCES
        if found and is_asked(frame):
            sys.setprofile(None)
            notice()

    sys.setprofile(profile)
