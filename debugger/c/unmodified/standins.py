"""Feeds a witness to the unmodified program, by standing in for its sources of input.

The stand-ins under `replay` share no code with the models. They inject the outside world's answers,
refuse one that the real call could not give, and leave the rest to glibc and the kernel.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from merger.debugger.c.confinement import confinement
from merger.debugger.c.given import Given
from merger.debugger.tools import cached, gcc
from merger.frontend.c import ir
from merger.frontend.c.library import Library
from merger.frontend.c.library.system import BLOCKED
from merger.frontend.source import InputError

_FOLDER = Path(__file__).with_name("replay")
_RUNTIME = Path(__file__).parents[1] / "runtime"
_FAILING = _FOLDER / "failing.c"
_HEADERS = sorted([*_FOLDER.glob("*.h"), *_RUNTIME.glob("*.h")])
_NONDET = """bool char uchar short ushort int uint unsigned long ulong longlong ulonglong size_t u8
u16 u32 loff_t sector_t pthread_t"""


@dataclass(frozen=True)
class Launch:
    """How to start the unmodified program so that it meets a witness."""

    stdin: Path
    arguments: tuple[bytes, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


def stage(given: Given, scratch: Path, stops: Sequence[int] = ()) -> Launch:
    """The program must start in a folder inside `scratch`. The stand-ins set its variables, and
    say so when it first comes to one of the addresses in `stops`."""
    (scratch / "witness.stops").write_bytes(array("Q", stops).tobytes())
    (scratch / "witness.values").write_bytes(array("Q", given.values).tobytes())
    given.write(scratch, "witness")
    return Launch(scratch / "witness.stdin", tuple(given.argv))


def link_inputs(
    program: ir.Program, library: Library, entry: str, scratch: Path, sanitized: bool
) -> list[str]:
    """What to give the linker after the program's own objects."""

    def compile_to(target: Path) -> None:
        if errors := gcc([*flags, *map(str, sources), "-o", str(target)], scratch):
            raise InputError(f"gcc cannot compile merger's runtime: {errors.splitlines()[0]}")

    failing = bool(library.settings.get("MERGER_FAIL_ALLOCATIONS"))
    sources = [path for path in sorted(_FOLDER.glob("*.c")) if failing or path != _FAILING]
    flags = ["-O1", "-fno-omit-frame-pointer", "-fno-pie", "-no-pie", "-r", "-nostdlib"]
    flags += [f"-DMERGER_FAIL_ALLOCATIONS={failing:d}", *["-fsanitize=address"] * sanitized]
    text = "".join(path.read_text() for path in (*sources, *_HEADERS))
    name = "sanitized_support.o" if sanitized else "plain_support.o"
    support = cached(name, f"{flags}{text}", compile_to, scratch)
    script = scratch / f"{name}.ld"
    script.write_text(_linker_script(program, library, entry, text))
    return [str(support), str(confinement(scratch)), str(script), "-Wl,--wrap=dlsym", "-ldl"]


def _linker_script(program: ir.Program, library: Library, entry: str, text: str) -> str:
    """Hidden names leave the sanitizers' own calls of the C library alone."""
    # These count wherever the program has no function of its own, also in code that is not lowered.
    spare = dict.fromkeys(BLOCKED, "merger_blocked")
    spare |= {f"__VERIFIER_nondet_{type}": "merger_value" for type in _NONDET.split()}
    spare |= {f"__VERIFIER_nondet_{type}": f"merger_{type}" for type in ("float", "double")}
    spare |= {name: f"standin_{name}" for name in re.findall(r"\bstandin_(\w+)\(", text)}
    spare |= dict.fromkeys(library.input_functions, "merger_value")

    names = {} if entry == "main" else {"main": "merger_main", "merger_entry": entry}
    for external in filter(lambda item: item.is_function, program.externals):
        name, effects = external.name, library.effects(external)
        if effects.role == "source":
            is_free = name in library.input_functions and not effects.wrapped
            has_own = f" source_{name}(" in text and not is_free
            names[name] = f"source_{name}" if has_own else _source_of(external.result)
        elif effects.role == "blocked":
            names[name] = "merger_blocked"
    # The stand-ins need the real one, and the linker sends every other call to __wrap_dlsym.
    for table in names, spare:
        table.pop("dlsym", None)
    lines = [f'HIDDEN("{name}" = "{value}");' for name, value in names.items()]
    lines += [f'PROVIDE_HIDDEN("{n}" = "{value}");' for n, value in spare.items() if n not in names]
    return "\n".join(lines) + "\n"


def _source_of(result: ir.Scalar | None) -> str:
    if result and result.kind == "float":
        return "merger_float" if result.size == 4 else "merger_double"
    return "merger_value"
