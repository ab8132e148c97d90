"""What the fault of each Juliet family is, and where its label is wrong on x86-64 Linux.

Juliet's `main` makes stdout byte-oriented, so glibc fails each `wprintf` without reading its
string. merger checks the string all the same. That finds the wide cases of CWE 126 and 416, which
no sanitizer shows, but ends the path ahead of the `free` in CWE 590's `free_wchar_t_declare`. That
family counts as missed. So do variants 45 and 68 of CWE 401, where a global keeps the block.
"""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """A finding is this fault if it has one of `kinds`, on a line that matches `statement`."""

    kinds: tuple[str, ...]
    statement: str
    fail_allocations: bool = False
    """Whether it takes an allocation or an `fopen` that fails."""


@dataclass(frozen=True)
class WrongLabel:
    """Families whose bad half cannot reach the fault of its CWE. `real` is what it has instead."""

    cwe: int
    families: str
    reason: str
    real: Fault | None = None


_READ = ("out-of-bounds-read",)
_WRITE = ("out-of-bounds-write",)
_NULL = ("null-dereference",)
_LOSSY = ("lossy-conversion",)

_COPY = r"\b(mem|str|wcs)n?(cpy|move|cat)\("
_STORE = rf"{_COPY}|SNPRINTF\(|\b(data|dest|buffer)\[(i|data)\] ="
_LOAD = rf"{_COPY}|= data\[i\]|\(buffer\[data\]\)"
_SUM = r"\bdata [-+*] (1|2|data);|\bdata(\+\+|--)|(\+\+|--)data\b"
_DIVISION = r"[/%] data\b"
_PRINT = r"\bprint\w*\("
_ALLOCATION = r"\bdata = .*(alloc|dup)\("
_FREE = r"\bfree\(data\)"

# The first row whose CWEs and pattern fit a family gives its fault.
_FAULTS: tuple[tuple[tuple[int, ...], str, Fault], ...] = (
    ((121, 122, 124, 787), ".*", Fault(_WRITE, _STORE)),
    ((125, 126, 127), ".*", Fault(_READ, _LOAD)),
    # Arithmetic on char and short is done in int, so it loses its value only when it is stored.
    ((190, 191), "(char|short)_.*", Fault(_LOSSY, _SUM)),
    ((190, 191), "unsigned_.*", Fault(("unsigned-overflow",), _SUM)),
    ((190, 191), ".*", Fault(("signed-overflow",), _SUM)),
    ((194, 195), ".*_malloc", Fault(_LOSSY, r"\bmalloc\(data\)")),
    # A negative length becomes a huge one, and a copy of that length overruns its buffers.
    ((194, 195), ".*", Fault((*_LOSSY, *_READ, *_WRITE), _COPY)),
    ((369,), "float_.*", Fault(("float-division-by-zero",), _DIVISION)),
    ((369,), ".*", Fault(("division-by-zero",), _DIVISION)),
    ((401,), "malloc_realloc_.*", Fault(("memory-leak",), r"\bmalloc\(", fail_allocations=True)),
    ((401,), ".*", Fault(("memory-leak",), _ALLOCATION)),
    ((415,), ".*", Fault(("double-free",), _FREE)),
    ((416,), ".*", Fault(("use-after-free",), _PRINT)),
    ((457,), ".*", Fault(("uninitialized-read",), _PRINT)),
    ((476,), "null_check_after_deref", Fault(_NULL, r"\*intPointer =", fail_allocations=True)),
    ((476,), ".*", Fault(_NULL, rf"{_PRINT}|->")),
    ((590, 761), ".*", Fault(("invalid-free",), _FREE)),
    ((617,), ".*", Fault(("assertion",), r"\bassert\(")),
    ((680,), ".*", Fault(_WRITE, r"\bintPointer\[i\] =")),
    ((690,), ".*", Fault(_NULL, r"(cpy|fclose)\(data|data\[0\]", fail_allocations=True)),
    ((835,), ".*", Fault(("infinite-loop",), r"\b(while|for) ?\(")),
)

_WIDE_FORMAT = (
    "In glibc's `swprintf`, `%s` takes a narrow string. The wide source ends after one character, "
    "so two wide characters are written."
)

WRONG_LABELS = (
    WrongLabel(121, "CWE80[56]_wchar_t_(alloca|declare)_snprintf", _WIDE_FORMAT),
    WrongLabel(122, "c_CWE80[56]_wchar_t_snprintf", _WIDE_FORMAT),
    WrongLabel(
        122,
        "sizeof_(double|int64_t|struct)",
        "The size of the pointer is allocated instead of that of the object, and both are 8.",
    ),
    WrongLabel(
        126,
        "CWE170_.*",
        "The buffer's last element is never written. Printing reads it first, and only goes past "
        "the end if it happens not to be zero.",
        Fault(("uninitialized-read", *_READ), _PRINT),
    ),
    WrongLabel(
        590,
        "free_(?!wchar_t).*_declare",
        "The array's block has ended when it is printed, which comes before the `free`.",
        Fault(("use-after-scope",), _PRINT),
    ),
    WrongLabel(
        680,
        "malloc_fixed",
        "The size is computed in 64 bits, so all 4 GiB that the loop fills are allocated.",
    ),
    WrongLabel(
        680,
        "malloc_(fgets|fscanf|rand|.*_socket)",
        "The size is computed in 64 bits and wraps only for a negative count. It is then so large "
        "that `malloc` fails and the program exits, with no overrun.",
        Fault(("unsigned-overflow",), r"\bmalloc\("),
    ),
)


def fault_of(cwe: int, family: str) -> Fault | None:
    """The fault that the label names, or None if no kind of finding fits it."""
    for cwes, pattern, fault in _FAULTS:
        if cwe in cwes and _fits(pattern, family):
            return fault
    return None


def wrong_label_of(cwe: int, family: str) -> WrongLabel | None:
    for label in WRONG_LABELS:
        if cwe == label.cwe and _fits(label.families, family):
            return label
    return None


def _fits(pattern: str, family: str) -> bool:
    return re.fullmatch(pattern, family.rpartition("__")[2]) is not None
