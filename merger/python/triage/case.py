"""A finding beside its source: what was passed, and what became of it on the way."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from merger.findings.finding import Finding
from merger.python.triage.kinds import names_for
from merger.python.triage.stack import Level, called_name, entry_of, parsed


@dataclass(frozen=True)
class Case:
    finding: Finding
    stack: Sequence[Level]

    @property
    def entry(self) -> Level:
        return entry_of(self.stack)

    @property
    def last(self) -> Level:
        return self.stack[-1]

    def is_one_of(self, kinds: frozenset[str] | set[str]) -> bool:
        return not names_for(self.finding.kind).isdisjoint(kinds)

    @cached_property
    def failing(self) -> list[ast.expr]:
        """The expressions that begin where the exception was raised."""
        place = self.finding.line, self.finding.column - 1
        return [it for it in self.last.expressions() if (it.lineno, it.col_offset) == place]

    @cached_property
    def literals(self) -> list[object]:
        nodes = ast.walk(parsed(self.finding.input.code or ""))
        return [node.value for node in nodes if isinstance(node, ast.Constant)]

    def options(self) -> Iterator[tuple[str, object]]:
        """The literals that the input passes for the optional parameters of the entry."""
        entry = self.entry
        nodes = ast.walk(parsed(self.finding.input.code or ""))
        calls = [it for it in nodes if isinstance(it, ast.Call) and called_name(it) == entry.name]
        if not calls or not entry.function:
            return
        call, declared = max(calls, key=lambda it: it.lineno), entry.function.args
        names = [each.arg for each in (*declared.posonlyargs, *declared.args)]
        optional = {*names[len(names) - len(declared.defaults) :]}
        optional |= {
            it.arg for it, has in zip(declared.kwonlyargs, declared.kw_defaults, strict=True) if has
        }
        given = dict(zip(names[names[:1] in (["self"], ["cls"]) :], call.args, strict=False))
        for name, node in (given | {it.arg or "": it.value for it in call.keywords}).items():
            with suppress(ValueError, TypeError):
                if name in optional:
                    yield name, ast.literal_eval(node)

    @property
    def is_guarded(self) -> bool:
        """Code that handles some exceptions there has overlooked this one."""
        return any(isinstance(it, ast.Try) and it.handlers for it in self.last.around)

    @property
    def is_the_callers(self) -> bool:
        """Whether the innermost function has the arguments of a documented entry, as they came."""
        return self.is_handed_on and any(level.is_documented for level in self.stack)

    @property
    def is_handed_on(self) -> bool:
        return all(outer.hands_on(inner) for outer, inner in pairwise(self.stack))
