"""Builtins and library functions in plain Python, which the tracer follows like the target's code.

Every file here is loaded, so a new model is one function under `common.replaces`. Each keeps
CPython's results, exception types, laziness and order of comparisons. It may hash a key more often,
it asks for no length hints, and a set that it makes may iterate in another order.

A replacement never hands its own case back to the real function, except through `natively`.
"""

import importlib
import os
from types import ModuleType


def load() -> list[ModuleType]:
    files = sorted(name for name in os.listdir(__path__[0]) if name[0].isalpha())
    return [importlib.import_module(f"{__name__}.{f[:-3]}") for f in files if f.endswith(".py")]
