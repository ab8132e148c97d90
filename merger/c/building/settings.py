"""What decides how a C program is built and confined."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from merger.debugger.tools import RunLimits
from merger.frontend.c.harness import INCLUDE, CommandLine, Harness
from merger.frontend.c.syntax import preprocess
from merger.frontend.source import InputError


@dataclass(frozen=True)
class Settings:
    """Each means what it does in `merger.Options`."""

    entry: str
    include_dirs: tuple[str, ...]
    defines: tuple[str, ...]
    libraries: tuple[str, ...]
    library_dirs: tuple[str, ...]
    input_functions: tuple[str, ...]
    no_input_functions: tuple[str, ...]
    stdin_bytes: int
    arg_count: int
    arg_bytes: int
    may_lengthen_arguments: bool
    max_length: int
    max_depth: int
    entry_rules: int
    fail_allocations: bool
    uninitialized: str
    kinds: tuple[str, ...]
    spec: str | None
    coverage: str
    stepping: bool
    memory_limit: int
    allow_effects: bool

    def limits(self, seconds: float, poll: Callable[[], None] = lambda: None) -> RunLimits:
        return RunLimits(seconds, poll, self.memory_limit, self.allow_effects)

    def command_line(self, harness: Harness) -> CommandLine:
        """The bounds that the user has set win over those that the program suggests."""
        own = harness.command_line
        count = self.arg_count or own.count
        if not self.may_lengthen_arguments:
            return CommandLine(count, own.gaps, self.arg_bytes)
        return CommandLine(count, own.gaps + own.size_gaps, max(self.arg_bytes, own.size))

    def common_flags(self) -> list[str]:
        """Those that every file is preprocessed with."""
        return [*preprocess.options(self.include_dirs, self.defines), f"-idirafter{INCLUDE}"]

    def link_flags(self) -> list[str]:
        """Targets get no LD_LIBRARY_PATH, so each folder is recorded in the program too."""
        flags = []
        for folder in self.library_dirs:
            if not os.path.isdir(folder):
                raise InputError(f"-L {folder}: there is no such folder")
            place = os.path.abspath(folder)
            is_special = re.search(r":|\$\{?(ORIGIN|LIB|PLATFORM)", place)
            if is_special and any(Path(place).glob("*.so*")):
                raise InputError(
                    f"-L {folder}: the dynamic loader gives `:` and `$` a meaning in a path"
                )
            flags += [f"-L{place}", "-Xlinker", f"-rpath={place}"]
        return flags + [f"-l{name}" for name in self.libraries]
