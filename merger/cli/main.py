"""The `merger` command.

Only the chosen command's module is loaded, and only once its flags are parsed, so that help and
usage errors are instant.
"""

from __future__ import annotations

import argparse
import gc
import math
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import FrameType
from typing import NoReturn

from merger.checking.cpython import rare_collections
from merger.checking.flag import Flag
from merger.checking.report import STATUS
from merger.cli import config
from merger.cli.flags import COMMANDS
from merger.cli.parsing import Parser
from merger.findings.safe import printable_lines
from merger.frontend.source import InputError
from merger.reports.terminal.streams import complain, emit

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` (by default the process's own) and return its exit status."""
    with _signals_interrupt(), rare_collections():
        try:
            return run(sys.argv[1:] if argv is None else argv)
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
        finally:
            if argv is None:  # the process is about to end, so a last collection is wasted
                gc.freeze()


def run(argv: Sequence[str]) -> int:
    """Raises InputError for bad input."""
    arguments = parse(argv)
    with config.blamed(arguments):
        for flag in arguments.flags:
            flag.check(arguments.given.get(flag.name))
        status: int = import_module(f"merger.cli.{argv[0]}").run(arguments)
    return status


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


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The value of each of the command's `flags`. `given` has those that are no mere defaults, and
    `configured` the settings among them that come from the file `config`."""
    if not argv or argv[0] not in COMMANDS:
        _answer_without_command(argv)
    summary, flags, statuses = COMMANDS[argv[0]]
    epilog = statuses and f"exit status: {statuses}"
    parser = Parser(f"merger {argv[0]}", flags, description=summary, epilog=epilog)
    typed = parser.given(argv[1:])
    file, configured = config.settings_for(argv[0], typed)
    given = {name: setting.value for name, setting in configured.items()} | typed
    if missing := [flag for flag in flags if flag.required and flag.name not in given]:
        words = (flag.word if flag.word.startswith("-") else flag.metavar for flag in missing)
        parser.error(f"the following arguments are required: {', '.join(words)}")
    values = {flag.name: flag.default for flag in flags} | given | {"config": file}
    return argparse.Namespace(**values, flags=flags, given=given, configured=configured)


def _answer_without_command(argv: Sequence[str]) -> NoReturn:
    rows = "\n".join(f"  {name:9} {command.summary}" for name, command in COMMANDS.items())
    parser = Parser(
        "merger",
        [Flag("--version", "print the version and exit", False)],
        usage="merger COMMAND [ARGUMENT ...]",
        description=f"Find bugs in C and Python programs.\n\ncommands:\n{rows}",
        epilog="`merger COMMAND --help` lists a command's flags.",
    )
    if parser.parse_known_args(argv[:1])[0].version:
        from importlib.metadata import version

        emit(f"merger {version('merger')}\n")
        parser.exit()
    if not argv:
        parser.error(f"give a command: {', '.join(COMMANDS)}")
    parser.reject(argv[0], [*COMMANDS, "--help", "--version"], "command")
