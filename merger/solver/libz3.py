"""z3's C interface. Loading the library alone takes a seventh of the time that `import z3` does."""

from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.util import find_spec
from typing import Any


class Handle(ctypes.c_void_p):
    """ctypes leaves a subclass unconverted, so no function needs its parameters declared."""


_RESULTS: dict[str, Any] = {
    **dict.fromkeys(("solver_check", "get_bool_value", "get_error_code"), ctypes.c_int),
    **dict.fromkeys(
        ("get_numeral_string", "get_error_msg", "solver_get_reason_unknown"), ctypes.c_char_p
    ),
    "model_eval": ctypes.c_bool,
}


@cache
def _library() -> ctypes.CDLL:
    spec = find_spec("z3")
    for folder in (spec and spec.submodule_search_locations) or ():
        for name in "libz3.so", "libz3.dylib":
            if os.path.exists(path := os.path.join(folder, "lib", name)):
                return ctypes.CDLL(path)
    from ctypes.util import find_library  # a distribution's package keeps it with the others

    return ctypes.CDLL(find_library("z3") or "libz3.so")


@cache
def _function(name: str) -> Callable[..., Any]:
    function = _library()[f"Z3_{name}"]
    function.restype = _RESULTS.get(name, Handle)
    return function


def array(handles: Sequence[Handle]) -> ctypes.Array[Handle]:
    return (Handle * len(handles))(*handles)


class Context:
    """`context.mk_not(a)` is `Z3_mk_not(context, a)`. All that it made is freed with it."""

    def __init__(self) -> None:
        config = _function("mk_config")()
        self._handle = _function("mk_context_rc")(config)
        _function("del_config")(config)
        self.set_error_handler(None)
        self._held: list[tuple[str, Handle]] = []
        weakref.finalize(self, _release, self._handle, self._held).atexit = False

    def __getattr__(self, name: str) -> Callable[..., Any]:
        bound = partial(_function(name), self._handle)
        setattr(self, name, bound)
        return bound

    def check_last_call(self) -> None:
        if code := self.get_error_code():
            raise RuntimeError(f"z3: {self.get_error_msg(code).decode()}")

    def keep(self, made: Handle, kind: str = "") -> Handle:
        """Without this, a term lasts only until the next call. `kind` is `solver_` or `tactic_`."""
        if not made:
            self.check_last_call()
        getattr(self, f"{kind}inc_ref")(made)
        self._held.append((kind, made))
        return made


def _release(context: Handle, held: list[tuple[str, Handle]]) -> None:
    """A context frees the terms that are still held in time quadratic in their depth."""
    for kind, made in reversed(held):
        _function(f"{kind}dec_ref")(context, made)
    _function("del_context")(context)
