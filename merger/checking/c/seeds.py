"""Samples of stdin that a search starts from."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from itertools import islice

from merger.c.native.campaign import Aims
from merger.c.native.tuning import LONGEST_INPUT
from merger.checking.options import Options
from merger.debugger.c.protocol import LONGEST_STDIN
from merger.frontend import limits
from merger.frontend.source import InputError


def aims_of(options: Options) -> Aims:
    """A bound that the user has set holds for native runs too."""
    bound = options.stdin_bytes if options.fixes_stdin or "stdin_bytes" in options.changed else None
    seeds = read_seeds(options.seeds, LONGEST_STDIN if bound is None else bound)
    longest = max([LONGEST_INPUT, *map(len, seeds)]) if bound is None else bound
    return Aims(seeds, longest, options.random_seed)


def read_seeds(paths: Sequence[str], bound: int) -> list[bytes]:
    """The first `bound` bytes of each file. Each text comes once, and the shortest first."""
    texts, left = set(), limits.SEEDS.most
    try:
        for path in paths:
            names = list(islice(_files(path), left + 1))
            if (left := left - len(names)) < 0:
                raise limits.SEEDS.refusal(path)
            for name in names:
                with open(name, "rb") as file:
                    texts.add(file.read(bound))
    except OSError as error:
        raise InputError(
            f"cannot read the seed {error.filename or path}: {error.strerror}"
        ) from None
    return sorted(texts, key=lambda text: (len(text), text))


def _files(path: str) -> Iterator[str]:
    """Fuzzers keep their own records under names that begin with a dot, so those are left out."""
    mode = os.stat(path).st_mode
    if stat.S_ISREG(mode):
        yield path
    elif stat.S_ISDIR(mode):
        for entry in sorted(os.scandir(path), key=os.fspath):
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False) or stat.S_ISREG(entry.stat().st_mode):
                yield from _files(entry.path)
    else:
        raise InputError(f"the seed {path} is neither a file nor a folder")
