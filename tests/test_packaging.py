"""What a wheel would hold."""

import tomllib
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_file_of_the_packages_is_a_module_or_package_data():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    tops = [ROOT / name.rstrip("*") for name in settings["packages"]["find"]["include"]]
    shipped = set()
    for package in (path.parent for top in tops for path in top.rglob("__init__.py")):
        name = ".".join(package.relative_to(ROOT).parts)
        patterns = (each for key, each in settings["package-data"].items() if fnmatch(name, key))
        for pattern in "**/*.py", *(pattern for each in patterns for pattern in each):
            shipped.update(package.glob(pattern))
    files = {path for top in tops for path in top.rglob("*") if path.is_file()}
    assert len(files) > 100
    assert [path for path in files - shipped if "__pycache__" not in path.parts] == []
