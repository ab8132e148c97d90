"""A specification in the check of a C program: its monitors, and the replay of a violation."""

from __future__ import annotations

import os
from collections.abc import Sequence

from merger.c.spec.functions import functions_of
from merger.c.spec.monitor import SUDDEN_EXITS, add_monitors
from merger.debugger.c.given import Given
from merger.debugger.c.unmodified.observed import Logged, Observed, Pointed, Watched
from merger.debugger.c.unmodified.original import Original
from merger.debugger.tools import RunLimits
from merger.findings.finding import Occurrence
from merger.findings.violations import Handle, Judge, Seen, Violation
from merger.frontend.c import ir
from merger.frontend.c.harness import REPLACED
from merger.frontend.c.library import Library
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.spec.automata import Point, load


class Watch:
    """Making one adds the monitors to `program`."""

    def __init__(
        self,
        path: str,
        program: ir.Program,
        units: Sequence[Unit],
        original: Original,
        library: Library,
    ) -> None:
        automata = load(path, in_c=True)
        functions = functions_of(automata, units)
        self.homes = add_monitors(program, automata, functions, units[0], library)
        self._exits = [each.name for each in program.externals if each.name in SUDDEN_EXITS]
        for name in self._exits:
            functions.setdefault(name, Watched(name, (ir.INT,), None, False, frozenset({name})))
        self._automata, self._names = automata, list(functions)
        self._files = {function.at.file for function in program.functions}
        watched = list(functions.values())
        self._observed = Observed(original, watched, (*library.input_functions, *REPLACED))

    def observe(
        self, rule: str, file: str, lines: range, given: Given, limits: RunLimits
    ) -> tuple[tuple[Occurrence, ...] | None, str]:
        """The events by which the unmodified program breaks the rule on these lines, if it does,
        and the program's output. An empty name stands for any rule."""
        judges = [Judge(each) for each in self._automata if rule in (each.rule.name, "")]
        found: list[Violation] = []

        def is_wanted(violation: Violation) -> bool:
            places = self._places([violation.blamed] if violation.blamed else [])
            return all(not line or (line in lines and name == file) for name, line in places)

        def see(logged: Logged | None) -> bool:
            for judge in judges:
                if logged:
                    found.extend(filter(is_wanted, judge.see(self._seen(logged))))
                if not logged or self._names[logged.function] in self._exits:
                    found.extend(filter(is_wanted, judge.end()))
            return bool(found)

        output = self._observed.run(given, limits, see)
        if not found:
            return None, output
        pairs = zip(self._places(found[0].sequence), found[0].words(in_c=True), strict=True)
        return tuple(Occurrence(*place, words) for place, words in pairs), output

    def _places(self, sequence: Sequence[Seen]) -> list[tuple[str, int]]:
        places = self._observed.places([seen.origin for seen in sequence])
        return [(self._as_given(path) if line else "", line) for path, line in places]

    def _seen(self, logged: Logged) -> Seen:
        values = (Handle(v.address, "ptr", v.text) if type(v) is Pointed else v for v in logged[3])
        point = Point(self._names[logged.function], logged.returning)
        return Seen(point, tuple(values), logged.caller)

    def _as_given(self, path: str) -> str:
        real = os.path.realpath(path)
        return min((file for file in self._files if os.path.realpath(file) == real), default=path)
