"""Python cases: files with `# bug:` comments, and files in the style of PyExZ3's tests."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from juliet.case import Score, SuiteError
from juliet.layout import walk

_BAG, _SET = "expected_result", "expected_result_set"
_FUNCTION = re.compile(r"^def[ \t]+(\w+)[ \t]*\(", re.MULTILINE)
_BUG = re.compile(r"# bug: (\w+)")

Bug = tuple[int, str]
"""A line and the name of an exception's class."""


@dataclass(frozen=True)
class Marked:
    """The truth about a file whose comments mark all of its bugs."""

    bugs: frozenset[Bug]

    def score(self, findings: Iterable[Bug]) -> Score:
        found = set(findings)
        return Score(
            found=found >= self.bugs, false_alarms=len(found - self.bugs), other_findings=0
        )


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
            raise SuiteError(f"{self.function}() must return a list or a set, not {listed}")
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


@dataclass(frozen=True, kw_only=True)
class PythonCase:
    """`name` is the file's path in its suite, without `.py`, and `family` is its folder."""

    name: str
    family: str
    file: Path
    entry: str
    truth: Marked | Returns


def find_python_cases(folder: Path) -> tuple[list[PythonCase], list[str]]:
    """The cases at any depth by name, and the files that have an entry but no ground truth.

    No file is run or parsed here, so one that is broken is still a case, and fails as one.
    """
    cases, unscored = [], []
    for directory, file_names in walk(folder):
        for file in (directory / name for name in file_names if name.endswith(".py")):
            try:
                source = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
            except OSError as error:
                raise SuiteError(f"cannot read {file}: {error.strerror}") from None
            functions, name = _FUNCTION.findall(source), file.relative_to(folder).with_suffix("")
            listing = next((each for each in (_BAG, _SET) if each in functions), None)
            truth: Marked | Returns
            if file.stem in functions and listing:
                entry, truth = file.stem, Returns(listing)
            elif "target" in functions:
                entry, truth = "target", Marked(_marked_bugs(source))
            else:
                unscored += [str(name)] * (file.stem in functions)
                continue
            case = PythonCase(
                name=str(name),
                family=str(name.parent),
                file=directory.resolve() / file.name,
                entry=entry,
                truth=truth,
            )
            cases.append(case)
    return sorted(cases, key=lambda case: case.name), sorted(unscored)


def _marked_bugs(source: str) -> frozenset[Bug]:
    lines = enumerate(source.split("\n"), 1)
    return frozenset((number, kind) for number, line in lines for kind in _BUG.findall(line))
