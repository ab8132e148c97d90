"""Turns a test of a byte through a table, such as `isspace`, into ranges of that byte.

z3 would otherwise build a circuit for the whole table at each use.
"""

from __future__ import annotations

from itertools import count

from merger.solver import tuning
from merger.solver.domains import ValueSets
from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.rewrite import rebuild, replaced
from merger.terms.term import BOOL, Term, constant, symbol

_BYTE = symbol("any byte", 8)


class EquivalenceClasses:
    def __init__(self, sets: ValueSets) -> None:
        self._sets = sets
        self._done: dict[Term, Term] = {}
        self._with_tables: set[Term] = set()

    def apply(self, constraint: Term) -> Term:
        """An equivalent constraint."""
        if len(self._done) > tuning.MOST_CACHED_TERMS:
            self._done, self._with_tables = {}, set()
        return self._rewrite(constraint)

    def _rewrite(self, term: Term) -> Term:
        if (result := self._done.get(term)) is None:
            result, changed, has_table = term, False, term.op == "table"
            for arg in term.args:
                changed |= (part := self._rewrite(arg)) is not arg
                has_table |= part in self._with_tables
            if changed:
                result = self._rewrite(rebuild(term, self._rewrite))
            elif has_table and term.sort == BOOL and (ranges := self._as_ranges(term)):
                result = ranges
            elif has_table and term.sort == BOOL and (smaller := self._as_flags(term)):
                result = smaller
                self._with_tables.add(result)
            elif has_table:
                self._with_tables.add(term)
            self._done[term] = result
        return result

    def _as_ranges(self, test: Term) -> Term | None:
        """If all that varies in the test is one byte, however that is computed."""
        found, done = set(), dict[Term, Term]()

        def abstract(term: Term) -> Term:
            if term not in done:
                if term.is_constant or term.op == "table" or len(done) > tuning.LARGEST_TABLE_TEST:
                    done[term] = term
                elif term.sort == 8 and term not in self._with_tables:
                    found.add(term)
                    done[term] = _BYTE
                else:
                    done[term] = term  # counts towards the size
                    done[term] = rebuild(term, abstract) if term.args else term
            return done[term]

        known = self._sets.of(abstract(test))
        if known is None or known[0] is not _BYTE or len(found) != 1:
            return None
        return replaced([self._sets.condition(*known)], {_BYTE: found.pop()})[0]

    def _as_flags(self, test: Term) -> Term | None:
        """If all that varies in the test is one entry of a table, a table of its outcomes. That has
        far longer runs, so its circuit is smaller."""
        found, size = set(), count()

        def abstract(term: Term) -> Term:
            if term.op == "select" and term.args[0].op == "table":
                found.add(term)
                return _BYTE
            is_small = next(size) < tuning.LARGEST_TABLE_TEST
            return rebuild(term, abstract) if term.args and is_small else term

        known = self._sets.of(abstract(test))
        if known is None or known[0] is not _BYTE or len(found) != 1:
            return None
        (table, index), of_zero = found.pop().args, known[1] & 1
        differs = bytes(known[1] >> byte & 1 ^ of_zero for byte in range(256))
        flag = arrays.select(arrays.table(table.value.translate(differs)), index)
        return op.equal(flag, constant(1 - of_zero, 8))
