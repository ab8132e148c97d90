"""Each command's flags, and the options that they add up to."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from merger.checking.languages import FLAGS, language_of, refuse_foreign
from merger.checking.options import (
    ARRAY_MODELS,
    COVERAGE_LEVELS,
    INTERPOLATIONS,
    STRATEGIES,
    Options,
)
from merger.checking.report import STATUS
from merger.frontend.source import InputError
from merger.reports.formats.files import FORMS, PRINTED

DEFAULT_OUT = Path("merger-out")


def _search_arguments(parser: argparse.ArgumentParser) -> None:
    """A flag that is not given stays None, so that one of the other language can be refused."""
    default = Options()
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="the C source files of one program, a compile_commands.json, or one of "
        "module.py:function, "
        "module.py:Class.method, module.py and a package's folder",
    )
    add = parser.add_argument_group("the search").add_argument
    add("--coverage", choices=COVERAGE_LEVELS, help=f"what to cover (default: {default.coverage})")
    add(
        "--interpolation",
        choices=INTERPOLATIONS,
        help="merge by unsat cores, weakest preconditions, or a mix (default: auto)",
    )
    add("--no-merge", action="store_true", help="the same as --coverage path")
    add(
        "--search",
        choices=STRATEGIES,
        help="the order of the paths (default: auto, which is depth-first while that makes "
        "progress, and turns to uncovered code when it does not)",
    )
    add("--random-seed", type=int, metavar="N", help="seeds the search's choices (default: 0)")
    add(
        "--arrays",
        choices=ARRAY_MODELS,
        help="solve indexing by array theory or cell by cell (default: auto, for each access)",
    )
    add("--step", action="store_true", help="stop at every breakpoint location (slower)")

    add = parser.add_argument_group("when to stop early, with the results so far").add_argument
    add(
        "--time-limit",
        type=float,
        default=default.time_limit,
        metavar="SECONDS",
        help="`inf` for no limit (default: %(default)g)",
    )
    add("--max-paths", type=int, metavar="N", help="after N paths")
    add("--max-findings", type=int, metavar="N", help="after N findings")
    add("--coverage-target", type=float, metavar="PERCENT", help="at this share of the branches")

    titles = " and ".join(FLAGS), *FLAGS
    groups = {title: parser.add_argument_group(f"for {title}") for title in titles}
    groups["C"].add_argument(
        "-p", dest="project", type=path_of, metavar="DIR", help="read DIR/compile_commands.json"
    )
    for name, (value, kind, meaning) in _SETTINGS.items():
        owners = [language for language, flags in FLAGS.items() if name in flags]
        add, flag = groups[" and ".join(owners)].add_argument, FLAGS[owners[0]][name]
        usual = getattr(default, name)
        if kind is bool:
            add(flag, dest=name, action="store_true", default=None, help=meaning)
        else:
            action = "append" if usual == () else "store"
            add(
                flag, dest=name, action=action, type=kind, metavar=value, help=meaning.format(usual)
            )


def for_check(parser: argparse.ArgumentParser) -> None:
    _search_arguments(parser)
    add = parser.add_argument_group("in parallel").add_argument
    add("--jobs", type=int, metavar="N", help="executors that search at once (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run them on the workers of this Dask scheduler")
    add = parser.add_argument_group("the output").add_argument
    add("--format", choices=PRINTED, default="text", help="what to print (default: %(default)s)")
    for form, what in FORMS.items():
        add(f"--{form}", type=path_of, metavar="FILE", help=f"also write {what}")
    add(
        "--out",
        type=path_of,
        metavar="DIR",
        help="save findings in DIR, and for C a covering test suite and a fuzzing corpus "
        f"(default: findings alone, in {DEFAULT_OUT} for text or --html and otherwise nowhere)",
    )
    add("--stats", action="store_true", help="show where the time went, and the solver's work")
    add("--test-comp", action="store_true", help="for C: add Test-Comp's XML suite to --out")
    add("--emit-tests", type=path_of, metavar="FILE", help="for Python: write a pytest file")
    parser.epilog = "exit status: " + ", ".join(f"{n} {name}" for name, n in STATUS.items())


def for_explain(parser: argparse.ArgumentParser) -> None:
    _search_arguments(parser)
    add = parser.add_argument_group("the output").add_argument
    add("--out", type=path_of, metavar="DIR", help="write the CFGs and the execution tree as DOT")


def for_replay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "finding", type=path_of, metavar="FINDING", help="a finding or a test that check saved"
    )
    parser.add_argument(
        "--gdb", action="store_true", help="for C: debug the program, stopped at the fault"
    )
    parser.add_argument(
        "--allow-effects",
        action="store_true",
        help="let the program change files, open sockets and start processes",
    )
    parser.add_argument(
        "--directory",
        metavar="DIR",
        help="start the program's relative paths from DIR (default: where the check ran)",
    )
    parser.epilog = "exit status: 0 not reproduced, 1 reproduced, 2 bad input, 4 internal error"


def _names(text: str) -> tuple[str, ...]:
    if names := tuple(filter(None, map(str.strip, text.split(",")))):
        return names
    raise argparse.ArgumentTypeError("the list is empty")


def path_of(text: str) -> Path:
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
    "libraries": ("NAME", str, "link with a library; calls into it have no model"),
    "library_dirs": ("DIR", str, "look for libraries in DIR"),
    "input_functions": ("NAME", str, "treat NAME's numeric result as input"),
    "no_input_functions": ("NAME", str, "run NAME, say rand, for real"),
    "entry": ("F", str, "start at F, with its parameters as inputs (default: {})"),
    "checks": ("LIST", _names, "kinds of finding, or `default` or `all`, comma-separated"),
    "stdin_bytes": ("N", int, "try stdin of up to N bytes (default: {})"),
    "arg_bytes": ("N", int, "try up to N bytes in each argument (default: {})"),
    "max_depth": ("N", int, "link up to N structs in a row for --entry (default: {})"),
    "fail_allocations": ("", bool, "let each allocation fail too"),
    "seeds": ("FILE_OR_DIR", str, "start from these samples of stdin, or this fuzzing corpus"),
    "max_length": ("N", int, "try strings, buffers and containers of up to N items (default: {})"),
    "max_char": ("N", _code_point, "the highest code point in input strings (default: {:#x})"),
    "max_int_bits": ("N", int, "try integers of up to N bits and a sign (default: {})"),
    "script": ("", bool, "run the module as __main__ instead of calling its functions"),
    "arg_count": ("N", int, "try up to N command-line arguments (default: {})"),
    "follow": ("MODULE", str, "keep inputs symbolic through MODULE, or a package, too"),
    "factories": ("CLASS=FUNCTION", str, "make inputs of CLASS by calling FUNCTION"),
    "report_raises": ("", bool, "count the target's own `raise` as a finding too"),
    "python": ("PATH", str, "run the target with this interpreter"),
    "allow_effects": ("", bool, "let the target write anywhere, use sockets and start processes"),
    "spec": ("FILE", str, "report calls that break the specifications in FILE"),
    "memory_limit": ("MIB", int, "the most memory for the target (default: {})"),
}
"""By field of `Options`: the value's name in the help, its type, and the help."""


def targets_of(arguments: argparse.Namespace) -> list[str]:
    project: Path | None = arguments.project
    if project is None and not arguments.files:
        raise InputError("give a FILE to check, or a project's build folder with -p")
    if project and project.suffix != ".json":
        project /= "compile_commands.json"
    return [*([str(project)] if project else []), *arguments.files]


def options_of(arguments: argparse.Namespace) -> Options:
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
    if getattr(arguments, "lcov", None):
        given["keep_lines"] = True
    refuse_foreign(given, language_of(targets_of(arguments)))
    return Options(**given)
