"""Joins a region that one path has come to, and lets the path go on from its outlet.

What the region reads is concrete or gets a stand-in, a fresh symbol, since terms with versions in
them cannot be shared. The path then has these nodes, as if it had drawn the stand-ins as input:

    ...                  a1, n1
     `-- s == a1         what the region cannot reach leaves guards here;  sum2 = f(s, drawn)
          `-- passes     the runs that get to the outlet
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from functools import partial
from typing import Protocol

from merger.engine import tuning
from merger.engine.cells import Cell, Input, Preference
from merger.engine.joining.region import Region
from merger.engine.joining.settling import Runnable, Settling
from merger.engine.joining.trace import Joined
from merger.engine.joining.turns import Turns
from merger.engine.parts import Parts
from merger.engine.trace import Step, Trace
from merger.engine.tree import Fork, Node
from merger.solver.backend import Answer, NoModel
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model
from merger.terms.rewrite import fold, substitution
from merger.terms.spans import arms, met, signed_span, tightened
from merger.terms.term import BOOL, INT, Term, constant, symbol, symbols_in, symbols_of


class Passage(Runnable, Protocol):
    """A region, where a run has come to its entrance."""

    @property
    def key(self) -> Hashable: ...

    @property
    def inside(self) -> Fork:
        """For a run that takes the region step by step."""

    @property
    def beyond(self) -> Fork:
        """For one that may take any way through it, and is followed from the outlet."""


class Passages(Protocol):
    @property
    def count(self) -> int:
        """Of the program's regions."""

    def at(self, step: Step) -> Passage: ...


class Declined(Exception):
    """Some run takes a side exit, or a candidate has not replayed and may from another path. The
    search then takes the region itself."""


class Passing:
    """`first` is the search that reports. Until all is settled, the path stays as it is."""

    def __init__(
        self, search: Parts, first: Parts, trace: Trace, passage: Passage, turns: Turns
    ) -> None:
        self._search, self._first, self._trace = search, first, trace
        self._passage, self._turns = passage, turns
        self._stand_ins: dict[Term, Term] = {}
        self._facts: list[Term] = []
        """Of the state at the entrance. The formula relies on them."""
        self._refuted: list[Term] = []
        self._is_unsure = False

    def join(self) -> Collection[Hashable]:
        """Returns the branches that were joined."""
        search = self._search
        self._turns.allow_steps(tuning.MOST_STEPS_ON_A_PATH)
        joined = Joined(search.goals, self, tuning.ROUNDS_ON_A_PATH, self._trace.arrays, self)
        region = joined.region
        region.earlier = search.state.inputs(), self._trace.branches
        self._passage.unfold(joined)
        leaves = op.any_of(way for ways in region.exits.values() for way in ways)
        if not isinstance(self.ask(leaves), NoModel):
            raise Declined
        region.exits.clear()
        settling = Settling(region, self._passage, self._first, self, self._model)
        settling.run()
        if settling.taken or settling.left:
            raise Declined
        self._go_on(region)
        return region.joined

    # The state at the entrance

    def held(self, cell: Cell) -> Term:
        return self.stand_in(self._trace.read(cell))

    def stand_in(self, term: Term) -> Term:
        """It shows what the path's term shows: a constant, a few of them, or a range."""
        folded = fold(term)
        if folded.sort < 0:  # no guard can say what an array holds
            self._is_unsure = True
            return folded
        if folded.is_constant:
            self._facts.append(op.equal(term, folded))
            return folded
        fresh = symbol(("entrance", self._passage.key, len(self._stand_ins)), term.sort)
        self._stand_ins[fresh] = term
        if not BOOL < term.sort < INT:
            return fresh
        values = dict.fromkeys(arms(folded))
        if None not in values and len(values) <= tuning.MOST_FORKED_VALUES:
            *others, chosen = choices = [constant(value or 0, term.sort) for value in values]
            self._facts.append(op.any_of(op.equal(term, each) for each in choices))
            for each in others:
                chosen = op.ite(op.equal(fresh, each), each, chosen)
            return chosen
        known = tightened(folded)
        self._facts += (
            op.between(term, *it) for it in ((known.low, known.high), signed_span(known))
        )
        return met(fresh, known)

    @property
    def _model(self) -> Model:
        value = Evaluator(model := self._trace.model).value
        return {**model, **{each: value(fold(term)) for each, term in self._stand_ins.items()}}

    # Questions about the formula, on this path

    def step(self) -> None:
        self._turns.step()

    def lower_hopes(self) -> None:
        pass

    def ask_briefly(self, goal: Term) -> Answer:
        answer = self.ask(goal, tuning.BRIEF_JOINED_EFFORT)
        self._refuted += [goal] * (answer is NoModel.UNSATISFIABLE)
        return answer

    def ask(self, goal: Term, effort: int | None = None) -> Answer:
        same = (op.equal(each, fold(term)) for each, term in self._stand_ins.items())
        query = op.all_of([*same, goal])
        path = self._search.state.connected(symbols_in(query))
        query = op.all_of([*(fold(node.fork.condition) for node in path), query])
        answer = self._turns.ask(query, effort, tuning.MOST_EFFORT_ON_A_PATH)
        if isinstance(answer, NoModel):
            self._refuted += [goal] * (effort is None)
            return answer
        return {**self._model, **{each: answer.get(each, 0) for each in symbols_of([query])}}

    # The path goes on.

    def _go_on(self, region: Region) -> None:
        search, trace, model = self._search, self._trace, self._model
        # A range holds only where its term is used, and a merge formula would use it elsewhere.
        plain = substitution("symbol", lambda each: each)
        for fact in self._facts:
            trace.require(fact)
        name, symbols = self._passage.key, [*self._stand_ins]
        trace.input(Input((name, "entrance"), symbols, None), map(model.__getitem__, symbols))
        trace.go_on(op.all_of(op.equal(*pair) for pair in self._stand_ins.items()))
        for number, (condition, item) in enumerate(region.inputs):
            wishes = partial(_preferences_of, item, plain)
            drawn = replace(item, name=(name, number), preferences=wishes, when=plain(condition))
            trace.input(drawn, [model.get(each, 0) for each in item.symbols])
        for goal in self._refuted:
            search.merging.refuted(plain(goal), self._passage.inside.goals)
        if self._is_unsure:
            trace.distrust()
        for cell, term in region.results.items():
            trace.assign(cell, _narrow(plain(term), term))
        fork = self._passage.beyond._replace(condition=plain(region.passes), after_fault=True)
        search.open(Node(search.state.node, fork, trace.model))


def _preferences_of(item: Input, plain: Callable[[Term], Term]) -> list[Preference]:
    return [map(plain, each) for each in item.preferences()]


def _narrow(term: Term, ranged: Term) -> Term:
    """Without the high bits that are clear, so that its form shows its range."""
    bits = ranged.high.bit_length() if BOOL < term.sort < INT else 0
    if 0 < bits < term.high.bit_length():
        return op.zext(op.extract(term, 0, bits), term.sort)
    return term
