"""What each command does. Each returns its exit status, and imports only what it needs."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path

from frontend.source import InputError
from merger.flags import DEFAULT_OUT, STATUS, options_of, targets_of
from merger.options import Options
from merger.output.safe import printable_lines
from merger.output.streams import abandon, complain, emit, is_terminal
from merger.report import Progress, Report
from merger.saved import SavedFinding, load, prepare_folder, save, write_atomically


def check(arguments: argparse.Namespace) -> int:
    targets = targets_of(arguments)
    options, as_text = options_of(arguments), arguments.format == "text"
    if arguments.out:
        prepare_folder(arguments.out)
    if arguments.emit_tests:
        from merger.python.pytest_file import prepare

        prepare(arguments.emit_tests)

    from merger import checking

    with _progress(options) as progress:
        report = checking.check(targets, options, progress=progress)
    folder = arguments.out or (DEFAULT_OUT if as_text else None)
    files = _save_findings(report, targets, options, folder)
    tests = _write_tests(report, arguments.emit_tests) if arguments.emit_tests else 0
    (_print_text if as_text else _print_json)(report, files, arguments.emit_tests, tests)
    return STATUS[report.verdict]


def explain(arguments: argparse.Namespace) -> int:
    targets, options = targets_of(arguments), options_of(arguments)
    if arguments.out:
        prepare_folder(arguments.out)

    from merger.explain import explain as explained
    from merger.output.layout import field, show
    from merger.output.summary import summary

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
    saved = load(arguments.finding)
    directory = arguments.directory or (saved.directory if saved.needs_directory else None)
    if directory and not (os.path.isdir(directory) and os.access(directory, os.X_OK)):
        raise InputError(
            f"cannot enter {directory}, where the program's paths start; "
            "name its new place with --directory"
        )

    from merger.output.diagnostics import diagnostic
    from merger.output.layout import show
    from merger.output.summary import replay_summary

    with chdir(directory) if directory else nullcontext():
        reproduced, detail, output = _run_again(saved)
        lines = diagnostic(saved.finding) if reproduced else []
    show(lines + replay_summary(reproduced, detail, output))
    return STATUS["bugs" if reproduced else "clean"]


def _run_again(saved: SavedFinding) -> tuple[bool, str, str]:
    if saved.language == "C":
        from merger.c.replay import replay

        run = replay(saved.sources, saved.options, saved.finding)
        return run.reproduced, run.detail, run.output

    from merger.python import checking

    call = checking.replay(saved.sources[0], saved.options, saved.finding)
    return call.reproduced, call.detail, call.output


def bench(arguments: argparse.Namespace) -> int:
    from merger.bench.command import run

    try:
        status = run(arguments)
    except BrokenPipeError:
        abandon(sys.stdout)
        return STATUS["incomplete"]
    emit("")  # flushes now, while a closed pipe can still be handled
    return status


def _progress(options: Options) -> AbstractContextManager[Callable[[Progress], None] | None]:
    if not is_terminal(sys.stderr):
        return nullcontext()

    from merger.output.progress import live_progress

    return live_progress(options.time_limit)


def _save_findings(
    report: Report, sources: Sequence[str], options: Options, folder: Path | None
) -> list[Path | None]:
    """Each finding's file, if it got one. A failure here must not cost the user the report."""
    files: list[Path | None] = [None] * len(report.findings)
    if folder is None:
        return files
    try:
        for index, finding in enumerate(report.findings):
            saved = SavedFinding(
                finding=finding, directory=os.getcwd(), sources=tuple(sources), options=options
            )
            files[index] = save(saved, folder)
    except OSError as error:
        complain(f"warning: cannot save findings in {folder}: {error.strerror}; try --out DIR")
    return files


def _write_tests(report: Report, path: Path) -> int:
    """How many were written. A failure here must not cost the user the report either."""
    from merger.python.pytest_file import write

    try:
        if count := write(report, path):
            return count
        complain(f"warning: no call ran to its end, so {path} was not written")
    except InputError as error:
        complain(f"warning: {error}")
    except OSError as error:
        complain(f"warning: cannot write {path}: {error.strerror}")
    return 0


def _print_json(
    report: Report, files: Sequence[Path | None], test_file: Path | None, tests: int
) -> None:
    document = report.to_json()
    for finding, file in zip(document["findings"], files, strict=True):
        if file:
            finding["saved_as"] = str(file)
    if tests:
        document["tests"] = {"file": str(test_file), "count": tests}
    emit(json.dumps(document, indent=2) + "\n")


def _print_text(
    report: Report, files: Sequence[Path | None], test_file: Path | None, tests: int
) -> None:
    from merger.output.diagnostics import candidates, diagnostic
    from merger.output.layout import field, show
    from merger.output.summary import summary

    lines = []
    for finding, file in zip(report.findings, files, strict=True):
        lines += diagnostic(finding, _replay_command(file) if file else ())
    written = field("tests", [f"{tests:,} written to {test_file}"] if tests else [])
    show(lines + candidates(report.unconfirmed) + summary(report) + written)


def _replay_command(file: Path) -> list[str]:
    """Starts merger the way that the user did, since it need not be on the PATH."""
    import shutil

    script = sys.argv[0]
    if os.path.basename(script) != "merger":
        start = [sys.executable, "-m", "merger"]
    else:
        start = ["merger" if shutil.which("merger") == script else script]
    return [*start, "replay", f"./{file}" if str(file).startswith("-") else str(file)]
