"""From C source files to a linked program in the IR."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager

from merger.frontend.c import ir
from merger.frontend.c.lower.link import Linker
from merger.frontend.c.lower.startup import start_function
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.syntax import preprocess
from merger.frontend.c.syntax.tokens import UnsupportedError
from merger.frontend.collector import no_collections
from merger.frontend.limits import PastLimit
from merger.frontend.source import InputError

# An `else if` takes four frames. Calls between Python functions use no C stack, unless they go
# through `map`, `partial` or `*arguments`, which the recursive passes therefore avoid.
_RECURSION_LIMIT = 200_000


def load_program(
    paths: Sequence[str],
    *,
    entry: str = "main",
    input_functions: Collection[str] = (),
    file_flags: Mapping[str, Sequence[str]] | None = None,
    adapt: Callable[[list[Unit]], str] | None = None,
    settings: Mapping[str, int] | None = None,
    texts: Mapping[str, Future[str]] | None = None,
) -> ir.Program:
    """Lowers what `entry` can reach. A function in `input_functions` is external, even if a
    source file defines it. Raises `InputError` for anything wrong with the files.

    `file_flags` has gcc's flags for some paths. `adapt` sees the parsed units, may add a
    harness to them, and names the entry instead. `settings` are those of the library that is
    written in C. `texts` are the preprocessed files, if the caller has started on them.
    """
    if not paths:
        raise InputError("no source file was given")
    flags = {path: (file_flags or {}).get(path, ()) for path in paths}
    with _deep_trees(), no_collections():
        target, units = preprocess.read_target(), []
        for path in paths:
            text = texts[path].result() if texts else preprocess.preprocess(path, flags[path])
            with _gcc_first([path], flags):
                units.append(Unit(path, text, preprocess.read_target(flags[path])))
            if units[-1].doubtful and (error := preprocess.first_error(path, flags[path])):
                raise error
        with _gcc_first(paths, flags):
            entry = adapt(units) if adapt else entry
            linker = Linker(units, target, input_functions, settings or {})
            return linker.program(start_function(linker, entry))


@contextmanager
def _deep_trees() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


@contextmanager
def _gcc_first(paths: Sequence[str], flags: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """If gcc rejects one of the files, its message replaces whatever went wrong here."""
    try:
        yield
    except (UnsupportedError, PastLimit):
        raise
    except RecursionError:
        raise InputError(f"{', '.join(paths)}: the code is nested too deeply") from None
    except Exception:
        for path in paths:
            if error := preprocess.first_error(path, flags[path]):
                raise error from None
        raise
