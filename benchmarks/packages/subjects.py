"""The packages and the published bugs on which the tools are compared."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from merger.frontend.source import InputError


@dataclass(frozen=True)
class Bug:
    """No tool is told more than the entry."""

    module: str
    entry: str
    kind: str
    file: str
    """From the folder that the package is installed in."""
    line: int
    source: str
    """Where it was published."""


@dataclass(frozen=True)
class Subject:
    name: str
    version: str
    site: Path
    """The folder that it is installed in."""
    top: str
    """The name to import."""
    bug: Bug | None = None

    @property
    def key(self) -> str:
        return f"{self.name}-{self.version}"

    @property
    def path(self) -> Path:
        return (
            self.file_of(self.top).parent if self._is_package(self.top) else self.file_of(self.top)
        )

    def file_of(self, module: str) -> Path:
        stem = self.site.joinpath(*module.split("."))
        return stem / "__init__.py" if self._is_package(module) else stem.with_suffix(".py")

    def _is_package(self, module: str) -> bool:
        return self.site.joinpath(*module.split(".")).is_dir()


def packages_in(site: Path) -> list[Subject]:
    """Those that pip was asked for, without their dependencies."""
    found = sorted(_requested(site.resolve()), key=lambda subject: subject.name)
    if not found:
        raise InputError(f"pip has installed no package in {site}")
    return found


def _requested(site: Path) -> Iterator[Subject]:
    for each in distributions(path=[str(site)]):
        tops = [file.parts[0] for file in each.files or () if file.suffix == ".py"]
        if tops and each.read_text("REQUESTED") is not None:
            top = max(tops, key=tops.count).removesuffix(".py")
            yield Subject(each.name.lower(), each.version, site, top)


def bugs_in(folder: Path) -> list[Subject]:
    """Each is a folder with a file `bug.toml`, and the faulty release installed in `site`."""
    subjects = []
    for file in sorted(folder.glob("*/bug.toml")):
        try:
            facts = tomllib.loads(file.read_text())
            bug = Bug(**{name: facts[name] for name in Bug.__annotations__})
        except (KeyError, ValueError) as error:
            raise InputError(f"{file} lacks or misstates {error}") from None
        [package, *_] = packages_in(file.parent / "site")
        subjects.append(Subject(package.name, package.version, package.site, package.top, bug))
    if not subjects:
        raise InputError(f"{folder} holds no folder with a bug.toml")
    return subjects
