"""Builds both programs that a check runs.

Loading merger takes about as long as building a small program, so each stage is loaded while gcc
works for the one before: the front end during preprocessing, the search during linking.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from merger.c.building.project import Sources, sources_of
from merger.checking.options import Options
from merger.debugger.c.confinement import show_project
from merger.debugger.c.unmodified.original import Original
from merger.debugger.tools import compiling
from merger.frontend.c.harness import INCLUDE, REPLACED, Harness
from merger.frontend.c.syntax import preprocess
from merger.frontend.source import InputError

if TYPE_CHECKING:
    from merger.c.spec.watch import Watch
    from merger.debugger.c.build import Executable
    from merger.frontend.c.analysis.plan import Plan


@dataclass(frozen=True)
class Built:
    plan: Plan
    lowered: Executable
    original: Original
    harness: Harness
    libraries: Sequence[str]
    """The user's flags for the linker."""
    gaps: Sequence[str] = ()
    watch: Watch | None = None
    sources: Sources | None = None
    """Another process can build the same program from these."""


def build_program(
    paths: Sequence[str] | Sources,
    options: Options,
    scratch: Path,
    debuggable: bool = False,
    meanwhile: Callable[[], None] = lambda: None,
) -> Built:
    """`paths` may hold a compilation database. `debuggable` gives the original full debug
    information. `meanwhile` is called, on another thread, when only gcc's work is left."""
    if not paths:
        raise InputError("no source file is given")
    common = [*preprocess.options(options.include_dirs, options.defines), f"-idirafter{INCLUDE}"]
    if isinstance(paths, Sources):
        sources = paths
    else:
        sources = sources_of(paths, options.entry, common, scratch)
    # A file that is preprocessed already may use the names that gcc defines as macros.
    flags = {
        path: [*own, *common, *["-Ulinux", "-Uunix"] * path.endswith(".i")]
        for path, own in sources.flags.items()
    }
    try:
        built = _build(flags, replace(options, entry=sources.entry), scratch, debuggable, meanwhile)
    except InputError as error:
        if sources.skipped and "link error" in str(error):
            raise InputError(f"{error}; a file was left out: {sources.skipped}") from None
        raise
    return replace(built, gaps=(*sources.gaps, *built.gaps), sources=sources)


def load_search() -> None:
    """The `meanwhile` of a caller that is going to search."""
    import_module("merger.c.target")
    import_module("merger.engine.search")
    import_module("merger.solver.backend").preload()


def _build(
    flags: dict[str, list[str]],
    options: Options,
    scratch: Path,
    debuggable: bool,
    meanwhile: Callable[[], None],
) -> Built:
    """gcc compiles the original while the front end works."""
    libraries = _link_flags(options)
    show_project(scratch, options.libraries)
    named = (options.entry, *options.input_functions, *REPLACED)
    exposed = [name for name in named if name != "main"]
    more = ["-g3"] * debuggable + ["-fkeep-inline-functions"] * (options.entry != "main")
    # Tasks start in order, so one that waits for an earlier one cannot keep it from running.
    with compiling(scratch) as pool:
        texts = {path: pool.submit(preprocess.preprocess, path, flags[path]) for path in flags}
        sources = {path: own + more for path, own in flags.items()}
        original = Original(sources, texts, exposed, scratch, pool)

        from merger.c.building.lowering import lower_and_link

        plan, lowered, harness, watch, gaps = lower_and_link(
            flags, texts, original, options, libraries, scratch, pool, meanwhile
        )
    return Built(plan, lowered, original, harness, libraries, gaps, watch)


def _link_flags(options: Options) -> list[str]:
    """Targets get no LD_LIBRARY_PATH, so each folder is recorded in the program too."""
    flags = []
    for folder in options.library_dirs:
        if not os.path.isdir(folder):
            raise InputError(f"-L {folder}: there is no such folder")
        place = os.path.abspath(folder)
        if re.search(r":|\$\{?(ORIGIN|LIB|PLATFORM)", place) and any(Path(place).glob("*.so*")):
            raise InputError(
                f"-L {folder}: the dynamic loader gives `:` and `$` a meaning in a path"
            )
        flags += [f"-L{place}", "-Xlinker", f"-rpath={place}"]
    return flags + [f"-l{name}" for name in options.libraries]
