"""`merger check`. Each form of the report is loaded only when it is wanted, and so is rich."""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from merger.checking.api import check
from merger.checking.options import Options
from merger.checking.report import STATUS, Report
from merger.checking.running import ON_SETTLED, RESULTS_GRACE
from merger.checking.saved import prepare_folder
from merger.checking.stats import Stats, sampled, stats_of
from merger.cli.flags import DEFAULT_OUT
from merger.cli.parsing import options_of, paths_of, targets_of
from merger.cli.saving import replay_command, saving, with_files
from merger.findings.finding import Finding
from merger.frontend.source import InputError
from merger.reports.formats import files
from merger.reports.terminal.streams import complain, emit, is_terminal

if TYPE_CHECKING:
    from merger.reports.terminal.progress import ProgressLine

_Page = Callable[[Sequence[Sequence[str]]], str]
"""Gives the HTML, given each finding's replay command."""
_Written = dict[str, tuple[int, dict[str, Path]]]
"""How many tests are on disk, and where. All keys are names in the JSON report."""


@dataclass(frozen=True)
class _Outcome:
    """A finished check. `saved` has a file, or None, for each finding."""

    report: Report
    targets: Sequence[str]
    saved: Sequence[Path | None]
    written: _Written
    stats: Stats | None
    page: _Page | None

    def render(self, form: str) -> str:
        replays = list(map(replay_command, self.saved))
        match form:
            case "sarif":
                from merger.reports.formats.sarif import sarif

                return sarif(self.report, replays)
            case "junit":
                from merger.reports.formats.junit import check_junit

                return check_junit(self.report, self.targets, replays)
            case "lcov":
                from merger.reports.formats.lcov import lcov

                return lcov(self.report)
            case "html" if self.page:
                return self.page(replays)
        document = with_files(self.report.to_json(), self.saved)
        for key, (count, places) in self.written.items():
            document[key] = {name: str(path) for name, path in places.items()} | {"count": count}
        if self.stats:
            document["stats"] = self.stats.to_json()
        return json.dumps(document, indent=2) + "\n"

    def print(self, config: Path | None, python: str | None, printed: Collection[Finding]) -> None:
        """`python` is an interpreter that the user did not name."""
        from merger.reports.terminal.diagnostics import candidates, diagnostic, doubtful
        from merger.reports.terminal.entries import entries_table
        from merger.reports.terminal.layout import field, show
        from merger.reports.terminal.stats import stats_lines
        from merger.reports.terminal.summary import summary

        report, lines = self.report, []
        for finding, file in zip(report.findings, self.saved, strict=True):
            lines += [] if finding in printed else diagnostic(finding, replay_command(file))
        tests = [
            f"{count:,} written to {' and '.join(map(str, places.values()))}"
            for count, places in self.written.values()
        ]
        lines += candidates(report.unconfirmed, report.unproved) + doubtful(report.doubtful)
        lines += summary(report) + field("tests", tests)
        lines += field("defaults", [f"from {config}"] if config else [])
        lines += field("python", [python] if python else [])
        lines += stats_lines(self.stats) if self.stats else []
        show(lines + entries_table(report.entries))


def run(arguments: argparse.Namespace) -> int:
    options = options_of(arguments, targets := targets_of(arguments))
    return run_with(arguments, paths_of(targets, options), options)


def run_with(arguments: argparse.Namespace, targets: Sequence[str], options: Options) -> int:
    wanted = files.prepare(arguments, targets)
    _prepare(arguments, targets)

    as_text, has_page = arguments.format == "text", "html" in wanted
    folder = arguments.out or (DEFAULT_OUT if as_text or has_page else None)
    deadline = time.monotonic() + options.time_limit
    printed: set[Finding] = set()
    with saving(targets, options, folder) as saver:

        def print_now(finding: Finding) -> None:
            from merger.reports.terminal.diagnostics import diagnostic
            from merger.reports.terminal.layout import show

            show(diagnostic(finding, replay_command(saver.keep(finding))))
            printed.add(finding)

        with sampled() if arguments.stats else nullcontext() as seconds:
            report, page = _check(targets, options, has_page, print_now if as_text else None)
        stats = stats_of(seconds, report.work) if seconds else None
        saved = saver.files_of(report)
    written = _write_tests(arguments, report, targets, options, deadline)
    outcome = _Outcome(report, targets, saved, written, stats, page)
    try:
        if as_text:
            outcome.print(arguments.config, None if arguments.python else options.python, printed)
        else:
            emit(outcome.render(arguments.format))
    finally:
        files.write(wanted, outcome.render)
    return STATUS[report.verdict]


def _check(
    targets: Sequence[str],
    options: Options,
    as_page: bool,
    print_now: Callable[[Finding], None] | None,
) -> tuple[Report, _Page | None]:
    with progress_line(options.time_limit) as progress, ExitStack() as stack:

        def settled(finding: Finding) -> None:
            if print_now:
                with progress.hidden() if progress else nullcontext():
                    print_now(finding)

        stack.callback(ON_SETTLED.reset, ON_SETTLED.set(settled))
        if as_page:
            from merger.reports.html import check_page

            return check_page(targets, options, progress)
        return check(targets, options, progress=progress), None


def progress_line(time_limit: float) -> AbstractContextManager[ProgressLine | None]:
    if not is_terminal(sys.stderr):
        return nullcontext()

    from merger.reports.terminal.progress import live_progress

    return live_progress(time_limit)


def _prepare(arguments: argparse.Namespace, targets: Sequence[str]) -> None:
    """Refuses, before the search, what could not be written after it."""
    if arguments.test_comp:
        from merger.reports.formats import testcomp

        if not arguments.out:
            raise InputError("--test-comp needs --out DIR")
        testcomp.prepare(arguments.out, targets)
    if arguments.out:
        prepare_folder(arguments.out)
    if arguments.emit_tests:
        from merger.reports.formats.pytest_file import prepare

        prepare(arguments.emit_tests)


def _write_tests(
    arguments: argparse.Namespace,
    report: Report,
    targets: Sequence[str],
    options: Options,
    deadline: float,
) -> _Written:
    """A failure here must not cost the user the report."""
    written: _Written = {}
    place = arguments.emit_tests or arguments.out
    try:
        if arguments.emit_tests:
            from merger.checking.python.repeatability import repeatable
            from merger.reports.formats.pytest_file import write

            vet = partial(repeatable, targets[0], options, deadline=deadline + RESULTS_GRACE)
            if count := write(report, place, vet):
                return {"tests": (count, {"file": place})}
            complain(f"warning: no call ran to its end, so {place} was not written")
        elif place and (report.inputs or report.native.corpus):
            from merger.reports.formats import suite, testcomp

            folders = {"folder": place / suite.TESTS, "corpus": place / suite.CORPUS}
            written["tests"] = suite.write_suite(report, targets, options, place), folders
            if arguments.test_comp:
                count = testcomp.write(report, targets[0], options, place)
                written["test_comp"] = count, {"folder": place / testcomp.FOLDER}
    except InputError as error:
        complain(f"warning: {error}")
    except OSError as error:
        what = place if arguments.emit_tests else f"tests in {place}"
        complain(f"warning: cannot write {what}: {error.strerror}")
    return written
