"""Builds the unmodified program, and runs it under gcc's sanitizers or valgrind.

Compiling starts before the front end is loaded, so what needs that is imported late.
"""

from __future__ import annotations

import os
import re
import resource
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from merger.debugger.c.given import Given
from merger.debugger.c.protocol import LARGEST_OBJECT
from merger.debugger.c.unmodified.line_table import Row, addresses_of, rows_of
from merger.debugger.c.unmodified.objects import compile_object, compile_text
from merger.debugger.c.unmodified.symptoms import Symptom, of_sanitizers, of_valgrind
from merger.debugger.tools import RunLimits, compiling, gcc, run_target
from merger.frontend import limits
from merger.frontend.c.syntax.preprocess import language_flags
from merger.frontend.source import InputError

if TYPE_CHECKING:
    from merger.frontend.c import ir
    from merger.frontend.c.library import Library

# Sanitizers in older gccs fail at random in a position-independent program on newer kernels.
# With DWARF 5, some versions of addr2line take a line in a header for one in its includer.
_PLAIN = "-gdwarf-4", "-g1", "-fno-pie", "-no-pie"
# A report of one of these lets the run go on, so that it cannot hide the fault that is wanted.
_RECOVERABLE = "float-divide-by-zero,alignment,float-cast-overflow,vla-bound,bool"
_UNDEFINED = (
    *_PLAIN,
    "-fsanitize=bounds,null,unreachable,integer-divide-by-zero,signed-integer-overflow,shift",
    *(f"-fsanitize={_RECOVERABLE}", "-fno-sanitize-recover=all"),
    f"-fsanitize-recover={_RECOVERABLE}",
)
_WRAPPING = ("-fsanitize-recover=signed-integer-overflow,shift",)
_EMITTING = "-fgnu89-inline", "-U__GNUC_GNU_INLINE__", "-D__GNUC_STDC_INLINE__"
_ADDRESS = "-fsanitize=address"
_SHADOW_BYTES = 21 << 40
"""The address space that AddressSanitizer reserves."""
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
# Its stack for finding use after return would take most frames off the real one.
_FOR_DEPTH = {"ASAN_OPTIONS": OPTIONS["ASAN_OPTIONS"] + ":detect_stack_use_after_return=0"}
_VALGRIND = (
    *("-q", "--read-inline-info=no", "--vgdb=no", "--leak-check=no", "--num-callers=50"),
    *("--exit-on-first-error=yes", "--error-exitcode=1", "--command-line-only=yes"),
)

Tool = Literal["sanitizers", "address sanitizer", "leak sanitizer", "real stack", "valgrind"]
_SETTINGS: dict[Tool, dict[str, str]] = {"leak sanitizer": _FOR_LEAKS, "real stack": _FOR_DEPTH}


def has_address_sanitizer() -> bool:
    """It cannot start under `ulimit -v`."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return limit == resource.RLIM_INFINITY or limit >= _SHADOW_BYTES


def _weakening(names: Sequence[str]) -> str:
    return "".join(f'__asm__(".weak {name}");\n' for name in filter(str.isidentifier, names))


@dataclass(frozen=True)
class Outcome:
    symptoms: tuple[Symptom, ...]
    output: str
    """The end of what the run wrote to stderr."""
    endless: bool
    """It was still running when its time was up."""


class Original:
    """Compiling starts at once, on `pool`, since it needs nothing from the front end. If it
    `may_wait`, it starts only when the program is first needed.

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
        may_wait: Callable[[], bool] = lambda: False,
    ) -> None:
        self._prologues = dict.fromkeys(sources, _weakening(exposed))
        self.scratch, self._objects = scratch, dict[str, str]()
        self.sources, self._texts = dict(sources), texts
        self._rewritten: dict[str, str] = {}
        self._early = [pool.submit(self._compile_early, path, may_wait) for path in sources]
        self._stand_ins: Callable[[bool], list[str]] = lambda sanitized: []

    def rewrite(self, path: str, text: str) -> None:
        """Has a preprocessed text compiled in a file's place."""
        wait(self._early)
        self._rewritten[path] = text
        self._objects.pop(path, None)

    def amend(self, path: str, wraps: bool, inline: Sequence[str], exposed: Sequence[str]) -> None:
        """Has a file compiled again, for what only the front end can tell. If it `wraps`, a run
        goes on after a signed overflow. The `inline` definitions that are named get code of their
        own, and the linker gets to see the static functions in `exposed`."""
        wait(self._early)
        self.sources[path] = [*self.sources[path], *_WRAPPING * wraps, *_EMITTING * bool(inline)]
        self._prologues[path] += _weakening([*inline, *exposed])
        if self._objects.pop(path, None):
            self._compile_early(path, lambda: False)

    def link_with(
        self, program: ir.Program, library: Library, entry: str, libraries: Sequence[str] = ()
    ) -> None:
        from merger.debugger.c.unmodified.standins import link_inputs

        self._stand_ins = lambda sanitized: [
            *link_inputs(program, library, entry, self.scratch, sanitized),
            *libraries,
        ]

    @cached_property
    def binary(self) -> Path:
        """It is built on first use, which must follow `link_with`."""
        for compiled in self._early:
            compiled.result()
        return self._variant("original", self._objects)

    def compile_variant(self, binary: Path, path: str, prologue: str) -> str:
        """An object for another sanitized program, in which each call in the source stays one."""
        compile_ = self._late if path in self._rewritten else self._compile
        return compile_(binary, path, prologue, "-O0", "-fno-builtin", "-fno-lto")

    def run_to(self, file: str, lines: range, given: Given, limits: RunLimits) -> Outcome:
        """A run with a breakpoint on these lines, which goes on from there."""
        stops = addresses_of(self.binary, self._line_table, file, lines)
        return self.run(given, limits, stops=stops)

    def run(
        self, given: Given, limits: RunLimits, tool: Tool = "sanitizers", stops: Sequence[int] = ()
    ) -> Outcome:
        """Without valgrind on the machine, a run under it has no symptoms."""
        words = list(map(os.fsdecode, given.argv))
        if tool != "valgrind":
            program = self._address if tool == "address sanitizer" else self.binary
        elif script := self._under_valgrind:
            program, words = script, [*_VALGRIND, str(self._plain), *words]
        else:
            return Outcome((), "", endless=False)
        stdin, started = given.stage(self.scratch, stops), time.monotonic()
        output = run_target(program, words, stdin, OPTIONS | _SETTINGS.get(tool, {}), limits)
        endless = time.monotonic() - started >= limits.seconds
        if tool == "valgrind":
            return Outcome(tuple(of_valgrind(output, self._plain)), output, endless)
        return Outcome(tuple(of_sanitizers(output, program)), output, endless)

    @cached_property
    def _line_table(self) -> list[Row]:
        return list(rows_of(self.binary))

    @cached_property
    def _under_valgrind(self) -> Path | None:
        """A target runs beside its own file, so valgrind gets a name in the scratch folder."""
        if (found := shutil.which("valgrind.bin") or shutil.which("valgrind")) is None:
            return None
        link = self.scratch / "valgrind"
        link.symlink_to(os.path.abspath(found))
        return link

    @cached_property
    def _plain(self) -> Path:
        return self._variant("plain", {})

    @cached_property
    def _address(self) -> Path:
        return self._variant("address", {})

    def _compile_early(self, path: str, may_wait: Callable[[], bool]) -> None:
        if not may_wait():
            self._objects[path] = self._compile(self.scratch / "original", path)

    def _variant(self, name: str, ready: Mapping[str, str]) -> Path:
        binary = self.scratch / name

        with compiling(self.scratch) as pool:
            made = pool.map(lambda path: ready.get(path) or self._late(binary, path), self.sources)
            self.link_variant(binary, list(made))
        return binary

    def _late(self, binary: Path, path: str, prologue: str = "", *more: str) -> str:
        text = self._rewritten.get(path) or self._texts[path].result()
        flags = [*self._flags(binary), *language_flags(self.sources[path]), *more]
        name = f"{binary.name}{list(self.sources).index(path)}.o"
        return str(compile_text(self._prologues[path] + prologue + text, flags, name, self.scratch))

    def _flags(self, binary: Path) -> Sequence[str]:
        if binary.name in ("plain", "address"):
            return *_PLAIN, *[_ADDRESS] * (binary.name == "address")
        return *_UNDEFINED, *[_ADDRESS] * has_address_sanitizer()

    def _compile(self, binary: Path, path: str, prologue: str = "", *more: str) -> str:
        output = Path(f"{binary}{list(self.sources).index(path)}.o")
        flags, text = [*self._flags(binary), *self.sources[path]], self._texts[path].result()
        prologue = self._prologues[path] + prologue
        compile_object(path, [*flags, *more], text, prologue, output, self.scratch)
        return str(output)

    def link_variant(self, binary: Path, objects: Sequence[str]) -> None:
        inputs = [*objects, *self._stand_ins(_ADDRESS in self._flags(binary)), "-lm"]
        if errors := gcc([*self._flags(binary), "-o", str(binary), *inputs], self.scratch):
            if "relocation truncated to fit" in errors:
                raise limits.STATIC_OBJECT.refusal("link error")
            causes = re.search(r"(undefined|multiple|cannot find)[^;\n]*", errors)
            raise InputError(f"link error: {causes[0] if causes else errors.splitlines()[0]}")
