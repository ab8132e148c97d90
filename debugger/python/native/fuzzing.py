"""One turn of native runs, in a process that has just been forked.

The process may die at any run. So it tells the driver at once of each thing that it learns, and the
next turn begins by reading all those lessons.
"""

from __future__ import annotations

import marshal
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any

from merger.debugger.python.native import probes
from merger.debugger.python.native.mutating import Kept, Mutator, answers
from merger.debugger.python.native.operands import Operands, Pattern, matches
from merger.debugger.python.native.running import Outcome, Runner
from merger.debugger.python.native.tapes import Plan, Solved, Tape
from merger.debugger.python.native.values import KINDS, Values
from merger.debugger.python.protocol import HISTORIES, Turn

_RUN, _CHOICE, _HIT, _LESSON, _SAMPLING = 60e-6, 8e-6, 0.25e-6, 1e-3, 20e-3
"""The seconds of work that each counts for."""
_FOR_STRATEGIES = 4
"""They are so many times slower than makers."""
_UNCOUNTED = 3
"""A turn may take so many times as long as its count says."""
_BUCKETS = 0, 0, 1, 2, 3, 3, 3, 3, 4
"""By how often a branch was taken. More than this is not rewarded, since long runs are slow."""
_PATIENCE, _LONGEST_PATIENCE = 0.04, 1.0
_SLOW_HITS, _MOST_WASTED, _MOST_SAMPLING = 20_000, 0.15, 0.25
"""The last two are shares of the work: for runs that are slow, and for regular expressions."""
_BOLD_WHEN_WARY = 0.02
_MOST_ANSWERS, _MOST_KEPT, _MOST_EXAMPLES, _TRIES_OF_AN_EXAMPLE = 150, 2000, 200, 3
_FRESH_AT_FIRST, _FRESH_LATER = 100, 0.15
_FAILING = 100
"""In characters. A test is better made of an input that does not fail."""
_SIMPLER = 0.8
"""An input takes the place of another if it is written in at most this share of the characters."""


def solved_tape(forced: Sequence[Any], values: Values, longest: int) -> Tape:
    with_histories = HISTORIES in forced[:1]
    return Solved([with_histories, *forced[with_histories:]], values, longest)


def places_of(hits: Any) -> list[tuple[Any, ...]]:
    return [(*probes.places[side // 2], side % 2) for side in hits]


def _leaves(value: Any) -> Iterator[Any]:
    if type(value) in (list, tuple, set, frozenset, dict):
        for part in value.items() if type(value) is dict else value:
            yield from _leaves(part)
    elif type(value) in KINDS:
        yield value


class Fuzzer:
    def __init__(self, runner: Runner, turn: Turn, tell: Callable[..., object]) -> None:
        self._runner, self._turn, self._tell = runner, turn, tell
        self._values = Values(Random(turn.seed))
        self._operands = Operands(self._values, turn.samples)
        self._corpus: list[Kept] = []
        self._mutator = Mutator(self._values, self._corpus)
        self._patterns: dict[Pattern, bool] = {}
        """Those that runs have used, and whether their matches have been tried."""
        self._features: set[Any] = set()
        self._costs: dict[int, int] = {}
        """By side: the length of the simplest input that a caller can take it with."""
        self._failures = dict.fromkeys(turn.settled, 0.0)
        self._answered = self._examples = self._runs = self._sampled = 0
        self._work = self._wasted = 0.0
        self._seen: set[int] = set()
        self._noted: set[tuple[Any, ...]] = set()
        runner.patience, runner.may_estimate = _PATIENCE, True
        for lesson in turn.lessons:
            self._take(*marshal.loads(lesson))

    def _take(self, *lesson: Any) -> None:
        match lesson:
            case "kept", kept, features, costs, words, patterns:
                self._corpus.append(Kept(*kept))
                self._features.update(features)
                self._costs |= costs
                self._values.learn(words)
                self._patterns |= {it: False for it in patterns if it not in self._patterns}
            case "matched", pattern, samples:
                self._patterns[pattern] = True
                self._values.learn(samples)
            case "done", answered, examples:
                self._answered, self._examples = answered, examples
            case "patience", seconds:
                self._runner.patience = seconds

    def _learn(self, *lesson: Any, is_news: bool = False) -> None:
        self._take(*lesson)
        self._tell("lesson", marshal.dumps(lesson), is_news)

    def take_turn(self, examples: Sequence[Any], longest: int) -> tuple[int, int, float]:
        """The number of runs, how many of them had an input of their own, and their work."""
        turn, started = self._turn, time.process_time()
        for tape in self._tapes(examples[:_MOST_EXAMPLES], longest):
            self._try(tape)
            spent = max(self._work, (time.process_time() - started) / _UNCOUNTED)
            if spent > turn.seconds or time.monotonic() > turn.deadline:
                break
        return self._runs, len(self._seen), spent

    def _tapes(self, examples: Sequence[Any], longest: int) -> Iterator[Tape]:
        values = self._values
        values.learn(_leaves(list(examples)))
        for forced in self._turn.solved:
            values.begin(False)
            yield solved_tape(forced, values, longest)
        while self._examples < len(examples):
            self._learn("done", self._answered, self._examples + 1)
            for _ in range(_TRIES_OF_AN_EXAMPLE):
                values.begin(False)
                for leaf in _leaves(list(examples[self._examples - 1])):
                    values.offered.setdefault(type(leaf), deque()).append(leaf)
                yield Tape(Plan(), values)
        for count, plan in enumerate(self._plans()):
            for sample in self._next_matches() if count % _FRESH_AT_FIRST == 1 else ():
                values.begin(False)
                values.offered[type(sample)] = deque([sample])
                yield Tape(Plan(), values)
            is_wary = self._turn.is_wary and values.random.random() > _BOLD_WHEN_WARY
            values.begin(is_wary or self._wasted > _MOST_WASTED * self._work)
            yield Tape(plan, values)

    def _next_matches(self) -> Iterator[Any]:
        """To make some is slow, so that waits for other runs, and serves all entries."""
        for pattern in [pattern for pattern, is_tried in self._patterns.items() if not is_tried]:
            if pattern not in self._turn.samples:
                if self._sampled >= _MOST_SAMPLING * (self._work - _SAMPLING / 2) / _SAMPLING:
                    continue
                self._sampled, self._work = self._sampled + 1, self._work + _SAMPLING
                self._turn.samples[pattern] = matches(pattern, self._values.random)
                self._tell("samples", pattern, self._turn.samples[pattern])
            self._learn("matched", pattern, self._turn.samples[pattern])
            yield from self._turn.samples[pattern]

    def _plans(self) -> Iterator[Plan]:
        """Answers to comparisons get up to half of the runs."""
        yield from [Plan()] * (0 if self._turn.lessons else _FRESH_AT_FIRST)
        while True:
            waiting: list[Plan] = []
            if self._answered < len(self._corpus):
                waiting += islice(answers(self._corpus[self._answered]), _MOST_ANSWERS)
                self._learn("done", self._answered + 1, self._examples)
            yield from waiting
            for _ in range(len(waiting) or 10):
                is_fresh = not self._corpus or self._values.random.random() < _FRESH_LATER
                yield Plan() if is_fresh else self._mutator.plan()

    def _try(self, tape: Tape) -> None:
        outcome = self._runner.run(tape)
        hits, written = probes.hits, ascii(tape.choices)
        drawing = _RUN + _CHOICE * len(tape.choices)
        work = drawing * (_FOR_STRATEGIES if self._runner.has_used_strategies else 1)
        work += _HIT * len(hits)
        self._runs, self._work = self._runs + 1, self._work + work
        self._seen.add(hash(written))
        if outcome.ending[0] in ("hung", "blocked"):
            return self._set_aside(outcome)
        self._wasted += work * (len(hits) > _SLOW_HITS)
        counts, cost = Counter(hits), len(written) + _FAILING * (outcome.ending[0] == "failed")
        features: set[Any] = {8 * side + _BUCKETS[n if n < 8 else 8] for side, n in counts.items()}
        features.add((outcome.ending[0], *outcome.thrown))
        is_new = not self._features.issuperset(features)
        if outcome.counts and not is_new:
            is_new = cost < _SIMPLER * max([self._costs.get(n, 1e9) for n in counts], default=0)
        if outcome.ending[0] == "failed":
            is_new |= cost < _SIMPLER * self._failures.get(outcome.ending[1:], 1e9)
        if is_new and len(self._corpus) > _MOST_KEPT and outcome.ending[0] != "failed":
            is_new = outcome.counts and not self._costs.keys() >= counts.keys()
        if is_new:
            self._keep(tape.choices, outcome, features, set(counts), cost)

    def _set_aside(self, outcome: Outcome) -> None:
        if outcome.ending not in self._noted:
            self._noted.add(outcome.ending)
            self._tell("set aside", *outcome.ending)
        if outcome.ending == ("hung",):
            patience = self._runner.patience
            self._work, self._wasted = self._work + patience, self._wasted + patience
            if not self._costs and self._values.is_timid and patience < _LONGEST_PATIENCE:
                self._learn("patience", 2 * patience)  # perhaps every call is slow

    def _keep(
        self, choices: list[Any], outcome: Outcome, features: set[Any], sides: set[int], cost: int
    ) -> None:
        """Runs the input again, to see its structure, its operands and its code."""
        self._values.is_timid = False
        tape, log = Tape(Plan(choices), self._values, is_watched=True), probes.start_log()
        again, code = self._runner.described(tape)
        probes.log = None
        costs = {n: cost for n in sides if cost < self._costs.get(n, 1e9)} if outcome.counts else {}
        if code and costs and again.ending[:4] == outcome.ending[:4]:
            best = places_of(costs.keys() & probes.hits)
            places, answer = places_of(set(probes.hits)), self._runner.answer(again)
            self._tell("covered", code, tape.choices, best, places, answer)
        if outcome.ending[0] == "failed" and cost < self._failures.get(outcome.ending[1:], 1e9):
            self._failures[outcome.ending[1:]] = cost
            failure = (again if again.ending[0] == "failed" else outcome).ending[1:]
            self._tell("failed", failure, code, tape.choices)
        words, pairs, patterns = self._operands.read(log, choices)
        new = features - self._features
        for side in sorted(n // 8 for n in new if type(n) is int):
            words += probes.constants.get(side // 2, ())
        self._work += _LESSON
        kept = tape.choices, *tape.structure(), pairs
        words = self._values.learn(words)
        self._learn("kept", kept, list(new), costs, words, patterns, is_news=bool(new))
