"""`merger explain`."""

from __future__ import annotations

import argparse

from merger.checking.report import STATUS
from merger.checking.saved import prepare_folder, write_atomically
from merger.cli.check import progress_line
from merger.cli.parsing import options_of, paths_of, targets_of
from merger.findings.safe import printable_lines
from merger.reports.explain.explanation import explain
from merger.reports.terminal.layout import field, show
from merger.reports.terminal.streams import complain, emit
from merger.reports.terminal.summary import summary


def run(arguments: argparse.Namespace) -> int:
    options = options_of(arguments, targets := targets_of(arguments))
    targets = paths_of(targets, options)
    if arguments.out:
        prepare_folder(arguments.out)
    with progress_line(options.time_limit) as progress:
        explanation = explain(targets, options, progress=progress)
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
