"""Compiles a lowered program and links it with the runtime."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from merger.debugger.c.compilation import RUNTIME, executor_sources, own_object, own_text
from merger.debugger.c.native import layout
from merger.debugger.c.printing.printer import Printer
from merger.debugger.c.protocol import definitions, macros
from merger.debugger.tools import cached, gcc
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.source import InputError
from merger.frontend.toolchain import compiler

_LIBC = ("-Wl,--start-group", "-lm", "-lc", "-lgcc", "-lgcc_eh", "-Wl,--end-group")
_LONG_TEXT = 200_000
"""Characters. gcc compiles less in the time that a second call of it would take."""


@dataclass(frozen=True)
class Executable:
    """`stop_labels` is empty unless it was built with labels."""

    path: Path
    stop_labels: tuple[str, ...]


def build(
    plan: Plan, folder: Path, labels: bool = False, libraries: Sequence[str] = ()
) -> Executable:
    """`libraries` are flags for the linker."""
    if os.statvfs(folder).f_flag & os.ST_NOEXEC:
        raise InputError(f"no program can run in {folder.parent}; set TMPDIR to another folder")
    printed = Printer(plan, labels)
    source = folder / "lowered.c"
    headers = ["runtime.h", *["quick.h"] * bool(printed.hot)]
    prelude = "".join((RUNTIME / header).read_text() for header in headers)
    source.write_text(definitions() + prelude + printed.text)
    flags = ["-fwrapv", "-fno-strict-aliasing", "-fno-pie", "-no-pie", "-ffp-contract=off"]
    flags += ["-std=gnu17", "-fpermissive"]  # the printer's C is the same for every gcc

    if len(printed.text) > _LONG_TEXT:
        source = _compiled(source, flags, folder)

    def link(*inputs: str) -> str | None:
        return gcc([*flags, "-o", "lowered", *inputs, "-lm"], folder, folder)

    # A static program restarts several times faster under gdb than a dynamic one.
    static = ["-static", "-fno-use-linker-plugin"]
    # The user's libraries must come before libc, whose functions they may replace.
    if not libraries and (whole := _runtime_with_libc(folder)):
        first, last = ["-l:crti.o", "-l:crtbeginT.o"], ["-l:crtend.o", "-l:crtn.o"]
        errors = link(*static, "-nostartfiles", *first, source.name, whole, *_LIBC, *last)
    else:
        errors = link(*static, source.name, _runtime(folder), *libraries)
    if errors := errors and link(source.name, _runtime(folder), *libraries):
        raise _link_error(plan, errors)
    return Executable(folder / "lowered", tuple(printed.stop_labels) if labels else ())


def _compiled(source: Path, flags: Sequence[str], folder: Path) -> Path:
    def compile_to(target: Path) -> None:
        if errors := gcc([*flags, "-c", source.name, "-o", target.name], folder, folder):
            raise RuntimeError(f"the lowered program does not compile:\n{errors[:2000]}")

    return cached("lowered.o", f"{flags}{source.read_text()}", compile_to, folder)


def _runtime(folder: Path) -> str:
    flags = ["-O2", *(f"-D{name}={value}" for name, value in macros().items())]
    sources = [*RUNTIME.rglob("*.c"), *executor_sources("lowered.c", "tape.c")]
    return str(own_object("runtime.o", sources, flags + layout.macros(), folder))


def _runtime_with_libc(folder: Path) -> str | None:
    """One object with all that the runtime takes from libc.a. Finding that is half of a link."""

    def find_libc(target: Path) -> None:
        question = [*compiler().command, "-print-file-name=libc.a"]
        answer = subprocess.run(question, capture_output=True)
        target.write_bytes(answer.stdout.strip())

    def link_to(target: Path) -> None:
        inputs = ["-l:crt1.o", _runtime(folder), *_LIBC]
        if gcc(["-r", "-nostdlib", "-static", *inputs, "-o", str(target)], folder, folder):
            target.write_bytes(b"")

    try:
        libc = os.stat(cached("libc.path", "", find_libc, folder).read_bytes())
    except OSError:
        return None
    recipe = f"{definitions()}{layout.macros()}{own_text()}{libc.st_size} {libc.st_mtime}"
    whole = cached("whole.o", recipe, link_to, folder)
    return str(whole) if whole.stat().st_size else None


def _link_error(plan: Plan, errors: str) -> Exception:
    missing = set(re.findall(r"undefined reference to [`'](.*)'", errors))
    for external in plan.program.externals:
        if external.name in missing:
            problem = f"link error: {external.name} is not defined in any source file or in libc"
            return InputError(problem, external.at)
    return RuntimeError(f"the lowered program does not compile:\n{errors[:2000]}")
