"""Finds the properties that a module states, and prepares them."""

from __future__ import annotations

import os
from types import ModuleType
from typing import Any

from merger.debugger.python.inputs import entries
from merger.debugger.python.properties import given, harnesses
from merger.debugger.python.properties.exact import Exact


def find_entries(module: ModuleType, name: str | None) -> list[str]:
    """In a file of tests, the other functions are only helpers."""
    if name is None and (found := harnesses.harnesses_of(module)):
        return found
    tests = list(given.tests_of(module)) if name is None else []
    stem = os.path.basename(str(module.__file__)).removesuffix(".py")
    if tests and (stem.startswith("test") or stem.endswith("_test")):
        return tests
    return list(dict.fromkeys([*entries.find_entries(module, name), *tests]))


def prepare(
    module: ModuleType, name: str, settings: dict[str, Any], natively: given.Natively | None
) -> entries.Entry | None:
    """None if `name` is an ordinary entry."""
    if harness := harnesses.prepare(module, name, settings["max_length"]):
        return harness
    return given.prepare(
        module, name, Exact(settings["max_length"], settings["max_char"]), natively
    )
