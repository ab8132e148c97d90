"""Builds both programs that a check runs.

Loading merger takes about as long as building a small program, so each stage is loaded while gcc
works for the one before: the front end during preprocessing, the search during linking.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from merger.c.building.project import Sources, sources_of
from merger.c.building.settings import Settings
from merger.debugger.c.confinement import show_project
from merger.debugger.c.unmodified.original import Original
from merger.debugger.gdb import Gdb
from merger.debugger.tools import compiling, working_folder
from merger.frontend.c.harness import REPLACED
from merger.frontend.c.syntax.preprocess import preprocess
from merger.frontend.source import InputError

if TYPE_CHECKING:
    from merger.c.building.lowering import Built
    from merger.debugger.c.session import Session


class HeadStart(Protocol):
    """Work on a program that can begin before its analysis."""

    def may_start_early(self, texts: Mapping[str, str]) -> bool:
        """`texts` are preprocessed."""

    def start_early(self, flags: Mapping[str, Sequence[str]], pool: Executor) -> bool:
        """Returns whether gcc has built all of them."""


def build_program(
    paths: Sequence[str] | Sources,
    settings: Settings,
    scratch: Path,
    debuggable: bool = False,
    meanwhile: Callable[[], None] = lambda: None,
    early: HeadStart | None = None,
) -> Built:
    """`paths` may hold a compilation database. `debuggable` gives the original full debug
    information. `meanwhile` is called, on another thread, when only gcc's work is left."""
    if not paths:
        raise InputError("no source file is given")
    common = settings.common_flags()
    if isinstance(paths, Sources):
        sources = paths
    else:
        sources = sources_of(paths, settings.entry, common, scratch)
    flags = sources.all_flags(common)
    show_project(scratch, settings.libraries)
    named = (sources.entry, *settings.input_functions, *REPLACED)
    exposed = [name for name in named if name != "main"]
    more = ["-g3"] * debuggable + ["-fkeep-inline-functions"] * (sources.entry != "main")
    try:
        # Tasks start in order, so one that waits for an earlier one cannot keep it from running.
        with compiling(scratch) as pool:
            texts = {path: pool.submit(preprocess, path, flags[path]) for path in flags}

            @cache
            def is_early() -> bool:
                return bool(early and early.may_start_early({p: texts[p].result() for p in texts}))

            unmodified = {path: own + more for path, own in flags.items()}
            original = Original(unmodified, texts, exposed, scratch, pool, is_early)

            from merger.c.building.lowering import lower_and_link

            started = bool(early and is_early() and early.start_early(flags, pool))
            return lower_and_link(
                sources, settings, texts, original, scratch, pool, meanwhile, started
            )
    except InputError as error:
        if sources.skipped and "link error" in str(error):
            raise InputError(f"{error}; a file was left out: {sources.skipped}") from None
        raise


@contextmanager
def under_gdb(
    paths: Sequence[str] | Sources,
    settings: Settings,
    scratch: Path,
    early: HeadStart | None = None,
) -> Iterator[tuple[Built, Session]]:
    """Builds the program for a search. gdb starts up meanwhile."""
    folder = working_folder(scratch)
    with closing(Gdb(folder, settings.memory_limit, settings.allow_effects)) as gdb:
        built = build_program(paths, settings, scratch, meanwhile=load_search, early=early)

        from merger.debugger.c.session import Session

        session = Session(gdb, built.lowered, built.plan.sites)
        with closing(session.journal):
            yield built, session


def load_search() -> None:
    """The `meanwhile` of a caller that is going to search."""
    import_module("merger.c.target")
    import_module("merger.engine.search")
    import_module("merger.solver.backend").preload()
