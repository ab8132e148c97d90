"""Builds the unmodified program under gcc's sanitizers, runs it, and reads what they report."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from debugger.c.given import Given
from debugger.c.standins import link_inputs, stage
from debugger.tools import Patience, gcc, require, run_target
from frontend.c import ir
from frontend.c.library import Library
from frontend.c.syntax.preprocess import as_argument
from frontend.source import InputError

# Sanitizers in older gccs fail at random in a position-independent program on newer kernels.
# With DWARF 5, some versions of addr2line take a line in a header for one in its includer.
_FLAGS = (
    *("-gdwarf-4", "-g1", "-fno-pie", "-no-pie", "-fno-sanitize-recover=all"),
    "-fsanitize=address,bounds,null,unreachable",
    "-fsanitize=integer-divide-by-zero,signed-integer-overflow,shift",
)
# Symbolising in the process would read libc's debug files, which takes longer than all the rest.
_OPTIONS = {
    "ASAN_OPTIONS": "symbolize=0:detect_leaks=0:handle_abort=1:handle_sigill=1:print_legend=0:"
    "detect_stack_use_after_return=1:verify_asan_link_order=0:print_summary=0",
    "UBSAN_OPTIONS": "symbolize=0",
}
# `free` takes the bytes before its argument for a block's header, and they may happen to fit one.
_NOT_FROM_MALLOC = r"^alloc-dealloc-mismatch|^attempting double-free.*(in stack of|global variable)"


@dataclass(frozen=True)
class Symptom:
    """A fatal report. `places` are real paths and lines in the program, innermost first."""

    tool: str
    text: str
    places: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Outcome:
    symptom: Symptom | None
    output: str
    """The end of what the run wrote to stderr."""


class Original:
    """Compiling starts at once, on `pool`, since it needs nothing from the front end.

    `sources` has each path's flags. The linker gets to see and to replace the functions in
    `exposed`, even static ones.
    """

    def __init__(
        self,
        sources: Mapping[str, Sequence[str]],
        exposed: Sequence[str],
        scratch: Path,
        pool: Executor,
    ) -> None:
        flags: list[str] = []
        if names := [name for name in exposed if name.isidentifier()]:
            header = scratch / "exposed.h"
            header.write_text("".join(f'__asm__(".weak {name}");\n' for name in names))
            flags = ["-include", str(header)]
        self._scratch, self.binary = scratch, scratch / "original"
        self._objects = [str(scratch / f"original{index}.o") for index in range(len(sources))]
        self._compiled = []
        for (path, own), output in zip(sources.items(), self._objects, strict=True):
            arguments = [*_FLAGS, *own, *flags, "-c", "-x", "c", as_argument(path), "-o", output]
            if os.path.isfile(path):  # the front end refuses a pipe, for which gcc would wait
                self._compiled.append(pool.submit(gcc, arguments, scratch))

    def link(
        self, program: ir.Program, library: Library, entry: str, libraries: Sequence[str] = ()
    ) -> None:
        for compiled in self._compiled:
            if errors := compiled.result():
                lines = errors.splitlines()
                raise InputError(next((line for line in lines if "error" in line), lines[0]))
        stand_ins = link_inputs(program, library, entry, self._scratch, sanitized=True)
        inputs = [*self._objects, *stand_ins, *libraries, "-lm"]
        flags = [*_FLAGS, "-o", str(self.binary)]
        if errors := gcc([*flags, *inputs], self._scratch):
            causes = re.search(r"(undefined|multiple|cannot find)[^;\n]*", errors)
            raise InputError(f"link error: {causes[0] if causes else errors.splitlines()[0]}")

    def run(self, given: Given, patience: Patience) -> Outcome:
        launch = stage(given, self._scratch)
        words = list(map(os.fsdecode, launch.arguments))
        more = launch.environment | _OPTIONS
        output = run_target(self.binary, words, launch.stdin, more, patience)
        return Outcome(self._symptom(output), output)

    def _symptom(self, output: str) -> Symptom | None:
        if report := re.search(
            r"==\d+==ERROR: AddressSanitizer: ([\w -]+?)( on | \(|:|\n)", output
        ):
            trace = output[report.end() :].split("\n\n")[0]
            places = self._places(re.findall(r"#\d+ (0x[0-9a-f]+) +\(.*/original\+0x", trace))
            if report[1] == "ABRT" and re.search(r"Assertion .* failed", output, re.DOTALL):
                return Symptom("the C library", "assertion failed", places)
            if re.search(_NOT_FROM_MALLOC, output[report.start(1) :], re.DOTALL):
                return Symptom("AddressSanitizer", "attempting free outside the heap", places)
            return Symptom("AddressSanitizer", report[1], places)
        reports = re.findall(r"^(.*?):(\d+):(?:\d+:)? runtime error: (.*)$", output, re.MULTILINE)
        if reports:
            file, line, text = reports[-1]
            return Symptom("UndefinedBehaviorSanitizer", text, ((file, int(line)),))
        return None

    def _places(self, addresses: list[str]) -> tuple[tuple[str, int], ...]:
        if not addresses:
            return ()
        command = [require("addr2line"), "-e", str(self.binary), *addresses]
        lines = os.fsdecode(subprocess.run(command, capture_output=True).stdout).splitlines()
        found = (
            re.fullmatch(r"(.*):([1-9]\d*)(?: \(discriminator \d+\))?", line) for line in lines
        )
        return tuple((match[1], int(match[2])) for match in found if match)
