"""The C library, as the static passes see it.

A function is written in C under `source`, or has its effects in `table`. One with neither, or one
whose outcomes are not stated (see `index`), runs for real and leaves the search incomplete.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from merger.frontend.c import ir
from merger.frontend.c.library.effects import SOURCE, UNKNOWN, Effects
from merger.frontend.c.library.index import is_described
from merger.frontend.c.library.system import is_blocked
from merger.frontend.c.library.table import TABLE
from merger.frontend.source import InputError

__all__ = ["TABLE", "Effects", "Library"]


@dataclass(frozen=True)
class Library:
    """The table, with the user's changes to the set of input functions."""

    input_functions: Collection[str] = ()
    no_input_functions: Collection[str] = ()
    settings: Mapping[str, int] = field(default_factory=dict)
    """Values for the macros in `written.SETTINGS`."""

    def __post_init__(self) -> None:
        for name in self.input_functions:
            if not name.isidentifier():
                raise InputError(f"{name!r} is not the name of a function")
        for name in self.no_input_functions:
            if TABLE.get(name, UNKNOWN).role != "source" or name.startswith("__VERIFIER"):
                raise InputError(f"{name} is not a source of input that can run for real")

    def effects(self, external: ir.External) -> Effects:
        name, result = external.name, external.result
        known = TABLE.get(name, UNKNOWN) if is_described(name) else UNKNOWN
        if name in self.no_input_functions:
            return UNKNOWN
        if known.role == "source":
            return known
        if known is UNKNOWN and is_blocked(name):
            known = Effects(role="blocked", wrapped=False)
        if name in self.input_functions or name.startswith("__VERIFIER_nondet_"):
            if result is None or result.kind == "pointer" or result.size > 8:
                problem = "it returns no integer, float or double of up to 64 bits"
                raise InputError(f"{name} cannot be an input: {problem}", external.at)
            return replace(SOURCE, source_bits=1 if external.boolean else None)
        return known

    def called(self, call: ir.Call) -> tuple[str, Effects] | None:
        """The name and the effects of the external function that `call` names, if it names one."""
        match call.callee:
            case ir.Address(symbol=ir.External() as external):
                effects = self.effects(external)
                if len(call.arguments) < effects.arity:
                    raise InputError(f"too few arguments to {external.name}", call.at)
                return external.name, effects
        return None
