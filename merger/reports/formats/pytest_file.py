"""A check's calls and findings as a pytest file that needs no merger.

Everything of the user's reaches the file as a syntax tree or a string literal, never as raw text.
"""

from __future__ import annotations

import ast
import builtins
import hashlib
import keyword
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from merger.checking.report import Report
from merger.checking.saved import prepare_folder, write_atomically
from merger.findings.finding import UNTRIED, Call
from merger.frontend.source import InputError
from merger.reports.formats.pytest_parts.bodies import (
    Module,
    bound_in,
    identifier,
    shared_imports,
    test_of,
)
from merger.reports.formats.pytest_parts.choosing import call_of, chosen_calls
from merger.reports.formats.pytest_parts.setting_up import NAMES, SetUp

_STAMP = "# Written by merger (format 1, checksum {}). Once edited, it is never replaced.\n"
_RESERVED = {*NAMES, "raised", "request", *dir(builtins), *keyword.kwlist}
_DOCSTRING = '''\
"""Tests of what the code did when it was checked. Each `test_bug_...` fails until it is fixed."""
'''


def prepare(path: Path) -> None:
    """Raises InputError unless `path` can be written with no loss of anyone's work."""
    if os.path.lexists(path):
        try:
            text = path.read_text("utf-8", "replace") if path.is_file() else ""
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if text != _stamped(text.partition("\n")[2]):
            raise InputError(
                f"{path} exists and is not as merger wrote it; "
                "give --emit-tests another name, or delete it"
            )
    prepare_folder(path.resolve().parent)


def write(
    report: Report,
    path: Path,
    vet: Callable[[list[Call]], dict[Call, str]] = lambda calls: dict.fromkeys(calls, ""),
) -> int:
    """Returns the number of tests. With none to write, it leaves `path` alone.

    `vet` gives the calls that can be asserted, each with a reason if its test may fail anyway.
    """
    prepare(path)
    bugs = [(finding, call_of(finding, report.calls)) for finding in report.findings]
    failing = [call for _, call in bugs]
    passing = vet(chosen_calls(report.calls, failing))
    if not (calls := [*passing, *failing]):
        return 0

    root = os.path.realpath(calls[0].root)
    taken = _RESERVED.union(*(bound_in(ast.parse(call.code)) for call in calls))
    modules: dict[str, Module] = {}
    for call in calls:
        if call.module not in modules:
            modules[call.module] = Module(call, root, taken)
            taken.add(modules[call.module].alias)

    names: Counter[str] = Counter()
    imports = shared_imports([call.code for call in calls], NAMES)

    def test(name: str, call: Call, remark: str, asserting: bool) -> str:
        name = re.sub(r"_+", "_", identifier(f"test_{name}"))
        names[name] += 1
        return test_of(
            f"{name}_{names[name]}", call, modules[call.module], remark, asserting, imports
        )

    suspects = {call.outcome for call in failing}
    doubt = "A bug below raises the same exception. If this is that bug, drop this test."
    tests = [
        _mark(excuse) + test(call.entry, call, doubt * (call.outcome in suspects), True)
        for call, excuse in passing.items()
    ]
    for finding, call in bugs:
        place = f"{os.path.relpath(os.path.realpath(finding.file), root)}:{finding.line}"
        remark = f"{finding.kind} at {place}: {finding.message}"
        tests.append(test(f"bug_{call.entry}_{finding.kind}", call, remark, False))

    used = {
        name: it.alias
        for name, it in modules.items()
        if any(f"({it.alias}):\n" in t for t in tests)
    }
    copied = sorted({name for call in report.calls[:1] for name in call.copied})
    assumes = any(module.imports_merger for module in modules.values())
    needs_root = any("__file__" in call.code for call in calls)
    set_up = SetUp(path.resolve().parent, root, calls[0].file, needs_root)
    start = f"{_DOCSTRING}\n{set_up.imports(imports, assumes)}"
    text = "\n\n".join([start, *tests, set_up.code(used, copied, assumes)])
    write_atomically(path.resolve(), _stamped(text))
    return len(tests)


def _stamped(text: str) -> str:
    return _STAMP.format(hashlib.sha256(text.encode()).hexdigest()[:12]) + text


def _mark(excuse: str) -> str:
    """A call that was not repeated may have effects, and the tests run without containment."""
    how = "run=False" if excuse == UNTRIED else "strict=False"
    return f"@pytest.mark.xfail(reason={excuse!r}, {how})\n" * bool(excuse)
