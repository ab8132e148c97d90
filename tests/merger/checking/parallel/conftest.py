import tempfile

import pytest

from tests.merger.checking.parallel.eager import at_once


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The temporary folder of the test's checks."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def eager():
    with at_once():
        yield
