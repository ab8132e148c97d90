"""What a check is asked to do. Each option is declared here once, with its flag."""

# ruff: noqa: RUF009 (each call in `Options` gives a `field`)

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal, TypeVar, cast, get_args

from merger.checking.flag import Flag
from merger.findings.kinds import selected
from merger.frontend.entries import RULES
from merger.frontend.source import InputError

Coverage = Literal["branch", "error", "context", "path"]
COVERAGE_LEVELS: tuple[Coverage, ...] = get_args(Coverage)
Interpolation = Literal["core", "wp", "auto"]
INTERPOLATIONS: tuple[Interpolation, ...] = get_args(Interpolation)
Strategy = Literal["auto", "dfs", "bfs", "random", "priority", "generational"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
ArrayModel = Literal["auto", "theory", "cells"]
ARRAY_MODELS: tuple[ArrayModel, ...] = get_args(ArrayModel)
Join = Literal["auto", "always", "never"]

SEARCH, PARALLEL = "the search", "in parallel"
STOPPING = "when to stop early, with the results so far"
A_PATH = "a path", bool
_DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
_PUBLISHED = {
    "search": ("dfs", "searches depth first"),
    "interpolation": ("core", "merges by unsat cores"),
    "jobs": (1, "searches in one process"),
    "scheduler": (None, "searches in one process"),
    "seeds": ((), "starts from no sample"),
}
"""The one value that each of these may have beside `paper`, and why."""
_T = TypeVar("_T")


def _option(usage: str, meaning: str, default: Any = None, **traits: Any) -> Any:
    return field(default=default, metadata={"flag": Flag(usage, meaning, default, **traits)})


_search, _stopping, _parallel = (partial(_option, group=g) for g in (SEARCH, STOPPING, PARALLEL))
_c = partial(_option, group="for C", languages=("C",))
_python = partial(_option, group="for Python", languages=("Python",))
_both = partial(_option, group="for C and Python", languages=("C", "Python"))


def _names(text: str) -> tuple[str, ...]:
    if names := tuple(filter(None, map(str.strip, text.split(",")))):
        return names
    raise argparse.ArgumentTypeError("the list is empty")


def _code_point(text: str) -> int:
    try:
        return int(text[2:], 16) if text[:2].lower() in ("0x", "u+") else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 127, 0x7F or U+007F") from None


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of `merger check`. Stored batches know a case's flags in this order."""

    coverage: Coverage = _search("--coverage", "what to cover", "error", choices=COVERAGE_LEVELS)
    paper: bool = _search(
        "--paper", "run the published algorithm: breakpoints, depth first, unsat cores", False
    )
    interpolation: Interpolation = _search(
        "--interpolation",
        "merge by unsat cores, weakest preconditions, or a mix",
        "auto",
        choices=INTERPOLATIONS,
    )
    search: Strategy = _search(
        "--search",
        "the order of the paths; auto is depth first while that makes progress",
        "auto",
        choices=STRATEGIES,
    )
    random_seed: int = _search("--random-seed N", "seeds the search's choices", 0, convert=int)
    arrays: ArrayModel = _search(
        "--arrays", "solve indexing by array theory or cell by cell", "auto", choices=ARRAY_MODELS
    )
    step: bool = _search("--step", "stop at every breakpoint location (slower)", False)
    no_native: bool = _search(
        "--no-native", "make no native runs, as for a comparison of path counts", False
    )
    join: Join = _search(
        "--join", "when to put all paths into one formula", "auto", choices=get_args(Join)
    )
    emit_smt: str | None = _search(
        "--emit-smt DIR",
        "write the queries that reach a solver to DIR, as SMT-LIB",
        takes=A_PATH,
        needs_trust=True,
    )

    time_limit: float = _stopping(
        "--time-limit SECONDS", "stop after so long, or never with `inf`", 60.0, convert=float
    )
    max_paths: int | None = _stopping("--max-paths N", "after N paths", within=(1, None))
    max_findings: int | None = _stopping("--max-findings N", "after N findings", within=(1, None))
    coverage_target: float | None = _stopping(
        "--coverage-target PERCENT",
        "at this share of the branches",
        convert=float,
        takes=("a percentage above 0 and up to 100", lambda share: 0 < share <= 100),
    )

    jobs: int = _parallel("--jobs N", "search in N processes at once", 1, within=(1, 1024))
    scheduler: str | None = _parallel(
        "--scheduler ADDRESS",
        "run on the workers of this Dask scheduler",
        takes=("an address like tcp://host:8786", bool),
        needs_trust=True,
    )

    include_dirs: tuple[str, ...] = _c("-I DIR", "look for headers in DIR", (), only_read=True)
    defines: tuple[str, ...] = _c("-D NAME[=VALUE]", "define a macro", ())
    libraries: tuple[str, ...] = _c(
        "-l NAME",
        "link with a library; calls into it have no model",
        (),
        takes=("a library's name, such as z for libz", partial(re.fullmatch, r":?\w[\w.+-]*")),
    )
    library_dirs: tuple[str, ...] = _c("-L DIR", "look for libraries in DIR", (), only_read=True)
    input_functions: tuple[str, ...] = _c(
        "--input-function NAME", "treat NAME's numeric result as input", ()
    )
    no_input_functions: tuple[str, ...] = _c(
        "--no-input-function NAME", "run NAME, say rand, for real", ()
    )
    entry: str = _c(
        "--entry F",
        "start at F, with its parameters as inputs",
        "main",
        instead="name the function as module.py:function",
    )
    checks: tuple[str, ...] = _c(
        "--checks LIST", "kinds of finding, comma-separated, or `all`", ("default",), convert=_names
    )
    stdin_bytes: int = _c(
        "--stdin-bytes N",
        "try stdin of up to N bytes",
        64,
        within=(0, 65536),
        instead="--max-length bounds what input() returns",
    )
    arg_bytes: int = _c(
        "--arg-bytes N",
        "try up to N bytes in each argument",
        16,
        within=(0, 4096),
        instead="--max-length bounds each argument",
    )
    max_depth: int = _c("--max-depth N", "link up to N structs for --entry", 3, within=(1, 64))
    fail_allocations: bool = _c("--fail-allocations", "let each allocation fail too", False)
    uninitialized: Literal["fault", "input"] = _c(
        "--uninitialized",
        "what unset memory and the results of undefined functions are",
        "fault",
        choices=("fault", "input"),
    )
    seeds: tuple[str, ...] = _c(
        "--seed FILE_OR_DIR", "start from these samples of stdin", (), takes=A_PATH, only_read=True
    )
    max_length: int = _both(
        "--max-length N", "try strings and containers of up to N items", 16, within=(0, 4096)
    )
    max_char: int = _python(
        "--max-char N",
        "the highest code point in input strings, as in U+017F",
        0x17F,
        convert=_code_point,
        within=(0x7F, sys.maxunicode),
    )
    max_int_bits: int = _python(
        "--max-int-bits N", "try integers of up to N bits and a sign", 128, within=(1, 4096)
    )
    script: bool = _python("--script", "run the module as __main__, and call no function", False)
    arg_count: int = _both("--arg-count N", "try up to N arguments in argv", 0, within=(0, 256))
    follow: tuple[str, ...] = _python(
        "--follow MODULE",
        "keep inputs symbolic through MODULE, or a package, too",
        (),
        takes=("a name as `import` does", partial(re.fullmatch, _DOTTED)),
    )
    factories: tuple[str, ...] = _python(
        "--factory CLASS=FUNCTION",
        "make inputs of CLASS by calling FUNCTION",
        (),
        takes=("Class=function", partial(re.fullmatch, f"{_DOTTED}={_DOTTED}")),
    )
    report_raises: bool = _python("--report-raises", "report the target's own `raise` too", False)
    python: str | None = _python(
        "--python PATH", "run the target with this interpreter", takes=A_PATH, needs_trust=True
    )
    allow_effects: bool = _both(
        "--allow-effects",
        "let the target write anywhere, use sockets and start processes",
        False,
        needs_trust=True,
    )
    spec: str | None = _both(
        "--spec FILE", "report calls that break the rules in FILE", takes=A_PATH, only_read=True
    )
    memory_limit: int = _both(
        "--memory-limit MIB", "the most memory for the target", 2048, within=(64, 1 << 30)
    )

    against: str | None = None
    """For Python: `module.py:function`, which the target must behave like."""
    cores: int = 1
    """How many entries of a Python target may be searched at once, unless `jobs` is above 1."""
    keep_calls: bool = False
    """Whether to fill `Report.calls`, for Python."""
    fixes_stdin: bool = False
    """Whether `stdin_bytes` bounds native runs even if it has its default."""
    keep_lines: bool = False
    """Whether to fill `Report.routines`."""
    entry_rules: int = RULES
    """Which rules make the arguments of `entry`. A saved input means a call only under its own."""

    def __post_init__(self) -> None:
        for name, flag in FLAGS.items():
            flag.check(getattr(self, name))
        if not self.time_limit > 0:
            raise InputError("the time limit must be more than zero")
        made = [factory.partition("=")[0] for factory in self.factories]
        if twice := [name for name in made if made.count(name) > 1]:
            raise InputError(f"--factory names {twice[0]} twice")
        refuse_contradictions(self.changed)

    @property
    def changed(self) -> dict[str, Any]:
        """The flags that do not have their defaults."""
        return {n: v for n, v in vars(self).items() if n in FLAGS and v != FLAGS[n].default}

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of finding to look for in C."""
        return selected(self.checks, self.spec)

    @property
    def stepping(self) -> bool:
        """Whether the debugger stops the target at every breakpoint location."""
        return self.step or self.paper

    @property
    def runs_natively(self) -> bool:
        """Any other search than the default one is asked for in order to study it."""
        is_default = self.search == "auto" and self.coverage != "path"
        return is_default and not (self.paper or self.no_native)

    @property
    def joins(self) -> Join:
        if self.paper or self.coverage == "path":
            return "never"
        return "never" if self.join == "auto" and self.search != "auto" else self.join

    @property
    def may_lengthen_arguments(self) -> bool:
        """Whether a C program may ask for more than `arg_bytes`."""
        return "arg_bytes" not in self.changed

    def subset(self, settings: type[_T]) -> _T:
        """The dataclass `settings` of a lower layer, filled from the options of the same names."""
        names = (each.name for each in fields(cast(Any, settings)))
        return settings(**{name: getattr(self, name) for name in names})


FLAGS: dict[str, Flag] = {
    each.name: replace(each.metadata["flag"], dest=each.name)
    for each in fields(Options)
    if each.metadata
}


def refuse_contradictions(given: Mapping[str, Any]) -> None:
    for name, (value, why) in _PUBLISHED.items() if given.get("paper") else ():
        if given.get(name, value) != value:
            other = f" {given[name]}" if value else ""
            raise InputError(f"--paper {why}, so it cannot go with {FLAGS[name].word}{other}")
