"""Each command's flags. Help and usage errors need nothing else, so this imports little."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from merger.checking.flag import Flag
from merger.checking.options import A_PATH, COVERAGE_LEVELS, FLAGS, PARALLEL, SEARCH, STOPPING
from merger.checking.report import STATUS
from merger.database.request import Request
from merger.reports.formats.files import FORMS, PRINTED

DEFAULT_OUT = Path("merger-out")
_STATUSES = ", ".join(f"{number} {name}" for name, number in STATUS.items())
_OUTPUT = "the output"
_EVERYDAY = (
    *("time_limit", "max_length", "format", "out", "jobs"),
    *("entry", "checks", "stdin_bytes", "include_dirs", "defines", "project", "emit_tests"),
)


class Command(NamedTuple):
    """The module of its name has its `run`."""

    summary: str
    flags: Sequence[Flag]
    statuses: str = _STATUSES


def _under(group: str, *flags: Flag | str) -> list[Flag]:
    """A name stands for the flag of that option."""
    return [replace(FLAGS[each] if isinstance(each, str) else each, group=group) for each in flags]


def _everyday_first(*flags: Flag) -> list[Flag]:
    rest = {flag.name: flag for flag in flags}
    everyday = (rest.pop(name) for name in _EVERYDAY)
    return [*_under("everyday flags", *everyday), *rest.values()]


def _path_of(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the working directory
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def _path(usage: str, meaning: str) -> Flag:
    return Flag(usage, meaning, convert=_path_of)


_CONFIG = _under(
    "defaults",
    _path("--config FILE", "take defaults from this TOML file"),
    Flag("--no-config", "ignore merger.toml and pyproject.toml", False),
)
_FORMAT = Flag("--format", "what to print", "text", choices=("text", "json"), group=_OUTPUT)
_NO_MERGE = Flag("--no-merge", "the same as --coverage path", False, group=SEARCH)
_SEARCHING = [
    Flag(
        "files FILE",
        "the C source files of one program, a compile_commands.json, or one of "
        "module.py:function, module.py:Class.method, module.py, a package's or project's folder, "
        "and the name of an installed package",
        (),
        only_read=True,
    ),
    _NO_MERGE,
    *(flag for flag in FLAGS.values() if flag.group != PARALLEL),
    Flag(
        "-p DIR",
        "read DIR/compile_commands.json",
        dest="project",
        group="for C",
        convert=_path_of,
        languages=("C",),
        only_read=True,
    ),
]
_CHECK = _everyday_first(
    *_SEARCHING,
    *_under(PARALLEL, "jobs", "scheduler"),
    *_under(
        _OUTPUT,
        replace(_FORMAT, choices=PRINTED),
        *(_path(f"--{form} FILE", f"also write {what}") for form, what in FORMS.items()),
        _path(
            "--out DIR",
            "save findings in DIR, and for C a covering test suite and a fuzzing corpus "
            f"(default: findings alone, in {DEFAULT_OUT} for text or --html and otherwise nowhere)",
        ),
        Flag("--stats", "show where the time went, and the solver's work", False),
        Flag("--test-comp", "add Test-Comp's XML suite to --out", False, languages=("C",)),
        Flag("--emit-tests FILE", "write a pytest file", convert=_path_of, languages=("Python",)),
    ),
)
_NOT_FOR_DIFF = "files", "script", "spec", "report_raises", "emit_tests", "arg_count"
_DIFF = [
    Flag("old OLD", "module.py:function or module.py:Class.method", required=True),
    Flag("new NEW", "the one that should behave like it, and gives the types", required=True),
    *(flag for flag in _CHECK if flag.suits("Python") and flag.name not in _NOT_FOR_DIFF),
]
_EXPLAIN = [
    *_SEARCHING,
    *_under(_OUTPUT, _path("--out DIR", "write the CFGs and the execution tree as DOT")),
]
_REPLAY = [
    Flag("finding FINDING", "a saved finding or test", convert=_path_of, required=True),
    Flag("--gdb", "debug the program, stopped at the fault", False, languages=("C",)),
    *_under("", "allow_effects"),
    Flag("--directory DIR", "start relative paths from DIR (default: where the check ran)"),
]

_SELECTION = [
    Flag(
        "suite SUITE_DIR",
        "a folder with Juliet's layout, with SV-COMP's tasks, or with C and Python files that "
        "mark their bugs; or one .set, .yml, .toml, .c or .py (default: the bundled mini suite)",
        only_read=True,
    ),
    *_under(
        "which cases",
        Flag("--cwe N,...", "only the cases of these CWEs"),
        Flag("--match GLOB", "only the cases whose name matches, such as '*fgets*'"),
        Flag("--variant NAME,...", "only these flow variants, as in 01,51-54, or properties"),
        Flag("--sample N", "only N of each family or folder, and each variant", within=(1, None)),
        Flag("--one-per-family", "only one case of each family or folder", False),
        Flag("--sample-seed S", "picks the sample", 0, convert=int),
        Flag("--data-model", "that of SV-COMP's tasks that state none", choices=("LP64",)),
    ),
]
OF_A_BATCH = _under(
    "each check; a batch keeps these to its end",
    Flag(
        "--coverage LEVEL,...",
        f"the levels to compare, of {', '.join(COVERAGE_LEVELS)} (default: error,path)",
    ),
    *("paper", "search", "random_seed", "interpolation", "arrays", "step", "no_native"),
    *("max_paths", "memory_limit", "time_limit"),
    Flag("--apart", "check each case's bad and good half as two programs", False),
    Flag("--repeat N", "run each N times, with seeds from --random-seed up", 1, within=(1, 1000)),
    Flag("--check-memory MIB", "kill one whose own process takes more", 4096, within=(1, None)),
    Flag(
        "--require-complete",
        "a marked Python file without a `complete:` comment needs an exhaustive search too",
        False,
    ),
)
BENCH = [
    *_SELECTION,
    *OF_A_BATCH,
    replace(_NO_MERGE, group=OF_A_BATCH[0].group),
    *_under(
        "the batch",
        Flag(
            "--out DIR",
            "the folder for the results; the same command goes on where it stopped",
            takes=A_PATH,
            required=True,
        ),
        Flag("--jobs N", "checks to run at once (default: one for each core)", within=(1, None)),
        "scheduler",
        Flag("--fresh", "discard the results that --out holds", False),
        Flag("--retry-errors", "run again the checks that ended in an error", False),
    ),
]
COMPARED = {
    "suite": "the baseline: a batch's folder, or DIR:LEVEL for one of its levels. "
    "With --out, a suite to run first, as for `merger bench`",
    "coverage": "the levels to compare (default: all that are there; with --out, error,path)",
    "out": "run the suite into DIR first, and compare its levels. Other flags but --coverage, "
    "--format and --all are for that run",
}
"""The flags of bench that mean something else to compare, with their help."""
_COMPARE = [
    *(replace(flag, help=COMPARED.get(flag.name, flag.help), required=False) for flag in BENCH),
    Flag("candidate OTHER_DIR", "the candidate, in the same form (default: the other levels)"),
    _FORMAT,
    Flag("--all", "list every case and every change in the text", False, group=_OUTPUT),
]

_QUERIES = [
    Flag("targets TARGET", "module.py:function, of one row or a condition", (), required=True),
    *_under(
        "the database",
        Flag(
            "--db URL",
            "sqlite:///file.db or postgresql://user@host/database",
            dest="url",
            required=True,
            needs_trust=True,
        ),
        Flag("--table NAME", "a table or a view, perhaps as schema.name", required=True),
    ),
    *_under(
        STOPPING,
        Flag("--max-queries N", "after N queries", Request.max_queries, convert=int),
        Flag("--max-rows N", "after N fetched rows", Request.max_rows, convert=int),
        "time_limit",
    ),
    *_under(
        "the parameters, where their uses do not show it",
        Flag("--row NAME", "the one that takes the row"),
        Flag("--where NAME", "the one that takes the WHERE condition"),
        Flag("--connection NAME", "the one that takes a connection"),
    ),
    *_under(
        "as for check; the bounds are for the other parameters",
        *("max_length", "max_char", "max_int_bits", "follow", "factories", "report_raises"),
        *("python", "memory_limit"),
    ),
    *_under(
        _OUTPUT,
        _FORMAT,
        _path("--out DIR", f"save findings in DIR (default: {DEFAULT_OUT} for text, else nowhere)"),
    ),
]
_LANGUAGE = Flag("--language", "try only what this language needs", choices=("c", "python"))

COMMANDS = {
    "check": Command("Search a program for inputs that make it fail.", _CHECK + _CONFIG),
    "diff": Command("Find an input on which two Python functions differ.", _DIFF + _CONFIG),
    "explain": Command(
        "Show breakpoint locations and merge formulas beside the source.", _EXPLAIN + _CONFIG
    ),
    "replay": Command(
        "Run the unmodified program on a saved finding's input.",
        _REPLAY,
        "0 not reproduced, 1 reproduced, 2 bad input, 4 internal error",
    ),
    "bench": Command("Score the search on a suite of C or Python cases.", BENCH + _CONFIG, ""),
    "compare": Command(
        "Set two batches or two levels side by side.",
        _COMPARE + _CONFIG,
        "0 no finding is lost, 1 one is, 2 bad input, "
        "3 the candidate lacks a case that had a finding, 4 internal error",
    ),
    "queries": Command(
        "Test Python code against the rows of a database table.", _QUERIES + _CONFIG
    ),
    "doctor": Command(
        "Check that this machine has what merger needs.",
        [_LANGUAGE, _FORMAT, *_CONFIG],
        "0 checks can run, 1 something that they need is broken",
    ),
}
