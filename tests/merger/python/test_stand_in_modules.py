"""Which package a target gets when it imports `merger`."""

import pytest

from merger import check


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (package := tmp_path / "site/merger").mkdir(parents=True)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    return package


def verdict(tmp_path, source):
    (tmp_path / "project/shop.py").write_text(source)
    return check("shop.py:f").verdict


def test_another_version_of_merger_is_not_imported(installed, tmp_path):
    (installed / "__init__.py").write_text("raise ImportError('of another version')\n")
    (installed / "database").mkdir()
    (installed / "database/standins.py").touch()
    source = "from merger import assume\ndef f(n: int):\n    assume(n > 0)\n    return 1 // n\n"
    assert verdict(tmp_path, source) == "clean"


def test_a_namesake_is_imported(installed, tmp_path):
    (installed / "__init__.py").write_text("LIMIT = 7\n")
    source = "from merger import LIMIT\ndef f(n: int): return 1 // (n - LIMIT)\n"
    assert verdict(tmp_path, source) == "bugs"
