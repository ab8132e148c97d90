"""Takes source files through the front end and builds both programs that a check runs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from debugger.c.build import Executable, build
from debugger.c.original import Original
from debugger.tools import require
from frontend.c.analysis.plan import Plan
from frontend.c.ctype import embed_ctype_table
from frontend.c.library import Library
from frontend.c.load import load_program
from frontend.c.syntax import preprocess
from frontend.source import InputError
from merger import kinds
from merger.options import Options


@dataclass(frozen=True)
class Built:
    plan: Plan
    lowered: Executable
    original: Original


def build_program(paths: Sequence[str], options: Options, scratch: Path) -> Built:
    """gcc compiles the original while the front end works."""
    if not paths:
        raise InputError("no source file is given")
    require("gcc")
    settings = {
        "MERGER_STDIN_BYTES": options.stdin_bytes,
        "MERGER_ARG_COUNT": options.arg_count,
        "MERGER_ARG_BYTES": options.arg_bytes,
        "MERGER_MAX_LENGTH": options.max_length,
        "MERGER_FAIL_ALLOCATIONS": options.fail_allocations,
    }
    library = Library(options.input_functions, options.no_input_functions, settings)
    checks = kinds.selected(options.checks)
    flags = preprocess.options(options.include_dirs, options.defines)
    exposed = [name for name in (options.entry, *options.input_functions) if name != "main"]
    libraries = _link_flags(options)
    pool = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) - 1))
    try:
        original = Original(dict.fromkeys(paths, flags), exposed, scratch, pool)
        program = load_program(
            paths,
            include_dirs=options.include_dirs,
            defines=options.defines,
            entry=options.entry,
            input_functions=options.input_functions,
            settings=settings,
        )
        embed_ctype_table(program)
        linked = pool.submit(original.link, program, library, options.entry, libraries)
        plan = Plan(program, library, options.coverage == "context", checks)
        lowered = build(plan, scratch, labels=options.step, libraries=libraries)
        linked.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return Built(plan, lowered, original)


def _link_flags(options: Options) -> list[str]:
    """Targets get no LD_LIBRARY_PATH, so each folder is recorded in the program too."""
    flags = []
    for folder in options.library_dirs:
        if not os.path.isdir(folder):
            raise InputError(f"-L {folder}: there is no such folder")
        place = os.path.abspath(folder)
        flags += [f"-L{place}", "-Xlinker", f"-rpath={place}"]
    return flags + [f"-l{name}" for name in options.libraries]
