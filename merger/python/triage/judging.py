"""Gives a finding its doubt, if there is a reason for one."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from merger.findings.finding import Finding
from merger.python.triage.conventions import conventional
from merger.python.triage.documented import documented
from merger.python.triage.expected import Expectations
from merger.python.triage.internal import Internals
from merger.python.triage.stack import Level, entry_of, top_of, tree_of

_BROKEN_PROMISES = "Difference", "ViolationError", "ContractError"
"""How the names of the kinds end that a user's own property gives."""


class Triage:
    """For one check, during which the source does not change. `is_named` if the user has named the
    entry, which then counts as public."""

    def __init__(self, is_named: bool) -> None:
        self._is_named, self._tree = is_named, cache(tree_of)
        self._tests, self._internals = Expectations(), Internals()
        self.judged = cache(self._judged)

    def _judged(self, finding: Finding) -> Finding:
        if not finding.counts or finding.rule or finding.kind.endswith(_BROKEN_PROMISES):
            return finding
        stack = [Level.of(frame, self._tree(frame.file)) for frame in finding.stack[::-1]]
        if not (stack := [level for level in stack if level.function]):
            return finding
        if finding.kind == "AssertionError" and not isinstance(stack[-1].statement, ast.Assert):
            return finding  # a contract's
        return replace(finding, doubt=self._doubt(finding, stack))

    def _doubt(self, finding: Finding, stack: Sequence[Level]) -> str:
        entry = entry_of(stack)
        doubt = documented(finding.kind, stack) or self._tests.expected(finding.kind, entry)
        if doubt or not top_of(entry.frame.file).is_dir():
            return doubt
        return conventional(finding, stack) or (
            "" if self._is_named else self._internals.doubt(entry)
        )
