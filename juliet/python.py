"""Python files in the style of PyExZ3's tests, which list what their function returns."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from merger.frontend.source import InputError

_BAG = "expected_result"
LISTINGS = _BAG, "expected_result_set"


@dataclass(frozen=True)
class Returns:
    """The truth about a file in which `function` lists what the entry returns on its paths."""

    function: str

    def compare(self, listed: str, returned: Iterable[str]) -> tuple[bool, list[str]]:
        """Whether every listed value was returned, and remarks on any difference.

        Values come as source text, and are compared as Python does, so True is 1.
        """
        display = ast.parse(listed, mode="eval").body
        if not isinstance(display, ast.List | ast.Tuple | ast.Set) and listed != "set()":
            raise InputError(f"{self.function}() must return a list or a set, not {listed}")
        expected = Counter(map(_value, map(ast.unparse, getattr(display, "elts", ()))))
        seen = Counter(map(_value, returned))
        recounted = [
            f"{value!r} (x{seen[value]}, listed x{times})"
            for value, times in expected.items()
            if self.function == _BAG and seen[value] not in (0, times)
        ]
        differences = {
            "not reached": [repr(value) for value in expected if value not in seen],
            "not expected": [repr(value) for value in seen if value not in expected],
            "the bag differs": recounted,
        }
        remarks = [f"{what}: {', '.join(items)}" for what, items in differences.items() if items]
        return expected.keys() <= seen.keys(), remarks


@dataclass(frozen=True, repr=False)
class _Text:
    """Stands for a value that is no literal, or cannot be hashed."""

    text: str

    def __repr__(self) -> str:
        return self.text


def _value(text: str) -> object:
    try:
        value = ast.literal_eval(text)
        hash(value)
    except (ValueError, TypeError):
        return _Text(ast.unparse(ast.parse(text)))
    except SyntaxError:
        return _Text(text)
    return value
