"""Builds the unmodified program, and runs it under gcc's sanitizers or valgrind.

Compiling starts before the front end is loaded, so what needs that is imported late.
"""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from debugger.c.objects import compile_object
from debugger.c.protocol import LARGEST_OBJECT
from debugger.c.symptoms import Symptom, of_sanitizers, of_valgrind
from debugger.tools import Patience, gcc, run_target
from frontend import limits
from frontend.source import InputError

if TYPE_CHECKING:
    from debugger.c.given import Given
    from frontend.c import ir
    from frontend.c.library import Library

# Sanitizers in older gccs fail at random in a position-independent program on newer kernels.
# With DWARF 5, some versions of addr2line take a line in a header for one in its includer.
_PLAIN = "-gdwarf-4", "-g1", "-fno-pie", "-no-pie"
_SANITIZED = (
    *_PLAIN,
    "-fsanitize=address,bounds,null,unreachable",
    "-fsanitize=integer-divide-by-zero,signed-integer-overflow,shift,float-divide-by-zero",
    *("-fno-sanitize-recover=all", "-fsanitize-recover=float-divide-by-zero"),
)
# Symbolising in the process would read libc's debug files, which takes longer than all the rest.
OPTIONS = {
    "ASAN_OPTIONS": "symbolize=0:detect_leaks=0:handle_abort=1:handle_sigill=1:print_legend=0:"
    "detect_stack_use_after_return=1:verify_asan_link_order=0:print_summary=0:"
    f"allocator_may_return_null=1:max_allocation_size_mb={LARGEST_OBJECT >> 20}",
    "UBSAN_OPTIONS": "symbolize=0",
}
# A stale copy of a pointer on the stack would hide its leak. The lowered run rules out a live one.
_FOR_LEAKS = {
    "ASAN_OPTIONS": OPTIONS["ASAN_OPTIONS"] + ":detect_leaks=1:fast_unwind_on_malloc=0",
    "LSAN_OPTIONS": "use_stacks=0:use_registers=0",
}
_VALGRIND = (
    *("-q", "--read-inline-info=no", "--vgdb=no", "--leak-check=no", "--num-callers=50"),
    *("--exit-on-first-error=yes", "--error-exitcode=1", "--command-line-only=yes"),
)

Tool = Literal["sanitizers", "leak sanitizer", "valgrind"]


@dataclass(frozen=True)
class Outcome:
    symptoms: tuple[Symptom, ...]
    output: str
    """The end of what the run wrote to stderr."""
    endless: bool
    """It was still running when its time was up."""


class Original:
    """Compiling starts at once, on `pool`, since it needs nothing from the front end.

    `sources` has each path's flags, and `texts` what the preprocessor makes of it. The linker gets
    to see and to replace the functions in `exposed`, even static ones.
    """

    def __init__(
        self,
        sources: Mapping[str, Sequence[str]],
        texts: Mapping[str, Future[str]],
        exposed: Sequence[str],
        scratch: Path,
        pool: Executor,
    ) -> None:
        names = filter(str.isidentifier, exposed)
        self._prologue = "".join(f'__asm__(".weak {name}");\n' for name in names)
        self._scratch, self.binary = scratch, scratch / "original"
        self._sources, self._texts = sources, texts
        self._compiled = [pool.submit(self._compile, self.binary, path) for path in sources]
        self._stand_ins: Callable[[bool], list[str]] = lambda sanitized: []

    def link(
        self, program: ir.Program, library: Library, entry: str, libraries: Sequence[str] = ()
    ) -> None:
        from debugger.c.standins import link_inputs

        self._stand_ins = lambda sanitized: [
            *link_inputs(program, library, entry, self._scratch, sanitized),
            *libraries,
        ]
        self._link(self.binary, [compiled.result() for compiled in self._compiled])

    @property
    def objects(self) -> dict[str, str]:
        """By source file."""
        return {p: made.result() for p, made in zip(self._sources, self._compiled, strict=True)}

    def compile_variant(self, binary: Path, path: str, prologue: str) -> str:
        """An object for another sanitized program, in which each call in the source stays one."""
        return self._compile(binary, path, prologue, "-O0", "-fno-builtin", "-fno-lto")

    def link_variant(self, binary: Path, objects: Sequence[str]) -> None:
        self._link(binary, objects)

    def run_variant(self, binary: Path, given: Given, patience: Patience) -> str:
        from debugger.c.standins import stage

        launch = stage(given, self._scratch)
        words = list(map(os.fsdecode, launch.arguments))
        return run_target(binary, words, launch.stdin, launch.environment | OPTIONS, patience)

    def run(self, given: Given, patience: Patience, tool: Tool = "sanitizers") -> Outcome:
        """Without valgrind on the machine, a run under it has no symptoms."""
        from debugger.c.standins import stage

        launch = stage(given, self._scratch)
        program, words = self.binary, list(map(os.fsdecode, launch.arguments))
        more = launch.environment | OPTIONS | (_FOR_LEAKS if tool == "leak sanitizer" else {})
        if tool == "valgrind":
            if (script := self._under_valgrind) is None:
                return Outcome((), "", endless=False)
            program, words = script, [*_VALGRIND, str(self._plain), *words]
        started = time.monotonic()
        output = run_target(program, words, launch.stdin, more, patience)
        endless = time.monotonic() - started >= patience.seconds
        if tool == "valgrind":
            return Outcome(tuple(of_valgrind(output, self._plain)), output, endless)
        return Outcome(tuple(of_sanitizers(output, self.binary)), output, endless)

    @cached_property
    def _under_valgrind(self) -> Path | None:
        """A target runs beside its own file, so valgrind gets a name in the scratch folder."""
        if (found := shutil.which("valgrind.bin") or shutil.which("valgrind")) is None:
            return None
        link = self._scratch / "valgrind"
        link.symlink_to(os.path.abspath(found))
        return link

    @cached_property
    def _plain(self) -> Path:
        binary = self._scratch / "plain"
        self._link(binary, [self._compile(binary, path) for path in self._sources])
        return binary

    def _flags(self, binary: Path) -> Sequence[str]:
        return _PLAIN if binary.name == "plain" else _SANITIZED

    def _compile(self, binary: Path, path: str, prologue: str = "", *more: str) -> str:
        output = Path(f"{binary}{list(self._sources).index(path)}.o")
        flags, text = [*self._flags(binary), *self._sources[path]], self._texts[path].result()
        compile_object(
            path, [*flags, *more], text, self._prologue + prologue, output, self._scratch
        )
        return str(output)

    def _link(self, binary: Path, objects: Sequence[str]) -> None:
        inputs = [*objects, *self._stand_ins(self._flags(binary) == _SANITIZED), "-lm"]
        if errors := gcc([*self._flags(binary), "-o", str(binary), *inputs], self._scratch):
            if "relocation truncated to fit" in errors:
                raise limits.STATIC_OBJECT.refusal("link error")
            causes = re.search(r"(undefined|multiple|cannot find)[^;\n]*", errors)
            raise InputError(f"link error: {causes[0] if causes else errors.splitlines()[0]}")
