"""Feeds a witness to the unmodified program, by standing in for its sources of input.

The stand-ins under `replay` share no code with the models. They inject the outside world's answers,
refuse one that the real call could not give, and leave the rest to glibc and the kernel.
"""

from __future__ import annotations

import re
from pathlib import Path

from merger.debugger.c.compilation import own_object
from merger.debugger.c.confinement import confinement
from merger.frontend.c import ir
from merger.frontend.c.library import Library
from merger.frontend.c.library.aliases import ALIASES
from merger.frontend.c.library.system import BLOCKED

_FOLDER = Path(__file__).with_name("replay")
_FAILING = _FOLDER / "failing.c"
_NONDET = """bool char uchar short ushort int uint unsigned long ulong longlong ulonglong size_t u8
u16 u32 loff_t sector_t pthread_t"""


def link_inputs(
    program: ir.Program, library: Library, entry: str, scratch: Path, sanitized: bool
) -> list[str]:
    """What to give the linker after the program's own objects."""
    failing = bool(library.settings.get("MERGER_FAIL_ALLOCATIONS"))
    sources = (path for path in _FOLDER.rglob("*.c") if failing or path != _FAILING)
    flags = ["-O1", "-fno-omit-frame-pointer", f"-DMERGER_FAIL_ALLOCATIONS={failing:d}"]
    name = "sanitized_support.o" if sanitized else "plain_support.o"
    support = own_object(name, sources, flags + ["-fsanitize=address"] * sanitized, scratch)
    symbols = set(re.findall(r"((?:standin|source)_\w+)\0", support.read_text("latin-1")))
    script = scratch / f"{name}.ld"
    script.write_text(_linker_script(program, library, entry, symbols))
    return [str(support), str(confinement(scratch)), str(script), "-Wl,--wrap=dlsym", "-ldl"]


def _linker_script(program: ir.Program, library: Library, entry: str, symbols: set[str]) -> str:
    """Hidden names leave the sanitizers' own calls of the C library alone."""
    # These count wherever the program has no function of its own, also in code that is not lowered.
    spare = dict.fromkeys(BLOCKED, "merger_blocked")
    spare |= {f"__VERIFIER_nondet_{type}": "merger_value" for type in _NONDET.split()}
    spare |= {f"__VERIFIER_nondet_{type}": f"merger_{type}" for type in ("float", "double")}
    own = {s.removeprefix("standin_"): s for s in sorted(symbols) if s.startswith("standin_")}
    spare |= {alias: own[name] for alias, name in ALIASES.items() if name in own} | own
    spare |= dict.fromkeys(library.input_functions, "merger_value")

    names = {} if entry == "main" else {"main": "merger_main", "merger_entry": entry}
    for external in filter(lambda item: item.is_function, program.externals):
        name, effects = external.name, library.effects(external)
        if effects.role == "source":
            is_free = name in library.input_functions and not effects.wrapped
            has_own = f"source_{name}" in symbols and not is_free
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
