"""Which calls become tests."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from merger.findings.finding import Call, Finding


def call_of(finding: Finding, calls: Sequence[Call]) -> Call:
    """The explored call with the finding's input, or else one made from its outermost frame."""
    assert finding.input.code is not None
    file = os.path.realpath(finding.stack[-1].file if finding.stack else finding.file)
    alike = [c for c in calls if (c.code, c.raised) == (finding.input.code, finding.kind)]
    if alike:
        return min(alike, key=lambda call: os.path.realpath(call.file) != file)
    root, parts = Path(file).parent, [Path(file).stem] * (Path(file).name != "__init__.py")
    while (root / "__init__.py").is_file() and root != root.parent:
        root, parts = root.parent, [root.name, *parts]
    homes = [c for c in calls if os.path.realpath(c.file) == file]
    if not homes and len({call.module for call in calls}) == 1:
        homes = list(calls)  # the outermost frame is a decorator's, from another module
    return Call(
        file=homes[0].file if homes else file,
        module=homes[0].module if homes else ".".join(parts),
        root=homes[0].root if homes else str(root),
        entry=finding.stack[-1].function if finding.stack else finding.function,
        code=finding.input.code,
        returned=None,
        returned_type="",
        raised=finding.kind,
        branches=frozenset(),
    )


def chosen_calls(calls: Sequence[Call], failing: Sequence[Call]) -> list[Call]:
    """A call that ends as a finding does may be that finding. Such a one is asserted only where
    nothing else reaches its branches."""
    suspects = {call.outcome for call in failing}
    sound = _cover([call for call in calls if call.outcome not in suspects], set())
    covered = set().union(*(call.goals for call in [*sound, *failing]))
    chosen = {*sound, *_cover([call for call in calls if call.outcome in suspects], covered)}
    return [call for call in dict.fromkeys(calls) if call in chosen]


def _cover(calls: Iterable[Call], covered: set[Hashable]) -> list[Call]:
    """Greedy: the call that adds most, and of equals the one that is easiest to read."""

    def awkwardness(call: Call) -> tuple[bool, int]:
        return not call.code.isascii() or bool(re.search(r"\\[xuU]", call.code)), len(call.code)

    left = {call: call.goals - covered for call in sorted(calls, key=awkwardness)}
    chosen = []
    while left := {call: goals for call, goals in left.items() if goals}:
        best = max(left, key=lambda call: len(left[call]))
        chosen.append(best)
        left = {call: goals - left[best] for call, goals in left.items()}
    return chosen
