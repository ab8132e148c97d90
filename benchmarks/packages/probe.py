"""Watches calls of a package in the same way for every tool: their branches and their crashes.

This and the modules that use it run in the peers' interpreters, so they do not import merger.
"""

from __future__ import annotations

import ast
import inspect
import json
import os
import resource
import select
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

_CALL_SECONDS, _MOST_ITEMS, _MOST_BYTES = 1.0, 1000, 3 << 30
_EFFECTS = (
    *("subprocess.", "socket.", "shutil.", "webbrowser.", "os.system", "os.exec", "os.fork"),
    *("os.spawn", "os.posix_spawn", "os.kill", "os.rmdir"),
    *("os.chmod", "os.chown", "os.link", "os.symlink", "os.truncate", "os.utime"),
)


class Cut(BaseException):
    """A call has taken too long, or has reached outside."""


def job() -> dict[str, Any]:
    """What the command has asked for."""
    asked: dict[str, Any] = json.loads(Path(sys.argv[1]).read_text())
    return asked


def resolved(module: str, name: str) -> tuple[Any, Any]:
    """What holds an entry, and the entry as it stands there. A setter is held by its class."""
    holder = member = import_module(module)
    for part in name.split("."):
        if isinstance(member, property):
            member = getattr(member, part)
        else:
            holder, member = member, inspect.getattr_static(member, part)
    return holder, member


def plain(holder: Any, member: Any) -> Any:
    """A callable that takes `self` or `cls` as its first argument, if the entry has one."""
    if not isinstance(holder, type):
        is_bound = not inspect.ismodule(holder) and inspect.isfunction(member)
        return member.__get__(holder) if is_bound else member
    for inside in "fget", "__func__", "func":
        if not inspect.isfunction(member) and hasattr(member, inside):
            return getattr(member, inside)
    return member


def in_a_fork(work: Callable[[], object], seconds: float) -> bool:
    """Whether it ended by itself. It can neither write outside its folder nor start anything."""
    ended, alive = os.pipe()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
            sys.dont_write_bytecode = True
            sys.addaudithook(_refuse_effects)
            work()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(alive)
    has_ended = bool(select.select([ended], [], [], seconds)[0])
    os.close(ended)
    if not has_ended:
        os.kill(child, signal.SIGKILL)
    return not os.waitpid(child, 0)[1]


def _refuse_effects(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("open", "os.mkdir", "os.rename", "os.remove"):
        is_writing = event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
        for path in arguments[: 1 + (event == "os.rename")] if is_writing else ():
            if (
                type(path) is not int
                and Path.cwd() not in Path(os.fsdecode(path)).resolve().parents
            ):
                raise Cut
    elif event.startswith(_EFFECTS):
        raise Cut


def append(file: str, record: object) -> None:
    with open(file, "a") as stream:
        print(json.dumps(record), file=stream)


def drained(result: object) -> None:
    """A generator does nothing until it is read."""
    if isinstance(result, Iterator):
        for _ in islice(result, _MOST_ITEMS):
            pass


class Probe:
    """For the calls of one entry."""

    def __init__(self, package: str) -> None:
        import coverage

        self._package, self.calls = package, 0
        self._crashes: dict[tuple[str, str, int], dict[str, Any]] = {}
        self._coverage = coverage.Coverage(
            data_file=None, branch=True, config_file=False, include=[package, f"{package}/*"]
        )
        self._coverage.set_option("run:disable_warnings", ["no-data-collected"])
        self._coverage.start()
        signal.signal(signal.SIGALRM, _cut)

    @contextmanager
    def call(self, shown: Callable[[], str]) -> Iterator[None]:
        """Whatever is raised inside ends there. `shown` gives the input."""
        self.calls += 1
        with suppress(Cut):
            signal.setitimer(signal.ITIMER_REAL, _CALL_SECONDS, _CALL_SECONDS)
            try:
                yield
            except Exception as error:
                self._note(error, shown)
            except SystemExit:
                pass
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._coverage.stop()
        try:
            yield
        finally:
            self._coverage.start()

    def _note(self, error: Exception, shown: Callable[[], str]) -> None:
        """A crash is an exception that no `raise` of the package's has made."""
        places = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
        own = [place for place in places if Path(place[0]).is_relative_to(self._package)]
        if not own or own[-1][1] in _raising_lines(own[-1][0]):
            return
        if (key := (type(error).__name__, *own[-1])) not in self._crashes:
            self._crashes[key] = crash = dict(zip(("kind", "file", "line"), key, strict=True))
            with suppress(Exception):
                crash["message"] = str(error)[:200]
                crash["input"] = shown()[:300]

    def record(self) -> dict[str, Any]:
        data = self._coverage.get_data()
        arcs = {file: data.arcs(file) for file in data.measured_files()}
        return {"calls": self.calls, "arcs": arcs, "crashes": list(self._crashes.values())}


def _cut(*_: object) -> NoReturn:
    raise Cut


@cache
def _raising_lines(file: str) -> set[int]:
    nodes = (
        each for each in ast.walk(ast.parse(Path(file).read_bytes())) if type(each) is ast.Raise
    )
    return {line for each in nodes for line in range(each.lineno, (each.end_lineno or 0) + 1)}


class Clock:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def __bool__(self) -> bool:
        """Whether there is time left."""
        return time.monotonic() < self._end
