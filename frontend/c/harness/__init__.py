"""The C that a program needs around it in order to run: a driver that calls its entry, and what
SV-COMP's and KLEE's harnesses expect of their tools.

The lowered and the unmodified program compile the same text. A plain `main` needs none. The names
here are wanted before the front end is loaded, so the functions import their own parts.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from merger.frontend.source import InputError

if TYPE_CHECKING:
    from merger.frontend.c.harness.signature import Signature
    from merger.frontend.c.semantics import tree
    from merger.frontend.c.semantics.unit import Unit

FILE = "<harness>"
"""The file of every position in a harness."""
INCLUDE = Path(__file__).with_name("include")
REPLACED = ("reach_error", "__VERIFIER_error")
"""A call of one of these is the fault, whatever the task makes them do."""
FAILURES = {
    **{name: f"{name} is called" for name in (*REPLACED, "klee_report_error")},
    **{name: f"the condition of {name} is false" for name in ("__VERIFIER_assert", "klee_assert")},
}
"""What a failed assertion in each of these functions means."""
FUZZ_TARGET = "LLVMFuzzerTestOneInput"

_DRIVER = "__merger_harness"
_TASK = {*REPLACED, "__VERIFIER_assert", "assume_abort_if_not", "__VERIFIER_atomic_begin"}


@dataclass(frozen=True)
class Bounds:
    stdin_bytes: int
    length: int
    depth: int


@dataclass(frozen=True)
class CommandLine:
    """`count` arguments are enough for `main`, as far as its text shows. One of `size` bytes
    overflows the buffers that they are copied to, but for those that `size_gaps` names."""

    count: int = 0
    gaps: tuple[str, ...] = ()
    size: int = 0
    size_gaps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Harness:
    entry: str
    text: str = ""
    """To be linked into the unmodified program."""
    signature: Signature | None = None
    """That of the entry function, if the driver makes up its arguments."""
    command_line: CommandLine = field(default=CommandLine(), compare=False)


def attach(units: list[Unit], entry: str, bounds: Bounds) -> Harness:
    """Adds to `units` what they need."""
    from merger.frontend.c.harness.command_line import command_line
    from merger.frontend.c.semantics.unit import Unit

    mentioned = {name for unit in units for name in unit.linked}
    support, driver, signature = "", "", None
    if mentioned & _TASK:
        _forget(units, REPLACED)
        support += _source("svcomp.c")
    if "__VERIFIER_nondet_memory" in mentioned:
        support += _source("memory.c")
    if any(name.startswith("klee_") for name in mentioned):
        support += _source("klee.c")
    if entry == "main" and not _defines(units, entry) and _defines(units, FUZZ_TARGET):
        entry = FUZZ_TARGET
    if entry == FUZZ_TARGET and _defines(units, entry):
        from merger.frontend.c.harness.driver import mask_of

        initializes = _defines(units, "LLVMFuzzerInitialize")
        driver = f"enum {{ STDIN_BYTES = {bounds.stdin_bytes}, INITIALIZES = {initializes:d}, "
        driver += f"SIZE_MASK = {mask_of(bounds.stdin_bytes)} }};\n"
        driver += _source("fuzzer.c")
    elif entry != "main" and (found := _needing_driver(units, entry)):
        from merger.frontend.c.harness.driver import driver_of
        from merger.frontend.c.harness.signature import signature_of

        symbol, body = found
        symbol.internal, symbol.exported = False, True
        signature = signature_of(body, units, bounds.length, bounds.depth)
        driver = driver_of(symbol, body, signature.parameters)
    arguments = command_line(units) if entry == "main" else CommandLine()
    if not support and not driver:
        return Harness(entry, command_line=arguments)
    common = _source("common.h")
    for text, marks in (support, {"synthetic", "library"}), (driver, {"synthetic"}):
        if text:
            unit = Unit(FILE, f'# 1 "{FILE}"\n{common}{text}', units[0].target, marks)
            unit.linked["__real_malloc"].attributes.add("library")
            units.append(unit)
    whole = _source("native.h") + common + support + driver
    return Harness(_DRIVER if driver else entry, whole, signature, arguments)


def _needing_driver(units: Sequence[Unit], entry: str) -> tuple[tree.Static, tree.Body] | None:
    """The linker starts any other entry by itself, or says what is wrong with it."""
    from merger.frontend.c.semantics import tree, types

    defined = [unit.linked[entry] for unit in units if _defines([unit], entry)]
    defined = [symbol for symbol in defined if not symbol.internal][:1] or defined
    # Each file that includes a header has its own copy of the header's static functions.
    if len({symbol.span.position() for symbol in defined}) != 1:
        return None
    symbol = defined[0]
    body = symbol.definition() if callable(symbol.definition) else symbol.definition
    if isinstance(body, InputError):
        raise body
    if isinstance(body, tree.Body) and (body.parameters or isinstance(body.result, types.Record)):
        return symbol, body
    return None


def _source(name: str) -> str:
    text = (Path(__file__).with_name("source") / name).read_text()
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def _defines(units: Sequence[Unit], name: str) -> bool:
    return any(name in unit.linked and unit.linked[name].definition is not None for unit in units)


def _forget(units: Sequence[Unit], names: Sequence[str]) -> None:
    for unit in units:
        for symbol in filter(None, map(unit.linked.get, names)):
            symbol.definition, symbol.internal = None, False
