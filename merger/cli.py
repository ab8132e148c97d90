"""The `merger` command.

The engine and rich are imported by the commands that need them, so that help and usage errors
are instant and a JSON run never loads rich.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass, fields
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from frontend.source import InputError
from merger.languages import FLAGS, language_of, refuse_foreign
from merger.options import COVERAGE_LEVELS, Options
from merger.output.safe import printable_lines
from merger.output.streams import abandon, complain, emit, is_terminal
from merger.report import Progress, Report
from merger.saved import SavedFinding, load, prepare_folder, save, write_atomically

_STATUS = {"clean": 0, "bugs": 1, "bad input": 2, "incomplete": 3, "internal error": 4}
_DEFAULT_OUT = Path("merger-out")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` (by default the process's own) and return its exit status."""
    with _signals_interrupt():
        try:
            command, arguments = _parse(sys.argv[1:] if argv is None else argv)
            return command.run(arguments)
        except InputError as error:
            complain(f"error: {error}")
            return _STATUS["bad input"]
        except KeyboardInterrupt:
            complain("interrupted")
            return _STATUS["incomplete"]
        except Exception as error:
            hint = " (set MERGER_TRACEBACK=1 to see where)"
            if os.environ.get("MERGER_TRACEBACK"):
                import traceback

                hint = ""
                print(printable_lines(traceback.format_exc()), end="", file=sys.stderr)
            complain(f"internal error: {type(error).__name__}: {str(error)[:300]}{hint}")
            return _STATUS["internal error"]


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """Make every request to stop a KeyboardInterrupt, unless the parent had it ignored (nohup)."""
    last = -math.inf

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal last
        # `timeout` and closing terminals signal twice. The echo must not break the clean-up.
        if time.monotonic() - last > 1:
            last = time.monotonic()
            raise KeyboardInterrupt

    heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


# Commands


def _check(arguments: argparse.Namespace) -> int:
    options, as_text = _options(arguments), arguments.format == "text"
    if arguments.out:
        prepare_folder(arguments.out)
    if arguments.emit_tests:
        from merger.python.pytest_file import prepare

        prepare(arguments.emit_tests)

    from merger import check

    with _progress(options) as progress:
        report = check(arguments.files, options, progress=progress)
    folder = arguments.out or (_DEFAULT_OUT if as_text else None)
    files = _save_findings(report, arguments.files, options, folder)
    tests = _write_tests(report, arguments.emit_tests) if arguments.emit_tests else 0
    (_print_text if as_text else _print_json)(report, files, arguments.emit_tests, tests)
    return _STATUS[report.verdict]


def _explain(arguments: argparse.Namespace) -> int:
    options = _options(arguments)
    if arguments.out:
        prepare_folder(arguments.out)

    from merger.explain import explain
    from merger.output.layout import field, show
    from merger.output.summary import summary

    with _progress(options) as progress:
        explanation = explain(arguments.files, options, progress=progress)
    written = []
    for name, dot in (explanation.graphs() if arguments.out else {}).items():
        path = arguments.out / name
        try:
            write_atomically(path, dot)
            written.append(str(path))
        except OSError as error:
            complain(f"warning: cannot write {path}: {error.strerror}")
    emit(printable_lines(explanation.listing()).rstrip("\n") + "\n\n")
    show(summary(explanation.report) + field("graphs", written))
    return _STATUS[explanation.report.verdict]


def _replay(arguments: argparse.Namespace) -> int:
    saved = load(arguments.finding)
    directory = arguments.directory or (saved.directory if saved.needs_directory else None)
    if directory and not (os.path.isdir(directory) and os.access(directory, os.X_OK)):
        raise InputError(
            f"cannot enter {directory}, where the program's paths start; "
            "name its new place with --directory"
        )

    from merger.output.diagnostics import diagnostic
    from merger.output.layout import show
    from merger.output.summary import replay_summary

    with chdir(directory) if directory else nullcontext():
        reproduced, detail, output = _run_again(saved)
        lines = diagnostic(saved.finding) if reproduced else []
    show(lines + replay_summary(reproduced, detail, output))
    return _STATUS["bugs" if reproduced else "clean"]


def _run_again(saved: SavedFinding) -> tuple[bool, str, str]:
    if saved.language == "C":
        from merger.c.replay import replay

        run = replay(saved.sources, saved.options, saved.finding)
        return run.reproduced, run.detail, run.output

    from merger.python import checking

    call = checking.replay(saved.sources[0], saved.options, saved.finding)
    return call.reproduced, call.detail, call.output


def _bench(arguments: argparse.Namespace) -> int:
    from merger.bench.command import run

    try:
        status = run(arguments)
    except BrokenPipeError:
        abandon(sys.stdout)
        return _STATUS["incomplete"]
    emit("")  # flushes now, while a closed pipe can still be handled
    return status


def _progress(options: Options) -> AbstractContextManager[Callable[[Progress], None] | None]:
    if not is_terminal(sys.stderr):
        return nullcontext()

    from merger.output.progress import live_progress

    return live_progress(options.time_limit)


def _save_findings(
    report: Report, sources: Sequence[str], options: Options, folder: Path | None
) -> list[Path | None]:
    """Each finding's file, if it got one. A failure here must not cost the user the report."""
    files: list[Path | None] = [None] * len(report.findings)
    if folder is None:
        return files
    try:
        for index, finding in enumerate(report.findings):
            saved = SavedFinding(
                finding=finding, directory=os.getcwd(), sources=tuple(sources), options=options
            )
            files[index] = save(saved, folder)
    except OSError as error:
        complain(f"warning: cannot save findings in {folder}: {error.strerror}; try --out DIR")
    return files


def _write_tests(report: Report, path: Path) -> int:
    """How many were written. A failure here must not cost the user the report either."""
    from merger.python.pytest_file import write

    try:
        if count := write(report, path):
            return count
        complain(f"warning: no call ran to its end, so {path} was not written")
    except InputError as error:
        complain(f"warning: {error}")
    except OSError as error:
        complain(f"warning: cannot write {path}: {error.strerror}")
    return 0


def _print_json(
    report: Report, files: Sequence[Path | None], test_file: Path | None, tests: int
) -> None:
    document = report.to_json()
    for finding, file in zip(document["findings"], files, strict=True):
        if file:
            finding["saved_as"] = str(file)
    if tests:
        document["tests"] = {"file": str(test_file), "count": tests}
    emit(json.dumps(document, indent=2) + "\n")


def _print_text(
    report: Report, files: Sequence[Path | None], test_file: Path | None, tests: int
) -> None:
    from merger.output.diagnostics import candidates, diagnostic
    from merger.output.layout import field, show
    from merger.output.summary import summary

    lines = []
    for finding, file in zip(report.findings, files, strict=True):
        lines += diagnostic(finding, _replay_command(file) if file else ())
    written = field("tests", [f"{tests:,} written to {test_file}"] if tests else [])
    show(lines + candidates(report.unconfirmed) + summary(report) + written)


def _replay_command(file: Path) -> list[str]:
    """Starts merger the way that the user did, since it need not be on the PATH."""
    import shutil

    script = sys.argv[0]
    if os.path.basename(script) != "merger":
        start = [sys.executable, "-m", "merger"]
    else:
        start = ["merger" if shutil.which("merger") == script else script]
    return [*start, "replay", f"./{file}" if str(file).startswith("-") else str(file)]


# Arguments


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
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
    # Intermixed parsing lets files follow flags, as with gcc, but it loses a leading `--`.
    parse = parser.parse_known_args if "--" in argv else parser.parse_known_intermixed_args
    arguments, unknown = parse(argv[1:])
    if unknown:
        flags = re.findall(r"--[\w-]+", parser.format_usage())
        parser.reject(unknown[0], flags, "flag" if unknown[0].startswith("-") else "argument")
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


def _search_arguments(parser: argparse.ArgumentParser) -> None:
    """A flag that is not given stays None, so that one of the other language can be refused."""
    default = Options()
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="the C source files of one program, or one of module.py:function, "
        "module.py:Class.method, module.py and a package's folder",
    )
    add = parser.add_argument_group("the search").add_argument
    add("--coverage", choices=COVERAGE_LEVELS, help=f"what to cover (default: {default.coverage})")
    add("--no-merge", action="store_true", help="the same as --coverage path")
    add(
        "--time-limit",
        type=float,
        default=default.time_limit,
        metavar="SECONDS",
        help="then stop and give the results so far; `inf` for no limit (default: %(default)g)",
    )
    add("--step", action="store_true", help="stop at every breakpoint location (slower)")

    for language, flags in FLAGS.items():
        add = parser.add_argument_group(f"for {language}").add_argument
        for name, (value, kind, meaning) in _SETTINGS.items():
            if name not in flags:
                continue
            usual = getattr(default, name)
            if kind is bool:
                add(flags[name], dest=name, action="store_true", default=None, help=meaning)
            else:
                action = "append" if usual == () else "store"
                meaning = meaning.format(usual)
                add(flags[name], dest=name, action=action, type=kind, metavar=value, help=meaning)


def _check_arguments(parser: argparse.ArgumentParser) -> None:
    _search_arguments(parser)
    add = parser.add_argument_group("the output").add_argument
    add("--format", choices=("text", "json"), default="text", help="(default: %(default)s)")
    add(
        "--out",
        type=_path,
        metavar="DIR",
        help=f"save findings in DIR (default: {_DEFAULT_OUT} for text, nowhere for json)",
    )
    add("--emit-tests", type=_path, metavar="FILE", help="for Python: write a pytest file")
    parser.epilog = "exit status: " + ", ".join(f"{n} {name}" for name, n in _STATUS.items())


def _explain_arguments(parser: argparse.ArgumentParser) -> None:
    _search_arguments(parser)
    add = parser.add_argument_group("the output").add_argument
    add("--out", type=_path, metavar="DIR", help="write the CFGs and the execution tree as DOT")


def _replay_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("finding", type=_path, metavar="FINDING", help="a file that check saved")
    parser.add_argument(
        "--directory",
        metavar="DIR",
        help="start the program's relative paths from DIR (default: where the check ran)",
    )
    parser.epilog = "exit status: 0 not reproduced, 1 reproduced, 2 bad input, 4 internal error"


def _bench_arguments(parser: argparse.ArgumentParser) -> None:
    from merger.bench.command import add_arguments

    add_arguments(parser)


def _names(text: str) -> tuple[str, ...]:
    if names := tuple(filter(None, map(str.strip, text.split(",")))):
        return names
    raise argparse.ArgumentTypeError("the list is empty")


def _path(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the working directory
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def _code_point(text: str) -> int:
    try:
        return int(text[2:], 16) if text[:2].lower() in ("0x", "u+") else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 127, 0x7F or U+007F") from None


_SETTINGS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "include_dirs": ("DIR", str, "look for headers in DIR"),
    "defines": ("NAME[=VALUE]", str, "define a macro"),
    "input_functions": ("NAME", str, "treat NAME's integer result as input"),
    "no_input_functions": ("NAME", str, "run NAME, say rand, for real"),
    "entry": ("F", str, "start at F (default: {})"),
    "checks": ("LIST", _names, "kinds of finding, or `default` or `all`, comma-separated"),
    "stdin_bytes": ("N", int, "try stdin of up to N bytes (default: {})"),
    "max_length": ("N", int, "try strings and containers of up to N items (default: {})"),
    "max_char": ("N", _code_point, "the highest code point in input strings (default: {:#x})"),
    "script": ("", bool, "run the module as __main__ instead of calling its functions"),
    "arg_count": ("N", int, "try up to N arguments in sys.argv (default: {})"),
    "follow": ("MODULE", str, "keep inputs symbolic through MODULE, or a package, too"),
    "factories": ("CLASS=FUNCTION", str, "make inputs of CLASS by calling FUNCTION"),
    "report_raises": ("", bool, "count the target's own `raise` as a finding too"),
    "python": ("PATH", str, "run the target with this interpreter"),
    "allow_effects": ("", bool, "let the target write anywhere, use sockets and start processes"),
    "memory_limit": ("MIB", int, "the most memory for the target (default: {})"),
}
"""By field of `Options`: the value's name in the help, its type, and the help."""


def _options(arguments: argparse.Namespace) -> Options:
    if arguments.no_merge and arguments.coverage not in (None, "path"):
        raise InputError(f"--no-merge means --coverage path, not --coverage {arguments.coverage}")
    given: dict[str, Any] = {
        field.name: tuple(value) if isinstance(value, list) else value
        for field in fields(Options)
        if (value := getattr(arguments, field.name, None)) is not None
    }
    if arguments.no_merge:
        given["coverage"] = "path"
    if getattr(arguments, "emit_tests", None):
        given["keep_calls"] = True
    refuse_foreign(given, language_of(arguments.files))
    return Options(**given)


@dataclass(frozen=True)
class _Command:
    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]


_COMMANDS = {
    "check": _Command("Search a program for inputs that make it fail.", _check_arguments, _check),
    "explain": _Command(
        "Show breakpoint locations and merge formulas beside the source.",
        _explain_arguments,
        _explain,
    ),
    "replay": _Command(
        "Run the unmodified program on a saved finding's input.", _replay_arguments, _replay
    ),
    "bench": _Command(
        "Score the search on a suite of C or Python cases.", _bench_arguments, _bench
    ),
}
