"""An executor's process. It makes the target for itself, and searches the leaves that it gets."""

from __future__ import annotations

import math
import os
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal, NoReturn

from merger.checking.cpython import deep_recursion, rare_collections
from merger.checking.options import Options
from merger.checking.parallel import messages as say
from merger.checking.parallel.processes import connection_to_parent
from merger.checking.parallel.relocation import Relocation
from merger.checking.parallel.subject import Shared, digest
from merger.checking.stats import sampled
from merger.checking.subject import search_settings
from merger.checking.work import Work
from merger.debugger.gdb import DebuggerError
from merger.debugger.python.session import ChildLost
from merger.debugger.tools import NO_ROOM, why_no_room
from merger.engine.parallel.leaves import Mark, packed, unpacked
from merger.engine.parallel.sharing import Share
from merger.engine.parallel.walk import mark_of
from merger.engine.search import Search
from merger.engine.statistics import ended
from merger.engine.strategies.orders import Pick
from merger.engine.strategies.stopping import Stopping
from merger.findings.finding import Finding
from merger.frontend.compiler import children, kill_with_descendants
from merger.frontend.source import InputError
from merger.solver.solver import OutOfTime

_UPDATE_SECONDS = 0.025
_CHECKPOINT_SECONDS = 1.0
_CHECKPOINT_RARITY = 30
"""The search goes on for at least so many times as long as a checkpoint took."""
_LEAST_SHARE = 32
"""A gift costs a checkpoint, so it is at least this part of the leaves."""


class _Called(Exception):
    """The selector has stopped the search."""


class Line:
    """To the selector. The process ends with it, even in the middle of a query."""

    def __init__(self) -> None:
        self._connection = connection_to_parent()
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self.stopped = -1
        """The last search that was called off."""
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            while True:
                if isinstance(message := self._connection.recv(), say.Stop):
                    self.stopped = message.search
                self.inbox.put(message)
        except (EOFError, OSError):
            pass
        except Exception:
            traceback.print_exc()
        leave()

    def send(self, message: object) -> None:
        try:
            self._connection.send(message)
        except ConnectionError:
            leave()


def leave() -> NoReturn:
    """Whoever started this process removes its files."""
    for child in children(os.getpid()):
        kill_with_descendants(child)
    os._exit(0)


class _Executor:
    def __init__(
        self,
        target: Shared,
        options: Options,
        begin: say.Begin,
        relocation: Relocation,
        line: Line,
        phases: Mapping[str, float],
    ) -> None:
        stopping = Stopping(time.monotonic() + begin.seconds, self._poll, self._tell_findings)
        self._search = search = Search(target, search_settings(options), stopping)
        search.bounds.longest_timeout, search.has_peers = begin.longest_timeout, True
        self._share = Share(search, target, relocation)
        self._target, self._parking, self._names = target, self._share.parking, self._share.names
        self._number = begin.search
        self._line, self._phases, self._earlier_phases = line, phases, dict(phases)
        self._allowed = 0 if options.max_paths else math.inf
        self._shunned: frozenset[Mark] | None = None
        self._orders = self._told_gaps = self._told_samples = 0
        self._told_findings: dict[int, Finding] = {}
        self._update_due = self._checkpoint_due = 0.0

    def serve(self) -> None:
        with suppress(_Called, OutOfTime):
            while True:
                self._obey_all()
                if self._parking.taken:
                    self._walk_on()
                else:
                    self._visit(self._search.next_pick())
                self._share.settle_parked()
                if time.monotonic() >= self._checkpoint_due:
                    self._tell("busy", checkpoint=True)
                elif time.monotonic() >= self._update_due:
                    self._tell("busy")
        self._tell("stopped")

    def _obey_all(self) -> None:
        """Returns when there is work that may be done."""
        inbox, told = self._line.inbox, None
        while True:
            while not inbox.empty():
                self._obey(inbox.get())
            has_work = bool(self._parking.taken or self._search.frontier)
            if has_work and ended(self._search.statistics.paths) < self._allowed:
                return
            if told != (told := (self._orders, self._search.bounds.level)):
                if not has_work and self._allowed < math.inf:
                    self._allowed = ended(self._search.statistics.paths)
                self._tell("busy" if has_work else "idle", checkpoint=not has_work)
            self._obey(inbox.get())

    def _obey(self, message: object) -> None:
        self._orders += isinstance(message, say.Order)
        relocation = self._names.relocation
        match message:
            case say.Stop():
                raise _Called
            case say.News():
                self._hear(message)
            case say.Take(leaves):
                self._parking.take(unpacked(leaves, relocation))
            case say.Give(count) if (spare := self._parking.spare) > 1:
                gift = self._parking.give(min(max(count, spare // _LEAST_SHARE), spare // 2))
                self._tell("busy", checkpoint=True, gift=packed(gift, relocation))
            case say.Allow(paths):
                self._allowed = paths
            case say.Deepen():
                self._search.deepen()

    def _hear(self, news: say.News) -> None:
        closed = self._names.goals(news.closed)
        goals, bounds = self._search.goals, self._search.bounds
        self._target.hear(closed & ~goals.closed & goals.branches(), {}, ())
        goals.close(closed)
        self._shunned = news.shunned
        if not (level := bounds.level).reaches(news.level):
            self._search.deepen()
            bounds.level = level.joined(news.level)
        for batch in news.formulas:
            for location in self._share.exchange.receive(batch):
                self._target.add_merge_location(location)

    def _walk_on(self) -> None:
        self._search.stopping.tick()
        leaf = self._parking.taken.pop()
        if self._dares(leaf.mark, leaf.where):
            self._parking.reach(leaf)
        else:
            self._search.statistics.paths["cut"] += 1
        self._parking.open_reached()

    def _visit(self, pick: Pick) -> None:
        search, node = self._search, pick.node
        if self._dares(mark_of(node, self._target), node.fork.where):
            return search.visit(pick)
        search.merging.distrust(node)
        if not node.unfinished:
            return search.backtrack(node)
        search.state.move_to(node)
        search.end_path("cut")
        return search.finish(node)

    def _dares(self, mark: Mark, where: str) -> bool:
        if self._shunned is None:
            return True
        if mark in self._shunned:
            self._search.gaps[f"{where}: executors died again and again on a path from here"] = None
            return False
        self._line.send(say.Visiting(self._number, mark))
        return True

    def _poll(self) -> None:
        if self._line.stopped >= self._number:
            raise _Called
        if time.monotonic() >= self._update_due + _UPDATE_SECONDS:
            self._line.send(self._update())

    def _tell_findings(self) -> None:
        if self._told_findings != self._target.findings:
            self._line.send(self._update())

    def _update(self) -> say.Update:
        """What can be said in the middle of a run. A branch waits for the sample that takes it."""
        search, target, names = self._search, self._target, self._names
        self._update_due = time.monotonic() + _UPDATE_SECONDS
        findings = tuple(
            (names.of_goals(bug), names.relocation.outward(finding))
            for bug, finding in target.findings.items()
            if self._told_findings.get(bug) is not finding
        )
        gaps = tuple(islice(search.gaps, self._told_gaps, None))
        self._told_findings, self._told_gaps = dict(target.findings), len(search.gaps)
        phases = {name: now - self._earlier_phases[name] for name, now in self._phases.items()}
        return say.Update(
            self._number,
            "busy",
            self._orders,
            search.statistics.paths,
            say.Effort(Work.of(search), search.solver.seconds, target.confirm_seconds, phases),
            search.bounds.level,
            names.of_goals(search.goals.closed & ~target.branch_goals),
            findings,
            names.relocation.outward(gaps),
            names.relocation.outward(search.assumptions),
            leaves=self._parking.spare,
        )

    def _tell(
        self,
        state: Literal["busy", "idle", "stopped"],
        checkpoint: bool = False,
        gift: bytes | None = None,
    ) -> None:
        update, samples = self._update(), self._target.samples
        if checkpoint:
            started = time.monotonic()
            update = replace(update, checkpoint=self._share.checkpoint(), gift=gift)
            spent = time.monotonic() - started
            self._checkpoint_due = started + max(_CHECKPOINT_SECONDS, _CHECKPOINT_RARITY * spent)
        cuts = () if state == "busy" else tuple(self._search.bounds.reasons())
        update = replace(
            update,
            state=state,
            closed=self._names.of_goals(self._search.goals.closed),
            cuts=self._names.relocation.outward(cuts),
            samples=tuple(samples[self._told_samples :]),
            formulas=None if state == "stopped" else self._share.exchange.outgoing(),
        )
        self._told_samples = len(samples)
        self._line.send(update)


def _work(line: Line) -> None:
    brief: say.Brief = line.inbox.get()
    relocation = brief.bundle.unpack(Path(tempfile.mkdtemp())) if brief.bundle else Relocation()
    options = replace(
        brief.options, spec=brief.options.spec and relocation.path(brief.options.spec)
    )
    with (
        deep_recursion(),
        rare_collections(),
        brief.project.open(options, relocation) as target_of,
        ExitStack() as stack,
    ):
        phases = stack.enter_context(sampled()) if brief.sampled else {}
        while True:
            begin = line.inbox.get()
            if isinstance(begin, say.Begin) and begin.search > line.stopped:
                target = target_of(begin.search)
                outline = digest(relocation.outward(target.outline))
                line.send(say.Ready(begin.search, outline, target.dialect))
                _Executor(target, options, begin, relocation, line, phases).serve()


def main() -> None:
    line = Line()
    try:
        _work(line)
    except InputError as error:
        line.send(say.Failed("refused", str(error)))
    except (DebuggerError, ChildLost, MemoryError) as error:
        line.send(say.Failed("lost", str(error) or "it ran out of memory"))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            line.send(say.Failed("refused", why_no_room(error)))
        else:
            line.send(say.Failed("broken", "".join(traceback.format_exception(error))))
    sys.stderr.flush()
    leave()
