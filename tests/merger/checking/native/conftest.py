"""Ways to leave a program to one part of a check, so that a finding must be that part's."""

import pytest

from merger.c.native import tuning
from merger.c.native.solving import Follower
from merger.engine.search import Search


@pytest.fixture
def no_search(monkeypatch):
    def only_give_way(search, seeds=()):
        while True:
            search.statistics.work += 100
            search.stopping.tick()
            search.stopping.give_way()

    monkeypatch.setattr(Search, "run", only_give_way)
    monkeypatch.setattr(tuning, "HEAD_START", 0)


@pytest.fixture
def only_native(no_search, monkeypatch):
    monkeypatch.setattr(Follower, "follow_next", lambda self: ([], 100.0))


@pytest.fixture
def sanitized(monkeypatch):
    """Any harness counts as large."""
    monkeypatch.setattr(tuning, "MANY_DECISIONS", 0)
    monkeypatch.setattr(tuning, "OPENING_FOR_A_DECISION", 0.03)
