"""Gives a finding its doubt, if there is a reason for one."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import cache

from merger.findings.finding import Finding
from merger.python.triage.documented import documented
from merger.python.triage.expected import Expectations
from merger.python.triage.stack import Level, tree_of

_BROKEN_PROMISES = "Difference", "ViolationError", "ContractError"
"""How the names of the kinds end that a user's own property gives."""


class Triage:
    """For one check, during which the source does not change."""

    def __init__(self) -> None:
        self._tree, self._tests = cache(tree_of), Expectations()
        self.judged = cache(self._judged)

    def _judged(self, finding: Finding) -> Finding:
        if not finding.counts or finding.rule or finding.kind.endswith(_BROKEN_PROMISES):
            return finding
        kind = finding.kind
        stack = [Level.of(frame, self._tree(frame.file)) for frame in finding.stack[::-1]]
        if not stack or (kind == "AssertionError" and type(stack[-1].statement) is not ast.Assert):
            return finding  # a contract's
        doubt = documented(kind, stack) or self._tests.expected(kind, stack)
        return replace(finding, doubt=doubt) if doubt else finding
