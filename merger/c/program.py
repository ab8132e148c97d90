"""Takes source files through the front end and builds both programs that a check runs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from debugger.c.build import Executable, build
from debugger.c.original import Original
from debugger.tools import cached, gcc, require
from frontend.c.analysis.plan import Plan
from frontend.c.ctype import embed_ctype_table
from frontend.c.harness import INCLUDE, REPLACED, Bounds, Harness, attach
from frontend.c.library import Library
from frontend.c.load import load_program
from frontend.c.semantics.unit import Unit
from frontend.c.syntax import preprocess
from frontend.source import InputError
from merger import kinds
from merger.c.project import sources_of
from merger.options import Options


@dataclass(frozen=True)
class Built:
    plan: Plan
    lowered: Executable
    original: Original
    harness: Harness
    libraries: Sequence[str]
    """The user's flags for the linker."""


def build_program(
    paths: Sequence[str], options: Options, scratch: Path, debuggable: bool = False
) -> Built:
    """`paths` may hold a compilation database. `debuggable` gives the original full debug
    information."""
    if not paths:
        raise InputError("no source file is given")
    require("gcc")
    common = [*preprocess.options(options.include_dirs, options.defines), f"-idirafter{INCLUDE}"]
    sources = sources_of(paths, options.entry, common, scratch)
    # A file that is preprocessed already may use the names that gcc defines as macros.
    flags = {
        path: [*own, *common, *["-Ulinux", "-Uunix"] * path.endswith(".i")]
        for path, own in sources.flags.items()
    }
    try:
        return _build(flags, replace(options, entry=sources.entry), scratch, debuggable)
    except InputError as error:
        if sources.skipped and "link error" in str(error):
            raise InputError(f"{error}; a file was left out: {sources.skipped}") from None
        raise


def _build(flags: dict[str, list[str]], options: Options, scratch: Path, debuggable: bool) -> Built:
    """gcc compiles the original while the front end works."""
    settings = {
        "MERGER_STDIN_BYTES": options.stdin_bytes,
        "MERGER_ARG_COUNT": options.arg_count,
        "MERGER_ARG_BYTES": options.arg_bytes,
        "MERGER_MAX_LENGTH": options.max_length,
        "MERGER_FAIL_ALLOCATIONS": options.fail_allocations,
    }
    library = Library(options.input_functions, options.no_input_functions, settings)
    checks, libraries = kinds.selected(options.checks), _link_flags(options)
    harness = Harness(options.entry)

    def adapt(units: list[Unit]) -> str:
        nonlocal harness
        bounds = Bounds(options.stdin_bytes, options.max_length, options.max_depth)
        harness = attach(units, options.entry, bounds)
        return harness.entry

    named = (options.entry, *options.input_functions, *REPLACED)
    exposed = [name for name in named if name != "main"]
    more = ["-g3"] * debuggable + ["-fkeep-inline-functions"] * (options.entry != "main")
    pool = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) - 1))
    try:
        original = Original(
            {path: own + more for path, own in flags.items()}, exposed, scratch, pool
        )
        program = load_program(
            list(flags),
            input_functions=options.input_functions,
            file_flags=flags,
            adapt=adapt,
            settings=settings,
        )
        embed_ctype_table(program)
        if "infinite-loop" in checks:
            from frontend.c.endless import watch_loops

            watch_loops(program, library)

        def link() -> None:
            inputs = [*_harness_inputs(harness, scratch), *libraries]
            original.link(program, library, harness.entry, inputs)

        linked = pool.submit(link)
        plan = Plan(program, library, options.coverage == "context", checks)
        try:
            lowered = build(plan, scratch, labels=options.step, libraries=libraries)
        except RuntimeError:
            linked.result()  # it has the better message if a library is missing or damaged
            raise
        linked.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return Built(plan, lowered, original, harness, libraries)


def _harness_inputs(harness: Harness, scratch: Path) -> list[str]:
    """Without debug information, its frames have no place that a sanitizer could blame."""
    if harness == Harness("main"):
        return []
    # The lowered program's link reports what is both missing and within reach of the entry.
    inputs = ["-Wl,--unresolved-symbols=ignore-all"]

    def compile_to(target: Path) -> None:
        (scratch / "harness.c").write_text(harness.text)
        flags = ["-fno-pie", "-fno-builtin", "-c", "harness.c", "-o", str(target)]
        if errors := gcc(flags, scratch, scratch):
            raise RuntimeError(f"the harness does not compile:\n{errors[:2000]}")

    if harness.signature:  # it is made for this function, so it is not worth keeping
        compile_to(scratch / "harness.o")
        inputs.append(str(scratch / "harness.o"))
    elif harness.text:
        inputs.append(str(cached("harness.o", harness.text, compile_to, scratch)))
    return inputs


def _link_flags(options: Options) -> list[str]:
    """Targets get no LD_LIBRARY_PATH, so each folder is recorded in the program too."""
    flags = []
    for folder in options.library_dirs:
        if not os.path.isdir(folder):
            raise InputError(f"-L {folder}: there is no such folder")
        place = os.path.abspath(folder)
        flags += [f"-L{place}", "-Xlinker", f"-rpath={place}"]
    return flags + [f"-l{name}" for name in options.libraries]
