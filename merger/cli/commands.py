"""What each command does. Each returns its exit status, and imports only what it needs."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from merger.checking.languages import language_of
from merger.checking.options import Options
from merger.checking.report import Progress, Report
from merger.checking.saved import Keeper, SavedFinding, load, prepare_folder, write_atomically
from merger.cli.flags import DEFAULT_OUT, STATUS, options_of, targets_of
from merger.findings.finding import Finding, Witness
from merger.findings.safe import printable_lines
from merger.frontend.source import InputError
from merger.reports.formats import files
from merger.reports.terminal.streams import complain, emit, is_terminal

if TYPE_CHECKING:
    from merger.checking.stats import Stats
    from merger.reports.formats.suite import SavedTest

_Page = Callable[[Sequence[Sequence[str]]], str]
"""Gives the HTML, given each finding's replay command."""


@dataclass(frozen=True)
class _Written:
    """Tests on disk. `key` and the keys of `places` are their names in the JSON report."""

    key: str
    count: int
    places: dict[str, Path]


@dataclass(frozen=True)
class _Outcome:
    """A finished check. `saved` has a file, or None, for each finding."""

    report: Report
    targets: Sequence[str]
    saved: Sequence[Path | None]
    written: Sequence[_Written]
    stats: Stats | None
    page: _Page | None

    @property
    def replays(self) -> list[list[str]]:
        return [replay_command(file) if file else [] for file in self.saved]

    def render(self, form: str) -> str:
        match form:
            case "sarif":
                from merger.reports.formats.sarif import sarif

                return sarif(self.report, self.replays)
            case "junit":
                from merger.reports.formats.junit import check_junit

                return check_junit(self.report, self.targets, self.replays)
            case "lcov":
                from merger.reports.formats.lcov import lcov

                return lcov(self.report)
            case "html":
                assert self.page
                return self.page(self.replays)
        return _json(self)


def check(arguments: argparse.Namespace) -> int:
    targets = targets_of(arguments)
    options, as_text = options_of(arguments), arguments.format == "text"
    wanted = files.prepare(arguments, targets)
    _prepare(arguments, targets)

    has_page = "html" in wanted
    folder = arguments.out or (DEFAULT_OUT if as_text or has_page else None)

    deadline = time.monotonic() + options.time_limit
    with saving(targets, options, folder) as files_of:
        if arguments.stats:
            from merger.checking.stats import sampled, stats_of

            with sampled() as seconds:
                report, page = _check(targets, options, has_page)
            stats = stats_of(seconds, report.work)
        else:
            (report, page), stats = _check(targets, options, has_page), None
        saved = files_of(report)
    written = _write_tests(arguments, report, targets, options, deadline)
    outcome = _Outcome(report, targets, saved, written, stats, page)
    try:
        if as_text:
            _print_text(outcome, arguments.config)
        else:
            emit(outcome.render(arguments.format))
    finally:
        files.write(wanted, outcome.render)
    return STATUS[report.verdict]


def _check(targets: Sequence[str], options: Options, as_page: bool) -> tuple[Report, _Page | None]:
    from merger.checking import api as checking

    with _progress(options) as progress:
        if as_page:
            from merger.reports.html import check_page

            return check_page(targets, options, progress)
        return checking.check(targets, options, progress=progress), None


def explain(arguments: argparse.Namespace) -> int:
    targets, options = targets_of(arguments), options_of(arguments)
    if arguments.out:
        prepare_folder(arguments.out)

    from merger.reports.explain.explanation import explain as explained
    from merger.reports.terminal.layout import field, show
    from merger.reports.terminal.summary import summary

    with _progress(options) as progress:
        explanation = explained(targets, options, progress=progress)
    written = []
    for name, dot in (explanation.graphs() if arguments.out else {}).items():
        path = arguments.out / name
        try:
            write_atomically(path, dot)
            written.append(str(path))
        except OSError as error:
            complain(f"warning: cannot write {path}: {error.strerror}")
    emit(printable_lines(explanation.listing()).rstrip("\n") + "\n\n")
    show(summary(explanation.report) + field("graphs", written))
    return STATUS[explanation.report.verdict]


def replay(arguments: argparse.Namespace) -> int:
    from merger.reports.formats.suite import load_test

    saved = load_test(arguments.finding) or load(arguments.finding)
    if arguments.allow_effects:
        saved = replace(saved, options=replace(saved.options, allow_effects=True))
    directory = arguments.directory or (saved.directory if saved.needs_directory else None)
    if directory and not (os.path.isdir(directory) and os.access(directory, os.X_OK)):
        raise InputError(
            f"cannot enter {directory}, where the program's paths start; "
            "name its new place with --directory"
        )
    with chdir(directory) if directory else nullcontext():
        reproduced = _run_again(saved, arguments.gdb)
    return STATUS["bugs" if reproduced else "clean"]


def _run_again(saved: SavedFinding | SavedTest, under_gdb: bool) -> bool:
    from merger.reports.terminal.diagnostics import diagnostic
    from merger.reports.terminal.layout import show
    from merger.reports.terminal.summary import replay_summary

    subject = saved.finding if isinstance(saved, SavedFinding) else saved.input

    def tell(reproduced: bool, detail: str, output: str) -> None:
        lines = diagnostic(subject) if reproduced and isinstance(subject, Finding) else []
        show(lines + replay_summary(reproduced, detail, output, isinstance(subject, Witness)))

    if isinstance(saved, SavedFinding) and saved.language == "Python":
        if under_gdb:
            raise InputError("--gdb is for C, and the finding is in Python")

        from merger.checking.python import checking

        call = checking.replay(saved.sources[0], saved.options, saved.finding)
        tell(call.reproduced, call.detail, call.output)
        return call.reproduced

    from merger.c.building.settings import Settings
    from merger.c.confirming.debugging import run_saved
    from merger.debugger.c.confinement import why_not_run

    if reason := why_not_run(saved.options.libraries, saved.options.allow_effects):
        raise InputError(reason)
    return run_saved(
        saved.sources,
        saved.options.subset(Settings),
        saved.options.time_limit,
        subject,
        tell,
        under_gdb,
    )


def _progress(options: Options) -> AbstractContextManager[Callable[[Progress], None] | None]:
    if not is_terminal(sys.stderr):
        return nullcontext()

    from merger.reports.terminal.progress import live_progress

    return live_progress(options.time_limit)


@contextmanager
def saving(
    sources: Sequence[str], options: Options, folder: Path | None
) -> Iterator[Callable[[Report], list[Path | None]]]:
    """Saves each finding when it is confirmed. Gives a function for the files of a report's."""
    from merger.checking.running import ON_FINDING

    keeper = Keeper(sources, options, folder)

    def files_of(report: Report) -> list[Path | None]:
        paths = list(map(keeper.keep, report.findings))
        if keeper.failure and None in paths:
            cause = keeper.failure.strerror
            complain(f"warning: cannot save findings in {folder}: {cause}; try --out DIR")
        return paths

    token = ON_FINDING.set(keeper.keep)
    try:
        yield files_of
    finally:
        ON_FINDING.reset(token)


def _prepare(arguments: argparse.Namespace, targets: Sequence[str]) -> None:
    """Refuses, before the search, what could not be written after it."""
    if arguments.test_comp:
        from merger.reports.formats import testcomp

        if language_of(targets) != "C":
            raise InputError("--test-comp is for C, and the target is Python")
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
) -> list[_Written]:
    """A failure here must not cost the user the report either."""
    written: list[_Written] = []
    place = arguments.emit_tests or arguments.out
    try:
        if arguments.emit_tests:
            from merger.checking.python.repeatability import repeatable
            from merger.checking.running import RESULTS_GRACE
            from merger.reports.formats.pytest_file import write

            vet = partial(repeatable, targets[0], options, deadline=deadline + RESULTS_GRACE)
            if count := write(report, place, vet):
                return [_Written("tests", count, {"file": place})]
            complain(f"warning: no call ran to its end, so {place} was not written")
        elif place and report.inputs:
            from merger.reports.formats import suite, testcomp

            count = suite.write_suite(report, targets, options, place)
            folders = {"folder": place / suite.TESTS, "corpus": place / suite.CORPUS}
            written.append(_Written("tests", count, folders))
            if arguments.test_comp:
                count = testcomp.write(report, targets[0], options, place)
                written.append(_Written("test_comp", count, {"folder": place / testcomp.FOLDER}))
    except InputError as error:
        complain(f"warning: {error}")
    except OSError as error:
        what = place if arguments.emit_tests else f"tests in {place}"
        complain(f"warning: cannot write {what}: {error.strerror}")
    return written


def _json(outcome: _Outcome) -> str:
    document = outcome.report.to_json()
    for finding, file in zip(document["findings"], outcome.saved, strict=True):
        if file:
            finding["saved_as"] = str(file)
    for tests in outcome.written:
        places = {key: str(path) for key, path in tests.places.items()}
        document[tests.key] = places | {"count": tests.count}
    if outcome.stats:
        document["stats"] = outcome.stats.to_json()
    return json.dumps(document, indent=2) + "\n"


def _print_text(outcome: _Outcome, config: Path | None) -> None:
    from merger.reports.terminal.diagnostics import candidates, diagnostic
    from merger.reports.terminal.layout import field, show
    from merger.reports.terminal.summary import summary

    report, lines = outcome.report, []
    for finding, command in zip(report.findings, outcome.replays, strict=True):
        lines += diagnostic(finding, command)
    tests = [
        f"{tests.count:,} written to {' and '.join(map(str, tests.places.values()))}"
        for tests in outcome.written
    ]
    lines += candidates(report.unconfirmed) + summary(report) + field("tests", tests)
    lines += field("defaults", [f"from {config}"] if config else [])
    if outcome.stats:
        from merger.reports.terminal.stats import stats_lines

        lines += stats_lines(outcome.stats)
    show(lines)


def replay_command(file: Path) -> list[str]:
    """Starts merger the way that the user did, since it need not be on the PATH."""
    import shutil

    script = sys.argv[0]
    if os.path.basename(script) != "merger":
        start = [sys.executable, "-m", "merger"]
    else:
        start = ["merger" if shutil.which("merger") == script else script]
    return [*start, "replay", f"./{file}" if str(file).startswith("-") else str(file)]
