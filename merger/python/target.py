"""One entry of a Python module as a target of the engine."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from merger.debugger.python.protocol import AFTER_METHODS, HISTORIES, Event, Outline
from merger.debugger.python.session import ChildLost, Entry, Prefix, Session
from merger.engine.cells import Input
from merger.engine.trace import Trace
from merger.findings.finding import Call, Finding, Frame, Witness, replay_seconds
from merger.findings.kinds import kind_and_rule
from merger.findings.survey import Routine, Survey
from merger.python import recursion
from merger.python.branches import Sides, Sources, Visit, routines
from merger.python.heap import Heap
from merger.python.inputs import forced_values
from merger.python.interpreter import interpret
from merger.python.settings import Settings
from merger.python.step import Run, Step
from merger.terms import operators as op
from merger.terms.evaluate import Model
from merger.terms.rewrite import fold
from merger.terms.term import TRUE

if TYPE_CHECKING:
    from merger.engine.joining.whole import Joinable
    from merger.engine.strategies.stopping import Stopping

UNCAUGHT_EXCEPTION = 248
_DECISIONS = ("test", "cover", "loop", "cover_loop")
_MOST_KEPT_RUNS = 5000
"""Bounds the memory for tests. An input that covers a new branch is kept all the same."""


@dataclass(frozen=True)
class Between:
    """Stands for the step when a record is no event."""

    resume: Prefix
    where: str
    goals: int = -1


class Explored(NamedTuple):
    """An input. Its `answer`, if it has one, can stand for a replay when the time is up."""

    code: str
    sides: list[int]
    answer: tuple[Any, ...] = ()


class PythonTarget:
    """`user_paths` gives a file's name as the user wrote it."""

    def __init__(
        self, session: Session, entry: Entry, settings: Settings, user_paths: dict[str, str]
    ) -> None:
        self.session, self._entry = session, entry
        self.settings = replace(settings, report_raises=True) if session.is_property else settings
        self._user_paths = user_paths
        self._files = list(map(self.shown, session.files))
        self.heap = Heap(session.sites)
        self.decisions = {
            n: s for n, s in session.sites.items() if s.hook in _DECISIONS and self._is_source(n)
        }
        sides = [2 * site + taken for site in self.decisions for taken in (0, 1)]
        self._written = Sides(self.decisions, self._files)
        self._trace: Trace
        self._bits = {side: 1 << index for index, side in enumerate(sides)}
        self.branch_goals = (1 << len(sides)) - 1
        self._covered: set[int] = set()
        self._may_suspend: set[int] = set()
        self._bugs: dict[tuple[str, str, int], int] = {}
        self.findings: dict[int, Finding] = {}
        self.confirm_seconds = 0.0
        self._runs: list[tuple[bool, list[Any]]] = []
        self._preamble: list[str] = []
        self._doubt = ""
        """Why the failure of the input that was last described is no finding, if it is none."""
        self._tried_deep: set[tuple[int, int]] = set()
        self._overflow: Finding | None = None
        self._doubted: set[int] = set()
        self.refusal = ""
        """Why only native runs can call the entry, if that is so."""
        self.solved: list[list[Any]] = []
        """The forced values of the runs that have covered something new."""
        self.polish: Callable[[Finding, list[Any]], Finding] = lambda finding, forced: finding
        self.other_inputs: Callable[[float], Iterable[Explored]] = lambda deadline: ()
        """Those that the search has not made."""

    def wants_histories(self, reasons: Sequence[str]) -> bool:
        return not self._preamble and any(AFTER_METHODS in reason for reason in reasons)

    def turn_to_histories(self, reasons: Sequence[str]) -> bool:
        """Whether a second search is due, in which methods are first called on the objects. That
        is so if the first has left a doubt about the states that they lead to."""
        if self.wants_histories(reasons):
            self._preamble = [HISTORIES]
            self._covered = set()
        return bool(self._preamble)

    def _is_source(self, site: int) -> bool:
        return not self.session.files[self.session.sites[site].file].startswith("<dataclass")

    def branch_numbers(self, goals: int) -> frozenset[int]:
        return frozenset(map(self._written.number, self._sides(goals)))

    def _sides(self, goals: int) -> frozenset[int]:
        """Only those of the functions in which some branch has been reached."""

        def function_of(side: int) -> tuple[int, str]:
            site = self.session.sites[side // 2]
            return site.file, site.function

        reached = set(map(function_of, self._covered & self._bits.keys()))
        chosen = (side for side, bit in self._bits.items() if bit & goals)
        return frozenset(side for side in chosen if function_of(side) in reached)

    def survey(self, closed: int, deadline: float) -> Survey:
        every, covered = self._sides(self.branch_goals), self._sides(closed)
        lines = self._routines(deadline) if self.settings.keep_lines else ()
        return Survey(self._written.places(every, covered), lines)

    def _routines(self, deadline: float) -> tuple[Routine, ...]:
        """Runs the explored inputs on the unmodified module. Past the deadline, the useful ones."""
        visits: dict[str, set[Visit]] = defaultdict(set)
        session = self.session
        with suppress(ChildLost):
            for code, *_ in self._explored(deadline):
                match self._alone("visit", code):
                    case "visited", lines:
                        for file, name, first, line in lines:
                            visits[file].add((name, first, line))
        return tuple(
            routine
            for index in session.own_files
            for routine in routines(self._files[index], visits[session.files[index]])
        )

    def bug(self, kind: str, file: str, line: int) -> int:
        fresh = self.branch_goals + 1 << len(self._bugs)
        return self._bugs.setdefault((kind, self.shown(file), line), fresh)

    def _bug_at(self, kind: str, number: int) -> int:
        site = self.session.sites[number]
        return self.bug(kind, self._files[site.file], site.line)

    def _place_of(self, number: int) -> str:
        site = self.session.sites.get(number)
        return self.place(site and (site.file, site.line))

    def place(self, at: tuple[int, int] | None) -> str:
        if at:
            return f"{self._files[at[0]]}:{at[1]}"
        return f"{self.shown(self._entry.file)}: the inputs of {self._entry.name}"

    def shown(self, file: str) -> str:
        return self._user_paths.get(file, file)

    def path_of(self, shown: str) -> str:
        return self.session.files[self._files.index(shown)]

    def cover(self, sides: Sequence[int]) -> int:
        """For a native run. Returns the goals."""
        self._covered.update(sides)
        return sum(map(self.branch, set(sides)))

    def branch(self, side: int) -> int:
        return self._bits.get(side, 0)

    def joinable(self, stopping: Stopping) -> Joinable | None:
        if self.settings.spec or self._preamble or self.refusal:
            return None

        from merger.python.joining.program import JoinablePython

        self.session.poll = stopping.tick
        match self._alone("outline", None):
            case "outlined", *parts:
                return JoinablePython(self, stopping, Outline(*parts))
        return None

    def note_run(self, values: list[Any], sides: Sequence[int]) -> None:
        """For one that joining has made."""
        is_useful = not self._covered.issuperset(sides) or not self._runs
        self._covered.update(sides)
        self._keep_run(is_useful, values)

    def is_checked(self, bug: int) -> bool:
        return True

    def add_merge_location(self, location: Hashable) -> None:
        """Every decision is tested against the merge table, so there is nothing to set."""

    def run(self, trace: Trace, inputs: Sequence[Input], model: Model, resume: object) -> None:
        session, values, covered = self.session, self._forced(inputs, model), len(self._covered)
        self._trace = trace
        if self.refusal:
            trace.step = Between(Prefix(), self.place(None))
            trace.abandon(f"only native runs were made: {self.refusal}")
        session.timeout, session.poll = trace.timeout, trace.tick
        session.start(values, resume if isinstance(resume, Prefix) else Prefix(), self._covered)
        try:
            bounds = self.settings.max_char, self.settings.coverage == "path"
            run = Run(trace, self.heap, self._place_of, self._bug_at, *bounds)
            run.max_int_bits = self.settings.max_int_bits
            self._follow(run)
        finally:
            self._keep_run(len(self._covered) > covered or not self._runs, values)

    def _keep_run(self, is_useful: bool, values: list[Any]) -> None:
        if is_useful or len(self._runs) < _MOST_KEPT_RUNS:
            self._runs.append((is_useful, values))
        if is_useful:
            self.solved.append(values)

    def _follow(self, run: Run) -> None:
        session, trace = self.session, run.trace
        pace = trace.pace if type(trace) is Trace else trace.tick
        while True:
            pace()
            before, record = session.prefix, session.next()
            if isinstance(record, Event):
                if record.site in session.sites and self._is_source(record.site):
                    run.last_own_site = record.site
                elif record.blame > 0:
                    run.last_own_site = record.blame
                self._note_suspension(self._interpreted(run, record, before))
                if record.how == "call":
                    self._try_deeper(trace, record.site, 2 * record.detail[3])
                continue
            trace.step = Between(session.prefix, self._place_of(run.last_own_site))
            match record:
                case "cover", side:
                    self._covered.add(side)
                    trace.cover(self.branch(side))
                case ("unsure",):
                    trace.distrust()
                case ("ended",):
                    return self._check_suspensions(trace)
                case "failed", kind, file, line, doubt:
                    if doubt and not self._is_confirmed(self.bug(kind, file, line)):
                        if file:
                            trace.step = Between(session.prefix, f"{self.shown(file)}:{line}")
                            self._keep_doubtful(kind, file, line, doubt)
                        trace.abandon(doubt)
                    self._check_suspensions(trace)
                    return trace.fail(self.bug(kind, file, line))
                case ("hung",):
                    trace.stall()
                case ("strayed",):
                    trace.diverge()
                case "blocked", what:
                    trace.abandon(f"{what} was blocked")
                case "died", status:
                    trace.abandon(f"the interpreter ended with status {status}")
                case "stopped short", reason:
                    trace.abandon(reason)
                case _:
                    raise RuntimeError(f"the tracer failed: {record[-1]}")

    def _forced(self, inputs: Sequence[Input], model: Model) -> list[Any]:
        """`merger.database.runs.runner` overrides this and `_interpreted`."""
        return [*self._preamble, *forced_values(inputs, model)]

    def _is_confirmed(self, bug: int) -> bool:
        return bug in self.findings and self.findings[bug].counts

    def wants(self, kind: str, file: str, line: int, doubt: str) -> bool:
        """Whether such a failure would be news. An endless recursion may strike at any line."""
        known = self.findings.get(self.bug(kind, file, line))
        if kind == RecursionError.__name__ and self._overflow:
            return False
        return not (known and known.confirmed and (doubt or not known.doubt))

    def reproduce(self, kind: str, file: str, line: int, code: str, doubt: str) -> Finding:
        """Replays `code` in a fresh process."""
        started, outcome = time.monotonic(), self._alone("replay", code)
        self.confirm_seconds += time.monotonic() - started
        finding = finding_of(kind, self.shown(file), line, code, outcome, self._user_paths)
        return replace(finding, doubt=doubt)

    def keep(self, finding: Finding) -> int:
        """Returns the goal that it closes. That of a doubtful finding stays open."""
        bug = self.bug(finding.kind, finding.file, finding.line)
        self.findings[bug] = finding
        if finding.kind == RecursionError.__name__ and finding.counts:
            self._overflow = finding
        return bug if finding.counts else 0

    def _keep_doubtful(self, kind: str, file: str, line: int, doubt: str) -> None:
        """A supposed input has no code. So each goal gets one try with each doubt."""
        tried, trace = hash((self.bug(kind, file, line), doubt)), self._trace
        is_new = type(trace) is Trace and tried not in self._doubted
        if is_new and self.wants(kind, file, line, doubt):
            self._doubted.add(tried)
            if code := self._described(self._forced(trace.inputs, trace.model))[0]:
                finding = self.reproduce(kind, file, line, code, doubt)
                if finding.confirmed and self.wants(kind, file, finding.line, doubt):
                    self.keep(replace(finding, path=self._written.path(trace.branches)))

    def _try_deeper(self, trace: Trace, site: int, depth: int) -> None:
        if self.settings.paper or depth not in recursion.DEPTHS or site not in self.session.sites:
            return
        if (site, depth) in self._tried_deep or self._overflow or type(trace) is not Trace:
            return
        self._tried_deep.add((site, depth))
        inputs, kind = trace.inputs, RecursionError.__name__
        drawn = forced_values(inputs, trace.model)
        for values in recursion.trials(inputs, drawn, self.settings.max_int_bits):
            code = self._described([*self._preamble, *values], depth + recursion.FURTHER)[0]
            match outcome := self._replayed(code, self.session.timeout):
                case "raised", "RecursionError", _, [(_, path, line, _), *_], _:
                    file = self.shown(path)
                    self._overflow = finding_of(kind, file, line, code, outcome, self._user_paths)
                    return trace.warn(TRUE, self.bug(kind, file, line))

    def _interpreted(self, run: Run, event: Event, before: Prefix) -> Step:
        step = run.trace.step = Step(run, event, before)
        interpret(step)
        return step

    def _note_suspension(self, step: Step) -> None:
        site, frame = self.session.sites.get(step.event.site), step.event.frame
        if site and site.guarded and site.hook in ("yielding", "delegation"):
            self._may_suspend.add(frame)
            step.update(self.heap.unfinished, lambda old: frozenset(old or ()) | {frame})
        elif frame in self._may_suspend:
            step.update(self.heap.unfinished, lambda old: frozenset(old or ()) - {frame})

    def _check_suspensions(self, trace: Trace) -> None:
        """Python closes a generator when it is dropped, but the tracer keeps every object alive."""
        held = trace.read(self.heap.unfinished)
        trace.require(op.equal(held, fold(held)))
        if self.heap.atoms.things[fold(held).value]:
            trace.gap("a generator was left inside a `try` or `with`, and its clean-up was not run")

    def _alone(self, command: str, given: Any, seconds: float = 0) -> tuple[Any, ...]:
        seconds = seconds or replay_seconds(self.session.timeout)
        return self.session.run_alone(command, given, seconds)

    def _described(self, values: list[Any], deepest: int = 0) -> tuple[str, list[int]]:
        """The code for an input, which is empty if its run does not end, and its branches."""
        self._doubt = ""
        match self._alone("describe", (values, deepest), self.session.timeout if deepest else 0):
            case "described", code, covered, doubt:
                self._doubt = doubt
                return code, covered
            case "broken", reason:
                raise RuntimeError(f"the tracer failed: {reason}")
        return "", []

    def _replayed(self, code: str, seconds: float = 0) -> tuple[Any, ...]:
        """What the unmodified module does."""
        return self._alone("replay", code, seconds) if code else ("unfinished",)

    def confirm(self, bug: int, inputs: Sequence[Input], model: Model) -> bool:
        is_confirmed = self.confirm_path(bug, inputs, model, self._trace.branches)
        if self._doubt:
            self._trace.abandon(self._doubt)
        return is_confirmed

    def confirm_path(
        self, bug: int, inputs: Sequence[Input], model: Model, branches: Sequence[Hashable]
    ) -> bool:
        started = time.monotonic()
        kind, file, line = next(name for name, bit in self._bugs.items() if bit == bug)
        values = self._forced(inputs, model)
        if rule := kind_and_rule(kind)[1]:
            from merger.python.spec import replay as python_replay

            code, seconds = self._described(values)[0], replay_seconds(self.session.timeout)
            at = Frame(self._entry.name, file, line)
            finding = python_replay.attempt(
                self.session, self.settings.spec, rule, at, code, seconds, self._user_paths
            )
        elif self._overflow and (kind, line) == (self._overflow.kind, self._overflow.line):
            finding, self._doubt = self._overflow, ""
        else:
            outcome = self._replayed(code := self._described(values)[0])
            finding = finding_of(kind, file, line, code, outcome, self._user_paths)
        finding = replace(finding, path=self._written.path(branches), doubt=self._doubt)
        known = self.findings.get(bug)
        if finding.counts or not (
            (known and known.confirmed) or (self._doubt and not finding.confirmed)
        ):
            self.findings[bug] = finding
        self.confirm_seconds += time.monotonic() - started
        if finding.counts and not rule:
            self.findings[bug] = self.polish(finding, values)
        return finding.counts

    def _explored(self, deadline: float) -> Iterator[Explored]:
        self.session.poll, missing = lambda: None, self._covered & self._bits.keys()
        is_first = True
        for other in self.other_inputs(deadline):
            missing, is_first = missing.difference(other.sides), False
            yield other
        for useful, values in sorted(self._runs, key=lambda run: not run[0]):
            if not (useful and (missing or is_first)) and time.monotonic() > deadline:
                return
            code, covered = self._described(values)
            if code and not self._doubt:
                yield Explored(code, covered)

    def calls(self, deadline: float) -> Iterator[Call]:
        """The explored inputs, run to their ends. Past the deadline, only the useful ones."""
        entry, known = self._entry, set()
        for code, covered, answer in self._explored(deadline):
            if code in known:
                continue
            known.add(code)
            is_late = answer and time.monotonic() > deadline
            how, *rest = answer if is_late else self._alone("replay", code)
            if how in ("returned", "raised"):
                yield Call(
                    file=entry.file,
                    module=entry.module,
                    root=entry.root,
                    entry=entry.name,
                    code=code,
                    returned=rest[0] if how == "returned" else None,
                    returned_type=rest[1] if how == "returned" else "",
                    raised=rest[0] if how == "raised" else None,
                    branches=frozenset(map(self._written.number, self._bits.keys() & covered)),
                )


def finding_of(
    kind: str, file: str, line: int, code: str, outcome: tuple[Any, ...], user_paths: dict[str, str]
) -> Finding:
    """Python may blame another line of the statement than the tracer does. Its word counts."""
    message, column, stack = "the solver predicts this exception", 1, [Frame("", file, line)]
    confirmed, detail = False, "the unmodified module does not raise it there on this input"
    match outcome:
        case "raised", raised, text, [(_, place, at, start), *_] as frames, _ if (
            raised == kind and user_paths.get(place, place) == file
        ):
            stack = [
                Frame(name, user_paths.get(path, path), number) for name, path, number, _ in frames
            ]
            message, line = text.removeprefix(f"{kind}: "), at
            column = Sources().column(file, at, start)
            confirmed, detail = True, f"the unmodified module raises {kind}"
            detail = "the unmodified modules differ" if kind == "Difference" else detail
    return Finding(
        kind=kind,
        cwe=617 if kind == "AssertionError" else UNCAUGHT_EXCEPTION,
        file=file,
        line=line,
        column=column,
        function=stack[0].function,
        message=message,
        stack=tuple(stack),
        input=Witness(code=code),
        confirmed=confirmed,
        confirmation=detail,
    )
