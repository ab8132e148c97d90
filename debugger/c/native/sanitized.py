"""Builds a libFuzzer harness from its own source, with AddressSanitizer and the executor."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from merger.debugger.c.compilation import executor_sources, own_object
from merger.debugger.c.confinement import confinement
from merger.debugger.c.given import Given
from merger.debugger.c.native import assembly, layout
from merger.debugger.c.unmodified.objects import frames_of
from merger.debugger.c.unmodified.original import OPTIONS, has_address_sanitizer
from merger.debugger.c.unmodified.symptoms import Symptom, addresses_in, of_sanitizers
from merger.debugger.confinement.calls import IS_X86
from merger.debugger.tools import RunLimits, cached, gcc, require, run_target
from merger.frontend.c.syntax.preprocess import language_flags
from merger.frontend.entries import FUZZ_TARGET

# Stacks of allocations and a long quarantine cost more than the runs. A worker's runs leak freely.
_FOR_SPEED = "malloc_context_size=0:quarantine_size_mb=2:thread_local_quarantine_size_kb=128"
_REAL_STACK = f"{OPTIONS['ASAN_OPTIONS']}:detect_stack_use_after_return=0"
VARIABLES = {"ASAN_OPTIONS": f"{_REAL_STACK}:{_FOR_SPEED}:allocator_release_to_os_interval_ms=-1"}
_OF_THE_NULL_DEVICE = {"fopen": "fopen", "fopen64": "fopen", "open": "open", "open64": "open"}
_REWRITER = Path(assembly.__file__)


class _Unbuilt(Exception):
    pass


@dataclass(frozen=True)
class Crash:
    symptom: Symptom
    particulars: str
    frames: Sequence[tuple[str, str, int]]
    """Functions, files and lines, innermost first."""


@dataclass(frozen=True)
class Sanitized:
    path: Path

    def crash_on(self, data: bytes, limits: RunLimits) -> Crash | None:
        """Of one run in a process of its own."""
        stdin, confined = Given(data).stage(self.path.parent), replace(limits, allow_effects=False)
        output = run_target(self.path, (), stdin, {"ASAN_OPTIONS": _REAL_STACK}, confined)
        if not (symptom := next(of_sanitizers(output, self.path), None)):
            return None
        report = output.rpartition("ERROR: AddressSanitizer")[2]
        particulars = re.search(r"(READ|WRITE) of size \d+|address points to the zero page", report)
        frames = frames_of(self.path, addresses_in(report, self.path))
        return Crash(symptom, particulars[0] if particulars else "", frames)


def build_sanitized(
    texts: Mapping[str, str],
    flags: Mapping[str, Sequence[str]],
    libraries: Sequence[str],
    scratch: Path,
    pool: Executor,
    ignores_main: bool = False,
) -> Sanitized | None:
    """`texts` are preprocessed. It gives None for a program that is no harness, and wherever it
    cannot be built: the other builds then say what is wrong."""
    from merger.frontend.c.library.system import is_blocked  # it loads the front end

    if not (IS_X86 and has_address_sanitizer()):
        return None
    executor = pool.submit(_executor, scratch)
    paths = sorted(texts, key=lambda path: -len(texts[path]))
    made = [pool.submit(_object, n, texts[it], flags[it], scratch) for n, it in enumerate(paths)]
    try:
        objects = [each.result() for each in made]
        defined, wanted = _symbols(objects)
        if FUZZ_TARGET not in defined or ("main" in defined and not ignores_main):
            return None
        support = [*executor.result(), *libraries]
        try:
            return _link(objects, list(filter(is_blocked, wanted)), support, scratch)
        except _Unbuilt as error:  # what the entry cannot reach may be missing
            missing = re.findall(r"undefined reference to [`'](\w+)'", str(error))
            return _link(objects, [*filter(is_blocked, wanted), *missing], support, scratch)
    except _Unbuilt:
        return None


def _gcc(scratch: Path, *arguments: str) -> None:
    if errors := gcc(arguments, scratch):
        raise _Unbuilt(errors)


def _executor(scratch: Path) -> list[str]:
    sources, flags = executor_sources("sanitized.c"), ["-O2", *layout.macros()]
    return [str(confinement(scratch)), str(own_object("executor.o", sources, flags, scratch))]


def _object(number: int, text: str, flags: Sequence[str], scratch: Path) -> str:
    flags = [*language_flags(flags), *assembly.FLAGS]

    def compile_to(target: Path) -> None:
        source, listing = target.with_suffix(".i"), target.with_suffix(".s")
        source.write_text(text, "latin-1")
        _gcc(scratch, *flags, "-S", str(source), "-o", str(listing))
        listing.write_text(assembly.instrumented(listing.read_text("latin-1")), "latin-1")
        _gcc(scratch, "-c", str(listing), "-o", str(target))

    recipe = f"{flags}{os.getcwd()}{_REWRITER.read_text()}{text}"
    return str(cached(f"sanitized{number}.o", recipe, compile_to, scratch))


def _symbols(objects: Sequence[str]) -> tuple[set[str], list[str]]:
    """Those that the objects define, and those that they want from elsewhere."""
    command = [require("nm"), "--extern-only", "--portability", *objects]
    listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
    symbols = re.findall(r"(?m)^(\S+) (\w)\b", os.fsdecode(listing))
    defined = {name for name, kind in symbols if kind not in "Uwv"}
    return defined, sorted({name for name, _ in symbols} - defined)


def _link(
    objects: Sequence[str], blocked: Sequence[str], support: Sequence[str], scratch: Path
) -> Sanitized:
    """In two steps, since the executor needs libc's functions whatever the program defines."""
    program, binary = scratch / "sanitized.o", scratch / "sanitized"
    wraps = (f"-Wl,--wrap={name}" for name in blocked)
    _gcc(scratch, "-r", "-nostdlib", "-no-pie", "-Wl,-d", *wraps, *objects, "-o", str(program))
    hiding = [require("objcopy"), "--wildcard", "--keep-global-symbol=LLVMFuzzer*", str(program)]
    if subprocess.run(hiding, stdin=subprocess.DEVNULL, capture_output=True).returncode:
        raise _Unbuilt
    stand_ins = (
        f"-Wl,--defsym=__wrap_{name}=__merger_{_OF_THE_NULL_DEVICE.get(name, 'blocked')}"
        for name in blocked
    )
    inputs = [str(program), *support, *stand_ins, "-lm"]
    _gcc(scratch, "-fsanitize=address", "-no-pie", *inputs, "-o", str(binary))
    return Sanitized(binary)
