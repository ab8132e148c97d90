"""Runs the tests marked `merger` as checks: their parameters are the inputs.

pytest loads this module in every run, so it imports the rest of merger only for a marked test.
"""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from merger.checking.report import Report

_SECONDS = 10.0
_INCOMPLETE = "merger incomplete"
"""The name of a property of a test's report, which is how it leaves a worker of pytest-xdist."""
_MARKER = (
    "merger(exhaustive=False, **options): search for arguments on which the test fails. "
    "With `exhaustive`, a search that is incomplete fails too. The options are merger.Options'."
)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--merger-time-limit",
        type=float,
        metavar="SECONDS",
        help=f"for each test marked `merger`, in place of the mark's own (default: {_SECONDS:g})",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _MARKER)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> pytest.Item | None:
    if not inspect.isfunction(obj) or not collector.istestfunction(obj, name):
        return None
    own = vars(obj).get("pytestmark", ())
    if not (any(mark.name == "merger" for mark in own) or collector.get_closest_marker("merger")):
        return None
    return CheckedTest.from_parent(collector, name=name, function=obj)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    lines = [
        f"{report.nodeid}: {reason}"
        for report in terminalreporter.stats.get("passed", ())
        for name, reason in getattr(report, "user_properties", ())
        if name == _INCOMPLETE
    ]
    if lines:
        terminalreporter.section("merger found no failure in these, but did not try every input")
        for line in lines:
            terminalreporter.line(line)


class CheckedTest(pytest.Item):
    def __init__(self, *, function: Any, **rest: Any) -> None:
        super().__init__(**rest)
        self.obj = function
        for mark in vars(function).get("pytestmark", ()):
            self.own_markers.append(mark)
            self.keywords[mark.name] = mark

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, inspect.unwrap(self.obj).__code__.co_firstlineno - 1, self.name

    def runtest(self) -> None:
        from merger.findings.safe import printable
        from merger.frontend.source import InputError
        from merger.reports.terminal.diagnostics import diagnostic

        marks = reversed(list(self.iter_markers("merger")))
        settings = {name: value for mark in marks for name, value in mark.kwargs.items()}
        must_be_exhaustive = settings.pop("exhaustive", False)
        try:
            report = self._check(settings)
        except InputError as error:
            raise pytest.fail.Exception(f"merger: {error}", pytrace=False) from None
        if report.interrupted:
            raise KeyboardInterrupt
        if report.findings:
            lines = (line.plain for finding in report.findings for line in diagnostic(finding))
            pytest.fail("\n".join(lines).rstrip(), pytrace=False)
        if reasons := list(map(printable, report.incomplete_because)):
            if must_be_exhaustive or not (report.paths.total or report.native.runs):
                pytest.fail("\n".join(["the search was incomplete:", *reasons]), pytrace=False)
            self.user_properties.append((_INCOMPLETE, reasons[0]))

    def _check(self, settings: dict[str, Any]) -> Report:
        from merger.checking.api import InputError, check
        from merger.checking.options import FLAGS, Options

        if unknown := settings.keys() - FLAGS.keys():
            raise InputError(f"the mark has no option {min(unknown)}")
        if any(mark.args for mark in self.iter_markers("merger")):
            raise InputError("the mark takes only named options, such as time_limit=5")
        if needs := self._from_pytest():
            raise InputError(f"a marked test runs outside pytest, so it cannot use {needs}")
        if (seconds := self.config.getoption("merger_time_limit")) is not None:
            settings["time_limit"] = seconds
        defaults: dict[str, Any] = {
            "time_limit": _SECONDS,
            "report_raises": True,
            "follow": self._under_test(),
        }
        chosen: dict[str, Any] = {
            n: tuple(v) if isinstance(v, list) else v for n, v in (defaults | settings).items()
        }
        classes = [node.name for node in self.listchain() if isinstance(node, pytest.Class)]
        target = f"{os.path.relpath(self.path)}:{'.'.join([*classes, self.name])}"
        with pytest.MonkeyPatch.context() as patch:
            added = [it for it in sys.path if self._is_in_project(it)]
            paths = filter(None, [*added, os.environ.get("PYTHONPATH")])
            patch.setenv("PYTHONPATH", os.pathsep.join(paths))
            return check(target, Options(**chosen))

    def _from_pytest(self) -> str:
        """What the test wants of pytest, if anything."""
        for name in "parametrize", "usefixtures":
            if self.get_closest_marker(name):
                return f"`{name}`"
        fixtures = self.session._fixturemanager
        for name, parameter in inspect.signature(self.obj).parameters.items():
            is_plain = parameter.annotation in (int, str, bytes, float, bool)
            if not is_plain and (name == "request" or fixtures.getfixturedefs(name, self)):
                return f"the fixture `{name}`"
        return ""

    def _under_test(self) -> tuple[str, ...]:
        """The project's own packages that the test's module imports from."""
        tops = {name.partition(".")[0] for name in _homes(inspect.unwrap(self.obj).__globals__)}
        files = {top: getattr(sys.modules.get(top), "__file__", None) for top in sorted(tops)}
        own = (top for top, file in files.items() if file and self._is_in_project(file))
        return tuple(top for top in own if top != "merger" and files[top] != str(self.path))

    def _is_in_project(self, path: str) -> bool:
        place = Path(path).resolve()
        is_installed = place.is_relative_to(sys.prefix) and "site-packages" in place.parts
        return place.is_relative_to(self.config.rootpath.resolve()) and not is_installed


def _homes(space: dict[str, Any]) -> Iterator[str]:
    for value in space.values():
        if isinstance(value, ModuleType):
            yield value.__name__
        elif callable(value) and isinstance(home := getattr(value, "__module__", None), str):
            yield home
