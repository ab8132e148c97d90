"""Fixtures for the tests of several commands."""

import pytest


@pytest.fixture
def no_pictures(monkeypatch):
    """For a test that never looks at a batch's pictures, which take seconds."""
    monkeypatch.setattr("merger.bench.results.plots.figures", lambda rows, levels: {})
    monkeypatch.setattr("merger.bench.results.page.batch_page", lambda rows, levels, facts: "")
