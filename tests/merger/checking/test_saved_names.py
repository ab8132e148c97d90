"""A saved test is named after its bytes, so a later merger must write the same ones."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from merger.checking.saved import load
from merger.findings.native import Native
from merger.reports.formats import suite

RELEASED = Path(__file__).with_name("test-v1.json")


def written(test, folder, monkeypatch):
    monkeypatch.setattr(suite.os, "getcwd", lambda: test.directory)
    report = SimpleNamespace(inputs=[test.input], findings=[], native=Native())
    suite.write_suite(report, test.sources, test.options, folder)
    (path,) = (folder / suite.TESTS).iterdir()
    return path


def test_a_released_test_is_not_added_to_its_folder_again(tmp_path, monkeypatch):
    old = suite.keep(tmp_path / suite.TESTS, RELEASED.read_bytes(), ".json")
    assert written(load(old), tmp_path, monkeypatch) == old


def test_a_test_keeps_allow_effects(tmp_path, monkeypatch):
    test = load(RELEASED)
    test = replace(test, options=replace(test.options, allow_effects=True))
    assert load(written(test, tmp_path, monkeypatch)) == test
