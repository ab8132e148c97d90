import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from merger.checking.options import Options
from merger.checking.saved import SavedFinding, load, prepare_folder, save
from merger.findings.finding import Value, Witness
from merger.frontend.source import InputError
from tests.merger.reports.samples import finding

# Users have files like this one. A new format gets a new sample; this one never changes.
VERSION_3 = Path(__file__).with_name("finding-v3.json")

SAVED = SavedFinding(
    finding=finding(),
    directory="/project",
    sources=("table.c", "main.c"),
    options=Options(
        entry="start",
        include_dirs=("include",),
        defines=("SIZE=10",),
        input_functions=("sensor",),
        no_input_functions=("getchar",),
        checks=("all",),
        stdin_bytes=100,
    ),
)
NAME = "table.c-20-out-of-bounds-write.json"


def test_the_first_form_of_version_3_still_opens():
    assert load(VERSION_3) == replace(SAVED, options=replace(SAVED.options, entry_rules=1))


def test_round_trip_of_awkward_names_and_inputs(tmp_path):
    witness = Witness(bytes(range(256)), (Value("rand", 2**64 - 1), Value("rand", -(2**63))))
    file = "src/-a b\n\udce9" + "漢" * 80 + ".c"
    saved = replace(SAVED, finding=finding(file=file, input=witness), sources=(file,))
    path = save(saved, tmp_path / "new" / "folder")
    assert load(path) == saved
    assert path.name.startswith("_a_b__漢")


PYTHON = SavedFinding(
    finding=finding(kind="KeyError", message="\0\ud800", input=Witness(code="a = {}\nf(a)")),
    directory="/project",
    sources=("/project/shop.py:f",),
    options=Options(python="env/bin/python", follow=("json",), script=True, memory_limit=100),
)


@pytest.mark.parametrize("options", [PYTHON.options, Options()])
def test_round_trip_of_a_python_finding(tmp_path, options):
    saved = replace(PYTHON, options=options)
    assert load(save(saved, tmp_path)) == saved
    assert saved.needs_directory == bool(options.python)


def test_every_field_of_a_python_program_is_checked(tmp_path):
    path = save(PYTHON, tmp_path)
    text = path.read_text()
    for key in json.loads(text)["program"]:
        document = json.loads(text)
        document["program"][key] = 0.5
        path.write_text(json.dumps(document))
        with pytest.raises(InputError, match=f"damaged: '{key}'"):
            load(path)


def test_a_second_check_replaces_its_own_file(tmp_path):
    again = replace(SAVED, finding=finding(input=Witness(b"11\n")))
    assert save(SAVED, tmp_path) == save(again, tmp_path) == tmp_path / NAME
    assert load(tmp_path / NAME) == again
    assert os.listdir(tmp_path) == [NAME]


@pytest.mark.parametrize(
    "changes",
    [
        {"finding": finding(file="lib/table.c")},
        {"finding": finding(column=30)},
        {"directory": "/elsewhere"},
        {"sources": ("table.c", "other.c")},
        {"options": replace(SAVED.options, defines=("SIZE=5",))},
        {"options": replace(SAVED.options, entry="main")},
    ],
)
def test_different_findings_get_different_stable_names(tmp_path, changes):
    other = replace(SAVED, **changes)
    first, second = save(SAVED, tmp_path), save(other, tmp_path)
    assert (load(first), load(second)) == (SAVED, other)
    first.unlink()
    assert save(other, tmp_path) == second


def test_concurrent_checks_lose_nothing(tmp_path):
    programs = [replace(SAVED, directory=f"/project{n}") for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda saved: save(saved, tmp_path), programs))
    assert [load(path) for path in paths] == programs


def test_a_foreign_file_is_not_overwritten(tmp_path):
    (tmp_path / NAME).write_text("my notes")
    assert load(save(SAVED, tmp_path)) == SAVED
    assert (tmp_path / NAME).read_text() == "my notes"


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save(SAVED, tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(replace(SAVED, finding=finding(message="new")), tmp_path)
    assert os.listdir(tmp_path) == [NAME]
    assert load(tmp_path / NAME) == SAVED


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff\xfe\x00", b"[]", b'{"schema": 1}', b"[" * 100_000, VERSION_3.read_bytes()[:300]],
    ids=["empty", "binary", "list", "report", "deep", "truncated"],
)
def test_other_files_are_refused(tmp_path, data):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.json is not a saved finding"):
        load(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 3', '"version": 4', "version 4, from a newer merger"),
        ('"version": 3', '"version": 2', "version 2, from no release"),
        ('"version": 3', '"version": true', "'version' holds bool where int belongs"),
        ('"entry"', '"exit"', "'entry' is missing"),
        ('["table.c", "main.c"]', "[]", "'sources' is empty"),
        ('["table.c", "main.c"]', "[1]", "'sources' holds int"),
        ("SIZE=10", r"A\u0000", "'defines' holds a character"),
        ("/project", r"\ud800", "'directory' holds a character"),
        ("MTAK", "M!", "not base64"),
        ('"stdin_bytes": 100', '"stdin_bytes": -1', "damaged: --stdin-bytes must be"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    (tmp_path / "a.json").write_text(VERSION_3.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a.json")


def test_every_field_is_checked(tmp_path):
    for section in ("program", "finding"):
        for key in json.loads(VERSION_3.read_text())[section]:
            document = json.loads(VERSION_3.read_text())
            document[section][key] = None
            (tmp_path / "a.json").write_text(json.dumps(document))
            with pytest.raises(InputError, match=f"damaged: '{key}'"):
                load(tmp_path / "a.json")


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", tmp_path / "file" / "below"):
        with pytest.raises(InputError, match=r"cannot write to .*: Not a directory"):
            prepare_folder(folder)
