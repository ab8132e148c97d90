"""Gives each sampled entry one turn of a check, and writes down its inputs and findings."""

from __future__ import annotations

import math
import time
from functools import partial

from benchmarks.packages.probe import append, job
from merger.checking.cpython import deep_recursion
from merger.checking.options import Options
from merger.checking.python.schedule import Turn
from merger.checking.python.session import imported
from merger.checking.python.turns import Worker, warm_up
from merger.checking.running import Check

_GRACE = 0.5
"""In seconds, as CrossHair has."""


def main() -> None:
    asked = job()
    options = Options(
        python=asked["python"],
        random_seed=asked["seed"],
        time_limit=math.inf,
        keep_calls=asked["seconds"] > 0,
    )
    waiting = partial(warm_up, options)
    with deep_recursion(), imported(asked["target"], options, math.inf, waiting=waiting) as found:
        check = Check(options, None)
        worker, names = Worker(check, found, options), [[e.module, e.name] for e in found.entries]
        found.session.prepare(found.entries[0])  # its reading of the package belongs to the import
        for entry in asked["entries"]:
            if asked["seconds"]:
                check.deadline = time.monotonic() + asked["seconds"] + _GRACE
            if not (outcome := worker.take(Turn(names.index(entry), asked["seconds"]))):
                continue
            findings = [it for it in outcome.results.tally.findings.values() if it.confirmed]
            for code in *(it.input.code for it in findings), *(it.code for it in outcome.calls):
                append(asked["inputs"], {"entry": entry, "code": code})
            record = {
                "entry": entry,
                "refusal": outcome.refusal,
                "complete": not (outcome.reasons or outcome.refusal),
                "seconds": outcome.seconds,
                "findings": [finding.to_json() for finding in findings],
            }
            append(asked["reports"], record)


if __name__ == "__main__":
    main()
