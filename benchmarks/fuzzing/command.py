"""The flags of `python -m benchmarks.fuzzing`, and the runs that it makes."""

from __future__ import annotations

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.fuzzing import campaigns
from benchmarks.fuzzing.report import TOOLS, write
from benchmarks.fuzzing.runs import Run, Store, measure
from benchmarks.fuzzing.subjects import Subject, read_subject
from merger.checking.report import STATUS
from merger.checking.saved import prepare_folder
from merger.cli.flags import DEFAULT_OUT
from merger.frontend.source import InputError
from merger.reports.terminal.streams import complain, emit

Job = tuple[Subject, str, int]
"""With a tool and a seed."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.fuzzing", allow_abbrev=False)
    add = parser.add_argument
    add("subjects", nargs="+", type=Path, metavar="DIR", help="a folder with a file `arguments`")
    add("--tools", default=",".join(TOOLS), help="the tools to run (default: %(default)s)")
    add("--again", action="store_true", help="discard their kept runs on these subjects")
    add("--time-limit", type=float, default=60, metavar="SECONDS")
    add("--runs", type=int, default=3, metavar="N", help="with the seeds 1 to N")
    add("--jobs", type=int, default=1, metavar="N", help="runs at a time, each on its own core")
    add("--out", type=Path, default=DEFAULT_OUT / "fuzzing", metavar="DIR")
    arguments = parser.parse_args(argv)
    try:
        emit(_compare(arguments))
    except (InputError, OSError) as error:
        complain(f"error: {error}")
        return STATUS["bad input"]
    except KeyboardInterrupt:
        complain("interrupted; the same command goes on from the runs that had finished")
        return STATUS["incomplete"]
    return 0


def _compare(arguments: argparse.Namespace) -> str:
    subjects = [read_subject(folder) for folder in arguments.subjects]
    tools, cores = list(dict.fromkeys(arguments.tools.split(","))), sorted(os.sched_getaffinity(0))
    if len({subject.name for subject in subjects}) < len(subjects):
        raise InputError("two of the folders have the same name")
    if not set(tools) <= set(TOOLS):
        raise InputError(f"--tools takes {' and '.join(TOOLS)}")
    if not 1 <= arguments.jobs <= len(cores):
        raise InputError(f"--jobs must be from 1 to {len(cores)}, the number of cores")
    if arguments.runs < 1 or not arguments.time_limit > 0:
        raise InputError("--runs and --time-limit must be above 0")
    prepare_folder(arguments.out)
    store = Store(arguments.out / "runs", arguments.time_limit)
    seeds = range(1, arguments.runs + 1)  # to libFuzzer, 0 means a random seed
    jobs = [(subject, tool, seed) for seed, subject, tool in product(seeds, subjects, tools)]
    for job in jobs if arguments.again else ():
        store.forget(*job)
    _run([job for job in jobs if not store.get(*job)], cores[: arguments.jobs], store)

    def kept(subject: Subject, tool: str) -> list[Run]:
        return [run for seed in seeds if (run := store.get(subject, tool, seed))]

    results = {
        subject.name: {tool: runs for tool in TOOLS if (runs := kept(subject, tool))}
        for subject in subjects
    }
    return write(results, store.limit, arguments.out)


def _run(jobs: Sequence[Job], cores: list[int], store: Store) -> None:
    needed = {tool for _, tool, _ in jobs}
    if "libfuzzer" in needed and not shutil.which(campaigns.CLANG):
        raise InputError(f"libfuzzer needs {campaigns.CLANG} on the PATH")
    with tempfile.TemporaryDirectory(prefix="merger-benchmark-") as cache:
        if "merger" in needed:
            campaigns.warm_cache(Path(cache))
        tools: dict[str, Callable[[campaigns.Campaign], None]] = {
            "merger": partial(campaigns.merger, warm=Path(cache)),
            "libfuzzer": campaigns.libfuzzer,
        }
        # Affinity belongs to a thread, and passes to all that the thread starts.
        pool = ThreadPoolExecutor(
            len(cores), initializer=lambda: os.sched_setaffinity(0, [cores.pop()])
        )
        try:
            running = {
                pool.submit(measure, subject, tools[tool], store.limit, seed): (subject, tool, seed)
                for subject, tool, seed in jobs
            }
            # Only this thread sees Ctrl-C, so a run that was cut short by it is never kept.
            for number, future in enumerate(as_completed(running), 1):
                subject, tool, seed = running[future]
                store.put(subject, tool, seed, future.result())
                complain(f"run {number} of {len(jobs)}: {tool} on {subject.name}, seed {seed}")
        finally:
            pool.shutdown(cancel_futures=True)
