"""One tool's time on one subject. Its clock starts before the build."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from benchmarks.fuzzing.subjects import MEMORY_ERROR, Fault, Subject
from benchmarks.processes import Trial, new_trial
from benchmarks.tables import ratio
from benchmarks.tools import MERGER, SUPPORT, THIS_CHECKOUT
from merger.frontend.source import InputError

CLANG = "clang-14"
_GRACE_SECONDS = 20
_SEEDS_APART = 1000
"""A restart with the same seed would walk into the same crash."""


@dataclass
class Campaign:
    """Times are seconds from the start. What comes after the limit is left out."""

    subject: Subject
    trial: Trial
    limit: float
    seed: int
    started: float = field(default_factory=time.time)
    inputs: dict[str, tuple[float, bytes]] = field(default_factory=dict)
    faults: dict[Fault, float] = field(default_factory=dict)
    first_run: float | None = None
    runs_a_second: float | None = None
    failure: str = ""

    @property
    def seconds(self) -> float:
        return time.time() - self.started

    @property
    def bug_seconds(self) -> float | None:
        bug = self.subject.bug
        times = (when for fault, when in self.faults.items() if bug and bug.is_shown_by(fault))
        return min(times, default=None)

    def time_of(self, path: Path) -> float:
        return path.stat().st_mtime - self.started

    def note(self, fault: Fault, when: float) -> None:
        if when <= self.limit:
            self.faults.setdefault(fault, when)

    def collect(self, corpus: Path) -> None:
        """Called all along, since libFuzzer deletes an input when it has a shorter one like it."""
        with suppress(FileNotFoundError):
            for name in set(os.listdir(corpus)) - self.inputs.keys():
                with suppress(FileNotFoundError):
                    data, when = (corpus / name).read_bytes(), self.time_of(corpus / name)
                    if data and not name.startswith("."):  # or it is still being written
                        self.inputs[name] = when, data


def libfuzzer(campaign: Campaign) -> None:
    trial, limit = campaign.trial, campaign.limit
    flags = ["-O2", "-g", "-fsanitize=address,fuzzer", "-w"]
    trial.output_of(CLANG, *flags, *campaign.subject.arguments, "-o", "libfuzzer")
    (corpus := trial.folder / "found").mkdir()
    campaign.first_run = campaign.seconds

    def enough() -> bool:
        campaign.collect(corpus)
        return campaign.seconds >= limit

    runs, command = 0, ["./libfuzzer", corpus.name, "-print_final_stats=1"]
    for seed in count(campaign.seed, _SEEDS_APART):
        if enough() or campaign.bug_seconds is not None:
            break
        log = trial.run([*command, f"-seed={seed}"], limit + _GRACE_SECONDS, enough=enough).stderr
        runs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)[-1:]))
        if not (fault := read_crash(log, trial.folder)):
            if campaign.seconds < limit:
                campaign.failure = "libFuzzer ended early, without a report"
            break
        campaign.note(fault, campaign.seconds)
        if fault.kind == "memory-leak":  # it is in the corpus, and would end each restart
            command.append("-detect_leaks=0")
    campaign.runs_a_second = ratio(runs, campaign.seconds - campaign.first_run)
    campaign.collect(corpus)


def read_crash(log: str, folder: Path) -> Fault | None:
    if not (report := re.search(r"ERROR: (\w+Sanitizer|libFuzzer): ([\w-]+)", log)):
        return None
    kind = {"AddressSanitizer": MEMORY_ERROR, "LeakSanitizer": "memory-leak"}.get(report[1])
    if report[2] in ("stack-overflow", "requested", "allocator"):
        kind = None
    # Later stacks say where the block was allocated and freed.
    stack = re.search(r"(?:^ +#\d+ .*\n)+", log[report.end() :], re.MULTILINE)
    own = rf" in (\w+) {re.escape(str(folder.resolve()))}/(\S+?):(\d+)"
    frame = re.search(own, stack[0]) if stack else None
    function, file, line = frame.groups() if frame else ("?", "?", "0")
    return Fault(kind or report[2], os.path.normpath(file), int(line), function)


def warm_cache(cache: Path) -> None:
    """Fills it with merger's runtimes, as libFuzzer's come built with clang."""
    command = [*MERGER, "check", str(SUPPORT / "harness_warm_up.c"), "--time-limit", "60"]
    with new_trial() as trial:
        done = trial.run(command, 60 + _GRACE_SECONDS, _variables(cache))
    if done.status != 1:
        raise InputError(f"merger did not find the bug in harness_warm_up.c: {done.last_words}")


def _variables(cache: Path) -> dict[str, str]:
    return {**THIS_CHECKOUT, "XDG_CACHE_HOME": str(cache)}


def merger(campaign: Campaign, warm: Path) -> None:
    trial, out = campaign.trial, campaign.trial.folder / "found"
    cache = shutil.copytree(warm, trial.folder / "cache")
    command = [*MERGER, "check", *campaign.subject.arguments, "--time-limit", str(campaign.limit)]
    command += ["--random-seed", str(campaign.seed), "--format", "json", "--out", out.name]
    read: set[Path] = set()

    def enough() -> bool:
        campaign.collect(out / "corpus")
        for path in set(out.glob("[!.]*.json")) - read:
            read.add(path)
            if (each := json.loads(path.read_text()).get("finding")) and each["confirmed"]:
                fault = Fault(each["kind"], each["file"], each["line"], each["function"])
                campaign.note(fault, campaign.time_of(path))
        return campaign.bug_seconds is not None

    campaign.started = time.time()
    done = trial.run(command, campaign.limit + _GRACE_SECONDS, _variables(cache), enough)
    enough()
    if done.status not in (0, 1, 3) or not done.stdout:
        campaign.failure = "it ran past its limit" if done.status is None else done.last_words
    elif not (campaign.inputs or campaign.faults):
        campaign.failure = "it kept no corpus"
    elif (native := json.loads(done.stdout).get("native")) and native["runs"]:
        campaign.first_run = native["first_run"]
        campaign.runs_a_second = ratio(native["runs"], native["seconds"])
