"""A finished search's merge formulas as text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from merger.engine.cells import Cell, Formula
from merger.engine.merging.projection import named
from merger.reports.explain.description import Program
from merger.reports.explain.notation import Printer
from merger.terms import operators as op
from merger.terms.ranges import Spans, as_term, intersection
from merger.terms.term import Term

_MOST_RETIRED = 2
_GLOSSARY = {
    "⊤": "⊤: true, so every path is pruned",  # noqa: RUF001
    "retired": "retired: dropped from the formula, because what it guarded is settled",
    " keys)": "n keys: the same formula holds for n different call stacks or loop counts",
    "′": "x′: another x, such as a caller's",  # noqa: RUF001
}


@dataclass(frozen=True)
class Written:
    """A merge formula as it stands at the end of the search."""

    test: str
    retired: tuple[str, ...]
    """The conjuncts that no longer count, with the reasons."""


def first_few(retired: Sequence[str]) -> list[str]:
    more = len(retired) - _MOST_RETIRED
    return [*retired[:_MOST_RETIRED], *[f"retired … {more} more"] * (more > 0)]


def glossary(program: Program, formulas: str) -> list[str]:
    """The lines of the legend that the text of these formulas calls for."""
    return [line for sign, line in {**_GLOSSARY, **program.glossary}.items() if sign in formulas]


class Wording:
    """Writes the formulas of one search."""

    def __init__(self, program: Program, open_goals: int) -> None:
        self.program, self._open_goals = program, open_goals
        self._written: dict[object, Written] = {}

    def written(self, formula: Formula) -> Written:
        content = formula.values, formula.conjuncts, formula.ranges, formula.provisional
        if content not in self._written:
            self._written[content] = self._write(formula)
        return self._written[content]

    def _write(self, formula: Formula) -> Written:
        values = sorted(formula.values, key=lambda pin: (len(pin[0].name), pin[0].name))
        pins = [(op.equal(named(cell), value), owners) for cell, value, owners in values]
        narrowest: dict[tuple[tuple[tuple[Cell, int], ...], int], Spans] = {}
        for cells, spans, owners in formula.ranges:  # the live ranges of a sum read best as one
            name = cells, -1 if owners & self._open_goals else owners
            narrowest[name] = intersection(narrowest.get(name, spans), spans)
        ranges = [
            (as_term([(named(cell), factor) for cell, factor in cells], spans), owners)
            for (cells, owners), spans in narrowest.items()
        ]
        live: list[Term] = []
        retired: dict[str, list[Term]] = {}
        for conjunct, owners in (*pins, *ranges, *formula.conjuncts):
            if owners & self._open_goals:
                live.append(conjunct)
            else:
                retired.setdefault(self._why_closed(owners), []).append(conjunct)
        printer = Printer(self.program.notation)
        text = printer.conjunction(live) or "…" * bool(live)  # a notation may leave some out
        test = f"path ⇒ ({text})?" if text else "path ⇒ ⊤?"  # noqa: RUF001
        texts = {why: printer.conjunction(terms) for why, terms in retired.items()}
        notes = (f"retired {text}: {why}" for why, text in texts.items() if text)
        return Written(test + " up to the loop bound" * formula.provisional, tuple(notes))

    def _why_closed(self, owners: int) -> str:
        findings = self.program.findings.items()
        lines = sorted({found.line for bug, found in findings if bug & owners and found.confirmed})
        if len(lines) > 1:
            return f"{len(lines)} bugs found"
        if lines:
            return f"bug found at line {lines[0]}"
        return "branches covered" if owners & self.program.branch_goals else "bug no longer sought"
