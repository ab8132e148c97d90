"""Keeps what the front end made of a program, so that a repeated check need not load it.

Importing the front end takes much of a small check's time, and running it much of a large one's.
"""

from __future__ import annotations

import io
import os
import pickle
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from merger import frontend
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.harness import Harness
from merger.frontend.cache import Entry, toolchain
from merger.frontend.collector import no_collections
from merger.frontend.limits import read_source

if TYPE_CHECKING:
    from merger.c.spec.watch import Watch

_DEEPEST_DATA = 1000  # pickle recurses on the C stack, which a search's own limit does not protect


class Analysed(NamedTuple):
    """`wraps` and `inline` are what `Original.amend` takes, and `rewritten` what `rewrite` does."""

    plan: Plan
    harness: Harness
    watch: Watch | None
    gaps: list[str]
    wraps: bool
    inline: dict[str, list[str]]
    rewritten: dict[str, str] | None = None


def cached_analysis(analyse: Callable[[], Analysed], *recipe: object) -> Analysed:
    """`recipe` is the preprocessed texts and all settings."""
    if "merger.frontend.c.load" in sys.modules:  # as in a batch: there is little left to save
        return analyse()
    folders = Path(frontend.__file__).parent, Path(__file__).parent
    own = (path for folder in folders for kind in ("*.py", "*.[ch]") for path in folder.rglob(kind))
    stamp = sorted((str(path), path.stat().st_mtime_ns) for path in own)
    entry = Entry("analysis", sys.version, stamp, toolchain(), *recipe)
    if (data := entry.read()) and (kept := load(data)):
        return kept
    started, made = time.time_ns(), analyse()
    # A watch holds the running build, and a signature holds types that compare by identity.
    if not made.watch and not made.harness.signature:
        checksums = checksums_of(made.plan)
        # A file that was saved meanwhile may not be the one that was analysed.
        if all(os.stat(file).st_ctime_ns < started for file in filter(os.path.isfile, checksums)):
            with suppress(RecursionError):  # static data can link to any depth
                entry.write(dump(made, checksums))
    return made


def checksums_of(plan: Plan) -> dict[str, int]:
    """Columns and ignoring comments come from the files themselves, not from preprocessing."""
    places = (item.at for item in (*plan.site_of, *plan.program.globals))
    return {file: zlib.crc32(read_source(file)) for file in {at.file for at in places}}


@no_collections()
def dump(made: Analysed, checksums: dict[str, int]) -> bytes:
    """Blocks are saved empty and filled afterwards, or pickle would recurse along each path."""
    pickler = pickle.Pickler(output := io.BytesIO())
    pickler.dispatch_table = {ir.Block: lambda block: (ir.Block, ())}
    blocks = [(b, b.instructions, b.terminator) for f in made.plan.cfgs for b in f.blocks]
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_DEEPEST_DATA)
    try:
        pickler.dump((made, blocks, checksums))
    finally:
        sys.setrecursionlimit(limit)
    return zlib.compress(output.getbuffer(), 1)  # or a large program would crowd out all the rest


@no_collections()
def load(data: bytes) -> Analysed | None:
    made: Analysed
    made, blocks, checksums = pickle.loads(zlib.decompress(data))
    for block, instructions, terminator in blocks:
        block.instructions, block.terminator = instructions, terminator
    return made if checksums == checksums_of(made.plan) else None
