"""The `merger` command.

The engine and rich are imported by the commands that need them, so that help and usage errors
are instant and a JSON run never loads rich.
"""

from __future__ import annotations

import argparse
import gc
import math
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from types import FrameType
from typing import NoReturn

from merger.cli import commands, config, flags
from merger.cli.flags import STATUS
from merger.findings.safe import printable_lines
from merger.frontend.source import InputError
from merger.reports.terminal.streams import abandon, complain, emit

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_YOUNG_OBJECTS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` (by default the process's own) and return its exit status."""
    with _signals_interrupt(), _owning_process() if argv is None else nullcontext():
        try:
            command, arguments = _parse(sys.argv[1:] if argv is None else argv)
            with config.blamed(arguments):
                return command.run(arguments)
        except InputError as error:
            complain(f"error: {error}")
            return STATUS["bad input"]
        except KeyboardInterrupt:
            complain("interrupted")
            return STATUS["incomplete"]
        except Exception as error:
            hint = " (set MERGER_TRACEBACK=1 to see where)"
            if os.environ.get("MERGER_TRACEBACK"):
                import traceback

                hint = ""
                print(printable_lines(traceback.format_exc()), end="", file=sys.stderr)
            complain(f"internal error: {type(error).__name__}: {str(error)[:300]}{hint}")
            return STATUS["internal error"]


@contextmanager
def _owning_process() -> Iterator[None]:
    """Modules and trees live to the end, so collecting finds little, and at exit is wasted."""
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        yield
    finally:
        gc.freeze()


class _Stop(KeyboardInterrupt):
    """If KeyboardInterrupt itself strikes in `exec`, as while a dataclass is made, CPython takes it
    for unhandled and ends with SIGINT instead of our exit status."""


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """Make every request to stop a KeyboardInterrupt, unless the parent had it ignored (nohup)."""
    last = -math.inf

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal last
        # `timeout` and closing terminals signal twice. The echo must not break the clean-up.
        if time.monotonic() - last > 1:
            last = time.monotonic()
            raise _Stop

    heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        # A mistyped flag is echoed with its value, which may be a database's URL.
        message = re.sub(r"(://[^\s:/]*:).*(?=@)|(password=)\S*", r"\1\2***", message)
        raise InputError(f"{message} (see `{self.prog} --help`)")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        emit("")  # flushes the help now, while a closed pipe can still be handled
        super().exit(status, message)

    def reject(self, word: str, known: Sequence[str], what: str) -> NoReturn:
        from difflib import get_close_matches

        close = get_close_matches(word.partition("=")[0], known, n=1, cutoff=0.75)
        self.error(f"unknown {what} {word}" + (f"; did you mean {close[0]}?" if close else ""))


def _parse(argv: Sequence[str]) -> tuple[_Command, argparse.Namespace]:
    """Only the chosen command's parser is built, since bench's imports the benchmark."""
    if not argv or argv[0] not in _COMMANDS:
        _answer_without_command(argv)
    command = _COMMANDS[argv[0]]
    parser = _Parser(f"merger {argv[0]}", command.summary)
    command.add_arguments(parser)
    defaults = config.defaults(parser, argv[0], argv[1:], _COMMANDS)
    # Intermixed parsing lets files follow flags, as with gcc, but it loses a leading `--`.
    parse = parser.parse_known_args if "--" in argv else parser.parse_known_intermixed_args
    arguments, unknown = parse(argv[1:])
    if unknown:
        known = re.findall(r"--[\w-]+", parser.format_usage())
        parser.reject(unknown[0], known, "flag" if unknown[0].startswith("-") else "argument")
    defaults.fill(arguments)
    return command, arguments


def _answer_without_command(argv: Sequence[str]) -> NoReturn:
    rows = "\n".join(f"  {name:9} {command.summary}" for name, command in _COMMANDS.items())
    parser = _Parser("merger", f"Find bugs in C and Python programs.\n\ncommands:\n{rows}")
    parser.usage = "merger COMMAND [ARGUMENT ...]"
    parser.epilog = "`merger COMMAND --help` lists a command's flags."
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    if parser.parse_known_args(argv[:1])[0].version:
        from importlib.metadata import version

        emit(f"merger {version('merger')}\n")
        parser.exit()
    if not argv:
        parser.error(f"give a command: {', '.join(_COMMANDS)}")
    what = "flag" if argv[0].startswith("-") else "command"
    parser.reject(argv[0], [*_COMMANDS, "--help", "--version"], what)


@dataclass(frozen=True)
class _Command:
    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]


def _in_module(summary: str, module: str) -> _Command:
    """A command whose module has `add_arguments` and `run`, and is loaded only for it."""

    def run(arguments: argparse.Namespace) -> int:
        try:
            status: int = import_module(module).run(arguments)
        except BrokenPipeError:
            abandon(sys.stdout)
            return STATUS["incomplete"]
        emit("")  # flushes now, while a closed pipe can still be handled
        return status

    return _Command(summary, lambda parser: import_module(module).add_arguments(parser), run)


_COMMANDS = {
    "check": _Command(
        "Search a program for inputs that make it fail.", flags.for_check, commands.check
    ),
    "explain": _Command(
        "Show breakpoint locations and merge formulas beside the source.",
        flags.for_explain,
        commands.explain,
    ),
    "replay": _Command(
        "Run the unmodified program on a saved finding's input.", flags.for_replay, commands.replay
    ),
    "bench": _in_module("Score the search on a suite of C or Python cases.", "merger.cli.bench"),
    "compare": _in_module("Set two batches or two levels side by side.", "merger.cli.compare"),
    "queries": _in_module(
        "Test Python code against the rows of a database table.", "merger.cli.queries"
    ),
    "doctor": _in_module("Check that this machine has what merger needs.", "merger.cli.doctor"),
}
