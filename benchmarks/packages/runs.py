"""Runs one tool on one subject, in a scratch folder."""

from __future__ import annotations

import json
import math
import os
import re
import sys
import sysconfig
import venv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import coverage

from benchmarks.packages.sampling import Entry
from benchmarks.packages.subjects import Subject
from benchmarks.processes import Trial, new_trial
from merger.checking.options import Options
from merger.checking.python.session import imported
from merger.frontend.source import InputError

Record = dict[str, Any]

TOOLS = "merger", "crosshair", "hypothesis"
HASH_SEEDS = "1", "2"
_CHECKOUT = Path(__file__).resolve().parents[2]
_SPARE_SECONDS, _MOST_CHARS = 120.0, 5000


@dataclass(frozen=True)
class Settings:
    interpreters: dict[str, str]
    """By tool."""
    seed: int


def _environment(subject: Subject, folder: Path) -> str:
    """An interpreter that has the subject installed and nothing else, as a user's would."""
    venv.create(home := folder / "environment", symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(home)})
    Path(packages, "subject.pth").write_text(f"{subject.site}\n")
    return str(home / "bin" / "python")


def entries_of(subject: Subject) -> list[Entry]:
    with new_trial() as trial:
        options = Options(python=_environment(subject, trial.folder))
        with imported(str(subject.path), options, math.inf) as found:
            return [(entry.module, entry.name) for entry in found.entries]


def sampled(
    tool: str, subject: Subject, entries: Sequence[Entry], seconds: float, settings: Settings
) -> Record:
    """By entry, what the probe has seen of the tool's inputs, and for merger what it reports."""
    with new_trial() as trial:
        folder, bug = trial.folder, subject.bug
        files = {name: folder / f"{name}.jsonl" for name in ("inputs", "measures", "reports")}
        for file in files.values():
            file.touch()
        python = _environment(subject, folder)
        job = {
            **{name: str(file) for name, file in files.items()},
            "package": str(subject.path),
            "target": f"{subject.file_of(bug.module)}:{bug.entry}" if bug else str(subject.path),
            "python": python,
            "entries": entries,
            "seconds": seconds,
            "seed": settings.seed,
            "last_only": False,
        }
        (folder / "job.json").write_text(json.dumps(job))
        (folder / "lent").mkdir()
        (folder / "lent" / "coverage").symlink_to(Path(coverage.__file__).parent)
        outside = [subject.site, folder / "lent", _CHECKOUT]

        def run(interpreter: str, module: str, path: Sequence[Path]) -> str:
            more = {"PYTHONPATH": os.pathsep.join(map(str, path)), "PYTHONHASHSEED": "0"}
            command = [interpreter, "-m", f"benchmarks.packages.{module}", "job.json"]
            until = trial.seconds + _SPARE_SECONDS + (3 * seconds + 5) * len(entries)
            if (done := trial.run(command, until, more)).status != 0:
                raise InputError(f"{tool} failed on {subject.key}: {done.last_words}")
            return done.stderr[-_MOST_CHARS:]

        said = run(
            settings.interpreters[tool], f"by_{tool}", [_CHECKOUT] if tool == "merger" else outside
        )
        said += run(python, "replaying", outside)
        record: Record = {
            "sample": len(entries),
            "stderr": said,
            "reports": _records(files["reports"]),
        }
        record["measures"] = _latest(files["measures"])
        if tool == "merger":
            files["measures"].write_text("")
            (folder / "job.json").write_text(json.dumps(job | {"last_only": True}))
            run(python, "replaying", outside)
            record["last calls"] = _latest(files["measures"])
        return record


def _latest(measures: Path) -> list[Record]:
    return list({tuple(each["entry"]): each for each in _records(measures)}.values())


def _records(file: Path) -> list[Record]:
    records = []
    for line in file.read_text().splitlines():
        with suppress(ValueError):  # a tool that is killed may leave half a line
            records.append(json.loads(line))
    return records


def whole(subject: Subject, seconds: float, keep: Path, settings: Settings) -> Record:
    """An entry that the check had no time for is asked afterwards whether it would be refused."""
    record = _checked(subject, seconds, keep)
    entries = record["report"]["entries"]
    left = [(it["module"], it["name"]) for it in entries if it["verdict"] == "not started"]
    later = sampled("merger", subject, left, 0, settings)["reports"] if left else []
    return record | {"refused later": [it for it in later if it["refusal"]]}


def _checked(subject: Subject, seconds: float, keep: Path) -> Record:
    """merger's report on the whole package, and how its tests fare. They are copied to `keep`."""
    with new_trial() as trial:
        command = [sys.executable, "-m", "merger", "check", subject.top, "--format", "json"]
        command += ["--python", _environment(subject, trial.folder), "--time-limit", str(seconds)]
        tests = trial.folder / "test_emitted.py"
        done = trial.run([*command, "--emit-tests", tests.name], seconds + _SPARE_SECONDS)
        if done.status not in (0, 1, 3):
            raise InputError(f"merger failed on {subject.key}: {done.last_words}")
        if not tests.exists():
            return {"report": json.loads(done.stdout), "tests": []}
        keep.write_bytes(tests.read_bytes())
        outcomes = [_tested(trial, subject, tests, seed) for seed in HASH_SEEDS]
        return {"report": json.loads(done.stdout), "tests": outcomes}


def _tested(trial: Trial, subject: Subject, tests: Path, hash_seed: str) -> dict[str, str]:
    """The outcome of each test, by name."""
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-rA", "--tb=no", tests.name]
    more = {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": str(subject.site)}
    more["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    printed = trial.run(command, trial.seconds + _SPARE_SECONDS, more).stdout
    seen = re.findall(rf"(?m)^([A-Z]+) {re.escape(tests.name)}::(\w+)", printed)
    written = re.findall(r"(?m)^def (test_\w+)", tests.read_text())
    return dict.fromkeys(written, "NOT RUN") | {name: outcome for outcome, name in seen}
