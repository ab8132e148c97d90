"""A real Dask scheduler and two workers, each a process of its own, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]
    scratch: list[Path]
    """Each worker's temporary folder."""


@contextmanager
def running_cluster(folder, prefix=()):
    """`prefix` is a command that each worker is started through."""
    processes, about = [], folder / "scheduler.json"

    def start(name, *words, prefix=()):
        (home := folder / name).mkdir(parents=True)
        command = [*prefix, sys.executable, "-m", f"distributed.cli.dask_{words[0]}", *words[1:]]
        variables = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(home)}
        with open(folder / f"{name}.log", "w") as log:
            started = subprocess.Popen(
                [*command, *_LOCAL, "--scheduler-file", about],
                cwd=home,
                env=variables,
                stdout=log,
                stderr=log,
            )
        processes.append(started)
        return home

    try:
        start("scheduler", "scheduler", "--port", "0")
        flags = "worker", "--nthreads", "1", "--no-nanny"
        scratch = [start(name, *flags, prefix=prefix) for name in ("first", "second")]
        while (folder / "scheduler.log").read_text().count("Starting worker compute stream") < 2:
            assert all(each.poll() is None for each in processes), "see the logs"
            time.sleep(0.05)
        yield Cluster(
            json.loads(about.read_text())["address"], processes[0], processes[1:], scratch
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path):
    with running_cluster(tmp_path / "cluster") as running:
        yield running
