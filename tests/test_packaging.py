"""The layers of the source, and what a wheel of it holds."""

import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import grimp
import networkx
from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]
LINKED = "frontend", "debugger", "juliet"


def test_each_layer_imports_only_those_below_it(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert lint_imports(no_cache=True) == 0


def test_no_module_imports_itself_by_way_of_others():
    """This also counts the imports of a package's own `__init__`."""
    graph = grimp.build_graph("merger", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    components = networkx.strongly_connected_components(networkx.DiGraph(imports))
    assert "merger.frontend.source" in imports
    assert [circle for circle in components if len(circle) > 1] == []


def test_a_wheel_holds_every_file_under_one_name(tmp_path):
    source, caches = tmp_path / "source", shutil.ignore_patterns("__pycache__")
    for folder in "merger", *LINKED:
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=caches)
    for file in "pyproject.toml", "README.md":
        shutil.copy(ROOT / file, source)
    expected = {
        str(Path("merger" * (folder in LINKED), path.relative_to(source)))
        for folder in ("merger", *LINKED)
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    assert "merger/debugger/python/child.py" in expected
