"""Ways to leave a program to one part of a check, so that a finding must be that part's."""

import pytest

from merger.c.native import tuning
from merger.c.native.campaign import Campaign
from merger.c.native.solving import Follower
from merger.c.target import CTarget
from merger.engine.search import Search


@pytest.fixture
def no_search(monkeypatch):
    def only_give_way(search, seeds=()):
        while True:
            search.statistics.work += 100
            search.stopping.tick()
            search.stopping.give_way()
            yield 0.0

    monkeypatch.setattr(Search, "visits", only_give_way)
    monkeypatch.setattr(CTarget, "joinable", lambda target, stopping: None)
    monkeypatch.setattr(tuning, "HEAD_START", 0)


@pytest.fixture
def only_native(no_search, monkeypatch):
    monkeypatch.setattr(Follower, "follow_next", lambda self: ([], 100.0))


@pytest.fixture
def sanitized(monkeypatch):
    """Any harness counts as large, and its first turn ends before the analysis begins."""

    def start_and_wait(campaign, *arguments):
        is_running = start(campaign, *arguments)
        campaign.wait(campaign.fast, lambda: None)
        return is_running

    start = Campaign.start_early
    monkeypatch.setattr(Campaign, "start_early", start_and_wait)
    monkeypatch.setattr(tuning, "MANY_DECISIONS", 0)
    monkeypatch.setattr(tuning, "OPENING_FOR_A_DECISION", 0.03)
