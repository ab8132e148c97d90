"""Builds the unmodified program under gcc's sanitizers, runs it, and reads what they report."""

from __future__ import annotations

import os
import re
import subprocess
from array import array
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from debugger.tools import Patience, cached, gcc, require, run_target
from frontend.c import ir
from frontend.c.library import BLOCKED, Library
from frontend.c.syntax.preprocess import as_argument
from frontend.source import InputError

_SUPPORT = Path(__file__).with_name("replay_support.c")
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
_STAND_INS = {
    "time": "merger_time",
    "__VERIFIER_assume": "merger_assume",
    "sleep": "merger_skip",
    "usleep": "merger_skip",
    **dict.fromkeys(("fopen", "fopen64"), "merger_fopen"),
    **dict.fromkeys(("open", "open64"), "merger_open"),
}
# `free` takes the bytes before its argument for a block's header, and they may happen to fit one.
_NOT_FROM_MALLOC = r"^alloc-dealloc-mismatch|^attempting double-free.*(in stack of|global variable)"
_NONDET = "bool char uchar short ushort int uint unsigned long ulong longlong ulonglong size_t"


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

    The linker gets to see and to replace the functions in `exposed`, even static ones.
    """

    def __init__(
        self,
        paths: Sequence[str],
        flags: Sequence[str],
        exposed: Sequence[str],
        scratch: Path,
        pool: Executor,
    ) -> None:
        if names := [name for name in exposed if name.isidentifier()]:
            header = scratch / "exposed.h"
            header.write_text("".join(f'__asm__(".weak {name}");\n' for name in names))
            flags = [*flags, "-include", str(header)]
        self._scratch, self._binary = scratch, scratch / "original"
        self._objects = [str(scratch / f"original{index}.o") for index in range(len(paths))]
        self._compiled = []
        for path, output in zip(paths, self._objects, strict=True):
            arguments = [*_FLAGS, *flags, "-c", "-x", "c", as_argument(path), "-o", output]
            if os.path.isfile(path):  # the front end refuses a pipe, for which gcc would wait
                self._compiled.append(pool.submit(gcc, arguments, scratch))

    def link(self, program: ir.Program, library: Library, entry: str) -> None:
        for compiled in self._compiled:
            if errors := compiled.result():
                lines = errors.splitlines()
                raise InputError(next((line for line in lines if "error" in line), lines[0]))
        script = self._scratch / "replay.ld"
        script.write_text(_linker_script(program, library, entry))
        inputs = [*self._objects, str(self._support()), str(script), "-lm"]
        flags = [*_FLAGS, "-o", str(self._binary)]
        if errors := gcc([*flags, *inputs], self._scratch):
            causes = re.search(r"(undefined|multiple|cannot find)[^;\n]*", errors)
            raise InputError(f"link error: {causes[0] if causes else errors.splitlines()[0]}")

    def run(self, stdin: bytes, values: Sequence[int], patience: Patience) -> Outcome:
        (self._scratch / "witness.values").write_bytes(array("Q", values).tobytes())
        (self._scratch / "witness.stdin").write_bytes(stdin)
        output = run_target(self._binary, (), self._scratch / "witness.stdin", _OPTIONS, patience)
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
        command = [require("addr2line"), "-e", str(self._binary), *addresses]
        lines = os.fsdecode(subprocess.run(command, capture_output=True).stdout).splitlines()
        found = (
            re.fullmatch(r"(.*):([1-9]\d*)(?: \(discriminator \d+\))?", line) for line in lines
        )
        return tuple((match[1], int(match[2])) for match in found if match)

    def _support(self) -> Path:
        def compile_to(target: Path) -> None:
            flags = ["-O1", "-fno-pie", "-fsanitize=address"]
            if errors := gcc([*flags, "-c", str(_SUPPORT), "-o", str(target)], self._scratch):
                raise InputError(f"gcc cannot compile merger's runtime: {errors.splitlines()[0]}")

        return cached("replay_support.o", _SUPPORT.read_text(), compile_to, self._scratch)


def _linker_script(program: ir.Program, library: Library, entry: str) -> str:
    """Hidden names leave the sanitizers' own calls of the C library alone."""
    names = {} if entry == "main" else {"main": "merger_main", "merger_entry": entry}
    for external in filter(lambda item: item.is_function, program.externals):
        name, effects = external.name, library.effects(external)
        if effects.wrapped:
            names |= {name: _STAND_INS[name]} if name in _STAND_INS else {}
        elif effects.role in ("source", "blocked"):
            names[name] = "merger_value" if effects.role == "source" else "merger_blocked"
    # Code that the lowered program leaves out may call these too.
    spare = dict.fromkeys(BLOCKED, "merger_blocked")
    spare |= {name: value for name, value in _STAND_INS.items() if name != "time"}
    spare |= {f"__VERIFIER_nondet_{type}": "merger_value" for type in _NONDET.split()}
    spare |= dict.fromkeys(library.input_functions, "merger_value")
    lines = [f'HIDDEN("{name}" = "{value}");' for name, value in names.items()]
    lines += [f'PROVIDE_HIDDEN("{n}" = "{value}");' for n, value in spare.items() if n not in names]
    return "\n".join(lines) + "\n"
