"""What a check is asked to do."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Literal, TypeVar, get_args

from merger.findings.kinds import selected
from merger.frontend.source import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Settings = TypeVar("_Settings", bound="DataclassInstance")

Coverage = Literal["branch", "error", "context", "path"]
COVERAGE_LEVELS: tuple[Coverage, ...] = get_args(Coverage)
Interpolation = Literal["core", "wp", "auto"]
INTERPOLATIONS: tuple[Interpolation, ...] = get_args(Interpolation)
Strategy = Literal["auto", "dfs", "bfs", "random", "priority", "generational"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
ArrayModel = Literal["auto", "theory", "cells"]
ARRAY_MODELS: tuple[ArrayModel, ...] = get_args(ArrayModel)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of `merger check`; see `merger.checking.languages` for those of one language."""

    coverage: Coverage = "error"
    interpolation: Interpolation = "auto"
    """How refutations become merge formulas."""
    search: Strategy = "auto"
    """The order in which the execution tree's open nodes are visited."""
    random_seed: int = 0
    arrays: ArrayModel = "auto"
    """How an access at an index that depends on input is put to the solver."""
    jobs: int = 1
    """How many executors search at once."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers run the executors."""
    spec: str | None = None
    """The path of a file with interface specifications."""
    max_paths: int | None = None
    max_findings: int | None = None
    coverage_target: float | None = None
    """The percentage of the branches at which to stop."""
    step: bool = False
    paper: bool = False
    """Whether to run the published algorithm, and nothing else that prunes, joins or guesses."""
    time_limit: float = 60.0
    """Seconds for the whole check, building included. May be infinite."""
    checks: tuple[str, ...] = ("default",)
    """Kinds of finding, `default` or `all`."""
    entry: str = "main"
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    """As for gcc's -l."""
    library_dirs: tuple[str, ...] = ()
    input_functions: tuple[str, ...] = ()
    """More functions whose numeric result is input."""
    no_input_functions: tuple[str, ...] = ()
    """Built-in sources of values, such as `rand`, that are to run for real."""
    stdin_bytes: int = 64
    max_length: int = 16
    """Of each string, buffer and container in the input, other than stdin."""
    max_depth: int = 3
    """The most nodes in a chain of linked structs that an entry function gets."""
    max_char: int = 0x17F
    """The highest code point in input strings."""
    max_int_bits: int = 128
    """Input integers of Python lie between -2**N and 2**N, both left out."""
    arg_count: int = 0
    """The most command-line arguments, after the program's name."""
    arg_bytes: int = 16
    """The most bytes in each argument of a C program."""
    fail_allocations: bool = False
    """Whether each allocation may also fail."""
    seeds: tuple[str, ...] = ()
    """Files, or folders of files, whose bytes are tried as stdin first."""
    python: str | None = None
    """The interpreter that runs the target; by default merger's own."""
    follow: tuple[str, ...] = ()
    """More modules or packages through which inputs stay symbolic."""
    factories: tuple[str, ...] = ()
    """Each is `Class=function`: inputs of that class are what the function returns."""
    report_raises: bool = False
    """Whether an exception from the target's own `raise` is a finding too."""
    script: bool = False
    """Whether to run the module as `__main__` instead of calling its functions."""
    allow_effects: bool = False
    """Whether the target may write anywhere, open sockets and start processes."""
    memory_limit: int = 2048
    """In MiB, for the target's process."""
    keep_calls: bool = False
    """Whether to fill `Report.calls`."""
    keep_lines: bool = False
    """Whether to fill `Report.routines`."""

    def __post_init__(self) -> None:
        if self.coverage not in COVERAGE_LEVELS:
            levels = ", ".join(COVERAGE_LEVELS)
            raise InputError(f"unknown coverage level {self.coverage!r}; choose from {levels}")
        for what, given, names in (
            ("interpolation", self.interpolation, INTERPOLATIONS),
            ("search strategy", self.search, STRATEGIES),
            ("array model", self.arrays, ARRAY_MODELS),
        ):
            if given not in names:
                raise InputError(f"unknown {what} {given!r}; choose from {', '.join(names)}")
        for flag, count in ("--max-paths", self.max_paths), ("--max-findings", self.max_findings):
            if count is not None and count < 1:
                raise InputError(f"{flag} must be at least 1, not {count}")
        if self.coverage_target is not None and not 0 < self.coverage_target <= 100:
            raise InputError("--coverage-target must be a percentage above 0 and up to 100")
        for flag, text in ("--scheduler", self.scheduler), ("--spec", self.spec):
            if text == "":
                raise InputError(f"the value of {flag} is empty")
        if not self.time_limit > 0:
            raise InputError("the time limit must be more than zero")
        if not 0 <= self.stdin_bytes <= MAX_STDIN_BYTES:
            raise InputError(f"the bound on stdin must be from 0 to {MAX_STDIN_BYTES} bytes")
        for flag, value, least, most in (
            ("--jobs", self.jobs, 1, 1024),
            ("--max-length", self.max_length, 0, 4096),
            ("--max-depth", self.max_depth, 1, 64),
            ("--max-char", self.max_char, 0x7F, sys.maxunicode),
            ("--max-int-bits", self.max_int_bits, 1, 4096),
            ("--arg-count", self.arg_count, 0, 256),
            ("--arg-bytes", self.arg_bytes, 0, 4096),
            ("--memory-limit", self.memory_limit, 64, 1 << 30),
        ):
            if not least <= value <= most:
                raise InputError(f"{flag} must be from {least} to {most}, not {value}")
        if "" in self.seeds:
            raise InputError("--seed needs the path of a file or a folder")
        for library in self.libraries:
            if not re.fullmatch(r":?\w[\w.+-]*", library):
                raise InputError(f"-l takes a library's name, such as z for libz, not {library!r}")
        if self.python == "":
            raise InputError("--python needs the path of an interpreter")
        for module in self.follow:
            if not _is_dotted_name(module):
                raise InputError(f"--follow takes a name as `import` does, not {module!r}")
        made = [factory.partition("=")[0] for factory in self.factories]
        for factory in self.factories:
            name, _, function = factory.partition("=")
            if not (_is_dotted_name(name) and _is_dotted_name(function)):
                raise InputError(f"--factory takes Class=function, not {factory!r}")
            if made.count(name) > 1:
                raise InputError(f"--factory names {name} twice")

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of finding to look for in C."""
        return selected(self.checks, self.spec)

    @property
    def stepping(self) -> bool:
        """Whether the debugger stops the target at every breakpoint location."""
        return self.step or self.paper

    @property
    def may_lengthen_arguments(self) -> bool:
        """Whether a C program may ask for more than `arg_bytes`."""
        return self.arg_bytes == Options.arg_bytes

    def subset(self, settings: type[_Settings]) -> _Settings:
        """The dataclass `settings` of a lower layer, filled from the options of the same names."""
        return settings(**{each.name: getattr(self, each.name) for each in fields(settings)})


MAX_STDIN_BYTES = 65536


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
