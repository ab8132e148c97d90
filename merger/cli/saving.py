"""Saves a command's findings, and says how to replay them."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import ON_FINDING
from merger.checking.saved import SavedFinding, save
from merger.findings.finding import Finding
from merger.reports.terminal.streams import complain


@contextmanager
def saving(
    sources: Sequence[str], options: Options, folder: Path | None
) -> Iterator[Callable[[Report], list[Path | None]]]:
    """Saves each finding when it is confirmed, if there is a folder. Gives a function for the files
    of a report's findings. A failure here must not cost the user the report."""
    files, failures = dict[Finding, Path](), list[OSError]()

    def keep(finding: Finding) -> Path | None:
        if folder and finding not in files:
            try:
                saved = SavedFinding(os.getcwd(), tuple(sources), options, finding)
                files[finding] = save(saved, folder)
            except OSError as error:
                failures.append(error)
        return files.get(finding)

    def files_of(report: Report) -> list[Path | None]:
        paths = list(map(keep, report.findings))
        if failures and None in paths:
            cause = failures[-1].strerror
            complain(f"warning: cannot save findings in {folder}: {cause}; try --out DIR")
        return paths

    token = ON_FINDING.set(keep)
    try:
        yield files_of
    finally:
        ON_FINDING.reset(token)


def with_files(document: dict[str, Any], files: Sequence[Path | None]) -> dict[str, Any]:
    """The JSON report, with the file of each finding that has one."""
    for finding, file in zip(document["findings"], files, strict=True):
        finding |= {"saved_as": str(file)} if file else {}
    return document


def replay_command(file: Path | None) -> list[str]:
    """Starts merger the way that the user did, since it need not be on the PATH."""
    if file is None:
        return []
    script = sys.argv[0]
    if os.path.basename(script) != "merger":
        start = [sys.executable, "-m", "merger"]
    else:
        start = ["merger" if shutil.which("merger") == script else script]
    return [*start, "replay", f"./{file}" if str(file).startswith("-") else str(file)]
