"""Makes findings, covered branches and calls for tests out of what native runs yield."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from merger.debugger.python.protocol import Shrink
from merger.findings.finding import Finding
from merger.python.native import tuning
from merger.python.native.campaign import Campaign, Covering, Failure, Yield
from merger.python.target import Explored, PythonTarget

_UGLY = re.compile(r"\d{12}|\de[-+]\d|\.\d{7}|(?:\\[xuU].*){2}|(?:[^\0-\x7f].*){2}")
"""In code: numbers and texts that nobody would choose, unless nothing else will do."""
_UNTIDY = re.compile(rf"{_UGLY.pattern}|\\[xuU]|[^\0-\x7f]|.{{90}}")


class Harvest:
    def __init__(self, campaign: Campaign, target: PythonTarget) -> None:
        self._campaign, self._target = campaign, target
        self.pending = Yield()
        self.settled: set[Failure] = set()
        """The failures of which no more inputs are wanted."""
        self.goals = 0
        """Those that native runs have closed."""
        self._replays: Counter[Failure] = Counter()
        self._best: dict[Any, Covering] = {}
        """By place."""

    @cached_property
    def _sites(self) -> dict[tuple[Any, ...], int]:
        """By a probe's place."""
        files, earlier, found = self._target.session.files, Counter[Any](), {}
        for number, site in self._target.decisions.items():
            place = files[site.file], site.line, site.column
            found[(*place, earlier[place])] = number
            earlier[place] += 1
        return found

    def _sides(self, places: Sequence[Any]) -> list[int]:
        known = self._sites
        return [2 * known[place[:-1]] + place[-1] for place in places if place[:-1] in known]

    def take_branches(self) -> None:
        for covering in self.pending.coverings:
            self._best |= dict.fromkeys(covering.best, covering)
            self.goals |= self._target.cover(self._sides(covering.best))
        self.pending.coverings.clear()

    def take_failures(self, deadline: float) -> Iterator[None]:
        """Yields after each. Those without a doubt come first, since time may run out."""
        failures = self.pending.failures
        for failure in sorted(failures, key=lambda failure: bool(failure[3])):
            self._confirm(failure, *failures[failure], deadline)
            del failures[failure]
            yield

    def _confirm(self, failure: Failure, code: str, choices: list[Any], deadline: float) -> None:
        target, doubtful, (kind, file, line, doubt) = self._target, self._campaign.doubtful, failure
        if not file or not target.wants(kind, file, line, doubt):
            self.settled.add(failure)
        elif doubt and failure[:3] in doubtful:
            self.settled.add(failure)
            self._keep(doubtful[failure[:3]])
        elif code and (finding := target.reproduce(kind, file, line, code, doubt)).confirmed:
            self.settled.add(failure)
            if self._keep(finding) and (not doubt or _UNTIDY.search(code)):
                tries = tuning.TRIES_FOR_A_DOUBT if doubt else tuning.TRIES_FOR_A_FINDING
                finding = self._simpler(finding, Shrink(choices, tries, deadline, failure))
                target.keep(finding)
            if doubt:
                doubtful[failure[:3]] = finding
        else:
            self._replays[failure] += 1
            if self._replays[failure] == tuning.MOST_REPLAYS:
                self.settled.add(failure)
            why = "needs earlier calls in the same process" if code else "cannot be written"
            self._campaign.notes[f"{target.shown(file)}:{line}: {kind} on an input that {why}"] = (
                None
            )

    def _keep(self, finding: Finding) -> bool:
        """Unless its line, which is the replay's, has one as good."""
        is_news = self._target.wants(finding.kind, finding.file, finding.line, finding.doubt)
        if is_news:
            self.goals |= self._target.keep(finding)
        return is_news

    def _simpler(self, finding: Finding, order: Shrink) -> Finding:
        if time.monotonic() < order.deadline and not self._campaign.refusal:
            code = self._campaign.shrunk(order)[0]
            if code and code != finding.input.code:
                kind, file, line, doubt = order.failure
                simpler = self._target.reproduce(kind, file, line, code, doubt)
                if simpler.confirmed and simpler.line == finding.line:
                    return simpler
        return finding

    def polished(
        self, finding: Finding, forced: list[Any], deadline: float, tick: Callable[[], None]
    ) -> Finding:
        """For one of the solver's."""
        if not _UGLY.search(finding.input.code or "") or not self._campaign.start(tick):
            return finding
        failure = finding.kind, self._target.path_of(finding.file), finding.line, finding.doubt
        order = Shrink(forced, tuning.TRIES_FOR_A_FINDING, deadline, failure, is_solved=True)
        return self._simpler(finding, order)

    def inputs(self, deadline: float) -> Iterator[Explored]:
        """Code that takes all the branches which native runs have, each with its own. An input
        that was found late has come further, and may make earlier ones needless."""
        covered: set[Any] = set()
        for code, choices, _, places, answer in reversed(self._best.values()):
            if not (
                wanted := [it for it in places if it not in covered and self._is_best(code, it)]
            ):
                continue
            if _UNTIDY.search(code) and time.monotonic() < deadline and not self._campaign.refusal:
                order = Shrink(choices, tuning.TRIES_FOR_A_TEST, deadline, places=wanted)
                if (simpler := self._campaign.shrunk(order))[0]:
                    (code, places), answer = simpler, ()
            covered.update(places)
            yield Explored(code, self._sides(places), answer)

    def _is_best(self, code: str, place: Any) -> bool:
        return place in self._best and self._best[place].code == code
