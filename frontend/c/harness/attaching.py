"""Decides which harness a program needs, and adds it as further translation units."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from merger.frontend.c.harness import FILE, REPLACED, Bounds, CommandLine, Harness
from merger.frontend.c.harness.command_line import command_line
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.entries import FUZZ_TARGET, RULES
from merger.frontend.source import InputError

_DRIVER = "__merger_harness"
_TASK = {*REPLACED, "__VERIFIER_assert", "assume_abort_if_not", "__VERIFIER_atomic_begin"}


def attach(units: list[Unit], entry: str, bounds: Bounds, rules: int = RULES) -> Harness:
    """Adds to `units` what they need."""
    mentioned = {name for unit in units for name in unit.linked}
    support, driver, signature, exposed = "", "", None, tuple[str, ...]()
    if mentioned & _TASK:
        for symbol in filter(None, (unit.linked.get(x) for unit in units for x in REPLACED)):
            symbol.definition, symbol.internal = None, False
        support += _source("svcomp.c")
    if "__VERIFIER_nondet_memory" in mentioned:
        support += _source("memory.c")
    if any(name.startswith("klee_") for name in mentioned):
        support += _source("klee.c")
    if entry == "main" and not _defines(units, entry) and _defines(units, FUZZ_TARGET):
        entry = FUZZ_TARGET
    if entry == FUZZ_TARGET and _defines(units, entry):
        initializes = _defines(units, "LLVMFuzzerInitialize")
        driver = f"enum {{ INITIALIZES = {initializes:d} }};\n"
        driver += _source("fuzzer.c")
    elif entry != "main" and (found := _needing_driver(units, entry)):
        from merger.frontend.c.harness.driver import driver_of  # these load networkx
        from merger.frontend.c.harness.signature import signature_of

        signature = signature_of(*found, units, bounds, rules)
        driver = driver_of(signature)
        called = [call.symbol for call in signature.preparing]
        exposed = tuple({s.name: s for s in called if s.internal and s is not found[0]})
        for symbol in found[0], *called:
            symbol.internal, symbol.exported = False, True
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
    return Harness(_DRIVER if driver else entry, whole, signature, arguments, exposed)


def _needing_driver(units: Sequence[Unit], entry: str) -> tuple[tree.Static, tree.Body] | None:
    """The linker starts any other entry by itself, or says what is wrong with it."""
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
