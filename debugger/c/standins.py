"""Feeds a witness to the unmodified program, by standing in for its sources of input."""

from __future__ import annotations

from array import array
from dataclasses import dataclass, field
from pathlib import Path

from debugger.c.given import Given
from debugger.tools import cached, gcc
from frontend.c import ir
from frontend.c.library import Library
from frontend.c.library.system import BLOCKED
from frontend.source import InputError

_SUPPORT = Path(__file__).with_name("replay") / "support.c"
_STAND_INS = {
    "time": "merger_time",
    "__VERIFIER_assume": "merger_assume",
    "sleep": "merger_skip",
    "usleep": "merger_skip",
    **dict.fromkeys(("fopen", "fopen64"), "merger_fopen"),
    **dict.fromkeys(("open", "open64"), "merger_open"),
}
_NONDET = "bool char uchar short ushort int uint unsigned long ulong longlong ulonglong size_t"


@dataclass(frozen=True)
class Launch:
    """How to start the unmodified program so that it meets a witness."""

    stdin: Path
    arguments: tuple[bytes, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


def stage(given: Given, scratch: Path) -> Launch:
    (scratch / "witness.values").write_bytes(array("Q", given.values).tobytes())
    (scratch / "witness.stdin").write_bytes(given.stdin)
    return Launch(scratch / "witness.stdin")


def link_inputs(
    program: ir.Program, library: Library, entry: str, scratch: Path, sanitized: bool
) -> list[str]:
    """What to give the linker after the program's own objects."""

    def compile_to(target: Path) -> None:
        if errors := gcc([*flags, "-c", str(_SUPPORT), "-o", str(target)], scratch):
            raise InputError(f"gcc cannot compile merger's runtime: {errors.splitlines()[0]}")

    flags = ["-O1", "-fno-pie", *["-fsanitize=address"] * sanitized]
    support = cached("replay_support.o", f"{flags}{_SUPPORT.read_text()}", compile_to, scratch)
    script = scratch / "replay.ld"
    script.write_text(_linker_script(program, library, entry))
    return [str(support), str(script)]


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
