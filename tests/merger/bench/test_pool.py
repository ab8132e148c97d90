import math
import tempfile
from contextlib import closing
from functools import partial

import pytest

from merger.bench.running.pool import run_all
from merger.bench.running.supervisor import Bounds
from tests.merger.bench.tasks import perform, survivors


@pytest.fixture(autouse=True)
def no_temporary_file_is_left(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    yield
    assert list(scratch.iterdir()) == []


def results(*jobs, workers=1, time_limit=math.inf):
    tasks = (partial(perform, job) for job in jobs)
    return [result for _, result in run_all(tasks, workers, Bounds(time_limit, 200), tuple)]


def test_every_job_gets_a_fresh_process():
    assert results(*[("count",)] * 5, workers=2) == [1] * 5


@pytest.mark.parametrize(
    ("job", "reason"),
    [
        ("raise", "ValueError: no good"),
        ("grow", "killed at 200 MiB of memory (--check-memory)"),
        ("die", "the worker died: Killed"),
        ("kill the supervisor", "the worker died: Killed"),
    ],
)
def test_a_failure_costs_one_job(job, reason):
    before, failure, after = results(("count",), (job,), ("count",))
    assert (before, after) == (1, 1)
    assert failure.reason.endswith(reason)
    assert not failure.timed_out


def test_the_time_limit_kills_gdb_and_its_target(tmp_path):
    record = tmp_path / "record"
    failure, after = results(("hang", record), ("count",), time_limit=3)
    assert (failure.timed_out, after) == (True, 1)
    assert survivors(record) == []


def test_closing_the_pool_kills_gdb_and_its_target(tmp_path):
    record = tmp_path / "record"
    jobs = [partial(perform, (what, record)) for what in ("hang", "await")]
    with closing(run_all(jobs, 2, Bounds(60, 200), tuple)) as runs:
        assert next(runs) == (jobs[1], "seen")
        assert len(survivors(record)) == 2
    assert survivors(record) == []
