"""The solver's part in a campaign: it follows a kept input, and asks for the branches that native
runs have not taken on the way, and for each fault that could happen there."""

from __future__ import annotations

import time
from collections.abc import Hashable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property

from merger.c.inputs import given_of, witness_of
from merger.c.interpreter import Interpreter
from merger.c.memory.objects import Objects
from merger.c.native import tuning
from merger.c.native.inputs import Tape, blobs_of
from merger.c.run import Run
from merger.c.stdin import Stdin
from merger.c.target import CTarget
from merger.c.values import Variables
from merger.debugger.c.native.executor import Entry, Parts
from merger.debugger.c.native.layout import Field
from merger.debugger.c.records import Prefix
from merger.debugger.c.session import Session
from merger.debugger.gdb import DebuggerError, Gdb
from merger.debugger.tools import working_folder
from merger.engine.following import Following, Round
from merger.engine.goals import Goals
from merger.engine.strategies.stopping import Stopping
from merger.engine.trace import PathEnded
from merger.engine.tuning import UNCOUNTED
from merger.findings.finding import Witness
from merger.solver.solver import Solver
from merger.terms.term import forget_unused

_FIXED_WORK = 20_000
"""Added to each input's own work, in nanoseconds, when they are weighed."""


class Follower:
    """It has a gdb of its own, since the search may be in the midst of a run."""

    def __init__(self, target: CTarget, tape: Tape, goals: Goals, stopping: Stopping) -> None:
        self._target, self._tape, self._goals = target, tape, goals
        self._stopping = Stopping(stopping.deadline, stopping.on_tick)
        self._solver = Solver(stopping.deadline)
        self._solver.ration(tuning.LONG_QUERY, memory=tuning.Z3_MEMORY)
        self._stack = ExitStack()
        self._waiting: list[tuple[int, Entry]] = []
        """With the sides that each takes."""
        self._done: list[tuple[int, Entry]] = []
        self._followed = self._runs = 0
        """The sides of those that have been followed in this round."""
        self._round = Round()
        self._objects, self._variables = Objects(target.plan), Variables(target.plan)

    def offer(self, entry: Entry) -> None:
        self._waiting.append((entry.sides, entry))

    def follow_next(self) -> tuple[list[Parts], float]:
        """The inputs to try, and the work that they took, in seconds."""
        try:
            return self._follow(entry) if (entry := self._best()) else ([], 0.0)
        except DebuggerError:  # the next input gets a new gdb
            self.close()
            vars(self).pop("_session", None)
            return [], tuning.MOST_FOLLOWING

    def _follow(self, entry: Entry) -> tuple[list[Parts], float]:
        self._runs += 1
        plan, witness, session = self._target.plan, self._tape.witness_of(entry), self._session
        if self._runs % tuning.RUNS_FOR_OBJECTS == 0:
            self._objects = Objects(plan)
            forget_unused()
        started, solved = time.monotonic(), self._solver.work

        def work() -> float:
            counted = trace.steps * tuning.STEP_SECONDS
            counted += (self._solver.work - solved) * tuning.NODE_SECONDS
            return max(counted, (time.monotonic() - started) / UNCOUNTED)

        def is_spent() -> bool:
            return trace.steps > tuning.MOST_STEPS or work() > tuning.MOST_FOLLOWING

        trace = Following(
            self._goals, self._goal_of, self._solver, self._stopping, self._round, is_spent
        )
        stdin = Stdin(len(witness.stdin), is_exact=True)
        session.poll = trace.tick
        session.start(given_of(witness), Prefix())
        run = Run(
            plan,
            self._variables,
            trace,
            witness.stdin,
            blobs=blobs_of(entry),
            session=session,
            formats=self._target.formats,
        )
        with suppress(PathEnded):
            Interpreter(run, self._objects, stdin).follow()
        session.halt()
        inputs, outcomes = trace.inputs, entry.fields[Field.OUTCOME_PART]
        found = (
            witness_of(stdin, inputs, {**trace.model, **it}, trim=True) for it in trace.answers
        )
        return [self._tape.parts_of(_completed(it, witness), outcomes) for it in found], work()

    def close(self) -> None:
        self._stack.close()

    def _best(self) -> Entry | None:
        """The one that shows most new code for its cost. When all code has been seen, another round
        begins, on inputs that have not been followed while there are any."""

        def worth(index: int) -> float:
            sides, entry = self._waiting[index]
            return (sides & ~self._followed).bit_count() / (entry.work + _FIXED_WORK)

        if not self._waiting and self._round.next().effort > self._round.effort:
            self._waiting, self._done = self._done, []
        if not self._waiting:
            return None
        if not worth(best := max(range(len(self._waiting)), key=worth)):
            self._followed, self._round = 0, self._round.next()
            best = len(self._waiting) - 1
        sides, entry = self._waiting.pop(best)
        self._followed |= sides
        self._done.append((sides, entry))
        return entry

    def _goal_of(self, side: Hashable) -> int:
        assert isinstance(side, int)
        return self._target.plan.goals.of_side(side) & self._target.branch_goals

    @cached_property
    def _session(self) -> Session:
        built = self._target.built
        folder = working_folder(built.lowered.path.parent)
        gdb = self._stack.enter_context(closing(Gdb(folder, built.settings.memory_limit)))
        session = Session(gdb, built.lowered, built.plan.sites, "follower")
        self._stack.enter_context(closing(session.journal))
        return session


def _completed(start: Witness, whole: Witness) -> Witness:
    """What the followed run had not drawn yet stays as it was."""
    return replace(
        start,
        stdin=start.stdin + whole.stdin[len(start.stdin) :],
        values=start.values + whole.values[len(start.values) :],
        argv=start.argv + whole.argv[len(start.argv) :],
        env=start.env + whole.env[len(start.env) :],
        files=start.files + whole.files[len(start.files) :],
    )
