"""Compiles a lowered program and links it with the runtime."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from debugger.c.printer import Printer
from debugger.c.protocol import definitions
from debugger.tools import cached, gcc
from frontend.c.analysis.plan import Plan
from frontend.source import InputError

_RUNTIME = Path(__file__).with_name("runtime")


@dataclass(frozen=True)
class Executable:
    """`stop_labels` is empty unless it was built with labels."""

    path: Path
    stop_labels: tuple[str, ...]


def build(
    plan: Plan, folder: Path, labels: bool = False, libraries: Sequence[str] = ()
) -> Executable:
    """`libraries` are flags for the linker."""
    printed = Printer(plan, labels)
    source = folder / "lowered.c"
    headers = ["runtime.h", *["quick.h"] * bool(printed.hot)]
    prelude = "".join((_RUNTIME / header).read_text() for header in headers)
    source.write_text(definitions() + prelude + printed.text)
    # A static program restarts several times faster under gdb than a dynamic one.
    flags = ["-fwrapv", "-fno-strict-aliasing", "-fno-pie", "-no-pie", "-ffp-contract=off"]
    inputs = ["lowered.c", str(_runtime(folder)), "-o", "lowered", *libraries, "-lm"]
    quick = [
        "-static",
        "-fno-use-linker-plugin",
        *["-fuse-ld=gold"] * bool(shutil.which("ld.gold")),
    ]
    static, dynamic = [*flags, *quick, *inputs], [*flags, *inputs]
    if errors := gcc(static, folder, folder) and gcc(dynamic, folder, folder):
        raise _link_error(plan, errors)
    return Executable(folder / "lowered", tuple(printed.stop_labels) if labels else ())


def _runtime(folder: Path) -> Path:
    files = sorted(_RUNTIME.iterdir())
    recipe = [definitions(), *(file.read_text() for file in files)]

    def compile_to(target: Path) -> None:
        (folder / "protocol.h").write_text(definitions())
        sources = [str(file) for file in files if file.suffix == ".c"]
        flags = ["-O2", "-fno-pie", "-no-pie", "-include", "protocol.h", "-r", "-nostdlib"]
        if errors := gcc([*flags, *sources, "-o", str(target)], folder, folder):
            raise InputError(f"gcc cannot compile merger's runtime: {errors.splitlines()[0]}")

    return cached("runtime.o", "\n".join(recipe), compile_to, folder)


def _link_error(plan: Plan, errors: str) -> Exception:
    missing = set(re.findall(r"undefined reference to [`'](.*)'", errors))
    for external in plan.program.externals:
        if external.name in missing:
            problem = f"link error: {external.name} is not defined in any source file or in libc"
            return InputError(problem, external.at)
    return RuntimeError(f"the lowered program does not compile:\n{errors[:2000]}")
