"""One entry of a Python module as joining sees it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from merger.debugger.python.protocol import Outline
from merger.debugger.python.session import Session
from merger.engine.cells import Input
from merger.engine.joining.region import End
from merger.engine.joining.settling import Trial
from merger.engine.joining.trace import Joined
from merger.engine.strategies.stopping import Stopping
from merger.python.inputs import forced_values
from merger.python.joining import natives
from merger.python.joining.code import Files
from merger.python.joining.draws import Draws
from merger.python.joining.flow import Flow, Reporting
from merger.python.joining.walk import Walk
from merger.python.joining.world import World
from merger.python.settings import Settings
from merger.terms.evaluate import Model


class Searched(Protocol):
    """The target of the search. Its session is idle whenever joining has its turn."""

    session: Session
    settings: Settings

    def bug(self, kind: str, file: str, line: int) -> int: ...

    def branch(self, side: int) -> int: ...

    def place(self, at: tuple[int, int] | None) -> str: ...

    def note_run(self, values: list[Any], sides: Sequence[int]) -> None: ...

    def confirm_path(
        self, bug: int, inputs: Sequence[Input], model: Model, branches: Sequence[Hashable]
    ) -> bool: ...


class JoinablePython:
    passages = None
    """Any goal may lie behind a side exit, since bugs get their goals only when they are met."""

    refutable = 0

    def __init__(self, target: Searched, stopping: Stopping, outline: Outline) -> None:
        self._target, self._stopping, self._outline = target, stopping, outline
        self._files = Files(target.session, outline.generated)
        self.confirm = target.confirm_path

    def unfold(self, trace: Joined) -> None:
        target, settings = self._target, self._target.settings
        reporting = Reporting(
            lambda kind, file, line: target.bug(kind, target.session.files[file], line),
            target.place,
            target.branch,
            settings.report_raises,
        )
        flow = Flow(trace, World(self._outline, self._files, trace), reporting)
        Walk(
            flow, natives.HANDLERS | Draws(settings.max_char, settings.max_int_bits).handlers
        ).run()

    def try_out(self, inputs: Sequence[Input], model: Model, most: int) -> Trial:
        target, values = self._target, forced_values(inputs, model)
        session = target.session
        session.poll = self._stopping.tick
        given = values, 2 * min(session.sites, default=0), most
        match session.run_alone("course", given, max(session.timeout, 1)):
            case "course", sides, covered, record:
                target.note_run(values, covered)
                return Trial(sides, self._end_of(record), sum(map(target.branch, covered)))
        return Trial([], None, 0)

    def _end_of(self, record: tuple[Any, ...]) -> End | None:
        match record:
            case ("ended",):
                return End("ended")
            case "failed", kind, file, line, doubt if not doubt:
                return End("failed", self._target.bug(kind, file, line))
        return None
