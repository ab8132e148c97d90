"""The fixtures of an emitted file. They come last, so that a reader meets the tests first."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

NAMES = {"ROOT", "FOLDERS", "COPIED", "Path", "importlib", "io", "sys", "pytest"}
NAMES |= {"load", "mirror", "surroundings", "monkeypatch", "tmp_path"}
"""Those that the fixtures use."""

_SURROUNDINGS = '''\
FOLDERS = [{folders}]
COPIED = {copied!r}


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    for folder in FOLDERS:
        mirror(folder, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", sys.argv[:1])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
{more}

def mirror(source, target, start=""):
    """Lets the code read the project's files by relative path, and write only to copies."""
    for entry in source.glob("*"):
        name, place = start + entry.name, target / entry.name
        if place.is_symlink() or place.exists():
            continue
        if name not in COPIED:
            place.symlink_to(entry)
        elif entry.is_dir():
            place.mkdir()
            mirror(entry, place, name + "/")
        else:
            place.write_bytes(entry.read_bytes())


def load(name, monkeypatch):
    """A fresh copy of the module, so that no test sees the state that another left."""
    top = name.partition(".")[0]
    for loaded in [each for each in sys.modules if each.partition(".")[0] == top]:
        monkeypatch.delitem(sys.modules, loaded)
{finding}    return importlib.import_module(name)
'''
_ON_THE_PATH = "    monkeypatch.syspath_prepend(ROOT)\n"
_FROM_THE_ROOT = """\
    spec = importlib.machinery.PathFinder.find_spec(top, [str(ROOT)])
    monkeypatch.setitem(sys.modules, top, importlib.util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules[top])
"""
_ASSUME = """\
    if "merger" not in sys.modules and not importlib.util.find_spec("merger"):
        stand_in = type(sys)("merger")
        stand_in.assume = lambda condition: condition or pytest.fail("a false assumption")
        monkeypatch.setitem(sys.modules, "merger", stand_in)
"""
_FIXTURE = """\
@pytest.fixture
def {alias}(monkeypatch):
    return load({name!r}, monkeypatch)
"""


class SetUp:
    """For a file in the folder `here`. An installed package is imported by its name alone, so that
    its tests work in any environment that has it."""

    def __init__(self, here: Path, root: str, first_file: str, needs_root: bool) -> None:
        self._here, self._root = here, root
        is_installed = os.path.basename(root) in ("site-packages", "dist-packages")
        self._has_root = needs_root or not is_installed
        own = [root, os.path.dirname(os.path.realpath(first_file))] * self._has_root
        self._folders = dict.fromkeys([os.getcwd(), *own])

    def imports(self, of_tests: Iterable[str], assumes: bool) -> str:
        parts = ["machinery"] * self._has_root + ["util"] * (self._has_root or assumes)
        own = [f"import importlib.{part}" for part in parts] or ["import importlib"]
        lines = {*own, "import io", "import sys", "from pathlib import Path", *of_tests} - {
            "import pytest"
        }
        ordered = sorted(lines, key=lambda line: (line.startswith("from "), line))
        return "\n".join([*ordered, "", "import pytest\n"])

    def code(self, aliases: Mapping[str, str], copied: Sequence[str], assumes: bool) -> str:
        """`aliases` gives the name of the fixture for each module."""
        root = self._root if self._has_root else None
        surroundings = f"ROOT = {self._path(self._root)}\n" * self._has_root + _SURROUNDINGS.format(
            folders=", ".join("ROOT" if it == root else self._path(it) for it in self._folders),
            copied=list(copied),
            more=_ON_THE_PATH * self._has_root + _ASSUME * assumes,
            finding=_FROM_THE_ROOT * self._has_root,
        )
        fixtures = [_FIXTURE.format(alias=alias, name=name) for name, alias in aliases.items()]
        return "\n\n".join([*fixtures, surroundings])

    def _path(self, folder: str) -> str:
        """Relative where the two lie in one tree, which can then be moved."""
        if os.path.commonpath([self._here, folder]) == os.sep:
            return f"Path({folder!r})"
        here, way = "Path(__file__).resolve().parent", os.path.relpath(folder, self._here)
        return here if way == os.curdir else f"{here} / {way!r}"
