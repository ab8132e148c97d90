"""The cache gives back what was put in, or nothing."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from merger.frontend import cache
from merger.frontend.c.syntax import headers, preprocess
from merger.frontend.c.syntax.tokens import Source
from merger.frontend.cache import Entry, toolchain


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "merger"


def test_an_entry_is_made_once_for_each_recipe():
    assert Entry("x", "ab", "c").get(lambda: b"first") == b"first"
    assert Entry("x", "ab", "c").get(lambda: b"second") == b"first"
    assert Entry("x", "a", "bc").read() is None


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"", bytes.upper])
def test_a_damaged_entry_is_made_again(folder, damage):
    Entry("x").write(b"some bytes")
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert Entry("x").get(lambda: b"again") == b"again"
    assert Entry("x").read() == b"again"


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.write_text("in the way")
    assert Entry("x").get(lambda: b"made") == b"made"
    assert folder.read_text() == "in the way"


def test_readers_see_one_writer_s_bytes(folder):
    def exchange(number):
        Entry("x").write(bytes([number]) * 100_000)
        return Entry("x").read()

    with ThreadPoolExecutor(4) as pool:
        assert all(len(set(data)) == 1 for data in pool.map(exchange, range(40)))
    assert len(list(folder.iterdir())) == 1


def test_the_entries_used_last_stay_and_so_do_other_files(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 5 << 20)
    for age, name in enumerate(["unused", "used"]):
        Entry(name).write(bytes(2 << 20))
        os.utime(next(folder.glob(f"*-{name}")), (100 - age, 100 - age))
    (folder / "notes").write_bytes(bytes(6 << 20))
    assert Entry("used").read()
    Entry("new").write(bytes(2 << 20))
    assert {file.name.split("-")[-1] for file in folder.iterdir()} == {"used", "new", "notes"}


def test_the_toolchain_changes_with_gcc_and_its_variables(tmp_path, monkeypatch):
    seen = [toolchain()]
    monkeypatch.setenv("CPATH", str(tmp_path))
    seen.append(toolchain())
    wrapper = tmp_path / "gcc"
    wrapper.write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    seen.append(toolchain())
    assert len(set(seen)) == 3
    assert "gcc version" in seen[-1]


def test_a_kept_index_of_headers_fits_another_file(tmp_path, folder):
    for before in "", "int a_longer_start;\n":
        path = tmp_path / "a.c"
        path.write_text(f"{before}#include <stdio.h>\n")
        text = "\n" + preprocess.preprocess(str(path), [])
        headers._kept_tables.cache_clear()
        _, index = headers.split(Source(str(path), text, preprocess.read_target()))
        start, end = index.names["getchar"][0]
        assert text[start:end].endswith("extern int getchar (void);")
        assert len(list(folder.glob("*-headers"))) == 1
