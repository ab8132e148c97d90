"""Executors on Dask workers that cannot see the user's files."""

import os
import shutil
import signal

import pytest

import merger
from merger.checking.options import Options
from merger.checking.parallel.relocation import FileBundle
from tests.merger.checking.parallel.programs import bits
from tests.merger.checking.parallel.watching import eventually, executors_in
from tests.merger.cluster import running_cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """A folder that is removed as soon as its files are packed."""
    (folder := tmp_path / "sources").mkdir()
    pack = FileBundle.of
    monkeypatch.setattr(FileBundle, "of", lambda paths: (pack(paths), shutil.rmtree(folder))[0])
    return folder


def check(cluster, target, kill):
    killed = []

    def progress(now):
        if now.paths.total > 30 and not killed:
            killed.append(kill())

    options = Options(jobs=2, scheduler=cluster.address, coverage="path", time_limit=300)
    report = merger.check(target, options, progress=progress)
    assert killed and (report.paths.total, report.complete) == (128, True)
    assert eventually(lambda: not any(map(leftovers, cluster.scratch)))
    return [(finding.file, finding.line) for finding in report.findings]


def leftovers(folder):
    return [*executors_in(folder), *folder.glob("merger-*")]


@pytest.mark.slow
def test_a_killed_executor_is_replaced(cluster, sources, eager):
    def kill():
        os.kill(executors_in(cluster.scratch[0])[0], signal.SIGKILL)

    file = str(sources / "bits.py")
    assert check(cluster, bits(sources, "py", 7), kill) == [(file, 8), (file, 9)]


@pytest.mark.slow
def test_a_killed_worker_loses_no_path(cluster, sources, eager):
    target = bits(sources, "c", 7)
    assert check(cluster, target, cluster.workers[1].kill) == [(target, 12), (target, 13)]
