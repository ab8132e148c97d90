"""Saves a command's findings, and says how to replay them."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import ON_FINDING
from merger.checking.saved import SavedFinding, save
from merger.findings.finding import Finding
from merger.reports.terminal.streams import complain


class Saver:
    """Without a folder it saves nothing. A failure here must not cost the user the report."""

    def __init__(self, sources: Sequence[str], options: Options, folder: Path | None) -> None:
        self._sources, self._options, self._folder = tuple(sources), options, folder
        self._files, self._failures = dict[Finding, Path](), list[OSError]()

    def keep(self, finding: Finding) -> Path | None:
        if self._folder and finding not in self._files:
            try:
                saved = SavedFinding(os.getcwd(), self._sources, self._options, finding)
                self._files[finding] = save(saved, self._folder)
            except OSError as error:
                self._failures.append(error)
        return self._files.get(finding)

    def files_of(self, report: Report) -> list[Path | None]:
        paths = list(map(self.keep, report.findings))
        if self._failures and None in paths:
            cause = self._failures[-1].strerror
            complain(f"warning: cannot save findings in {self._folder}: {cause}; try --out DIR")
        return paths


@contextmanager
def saving(sources: Sequence[str], options: Options, folder: Path | None) -> Iterator[Saver]:
    """Saves each finding when it is confirmed."""
    saver = Saver(sources, options, folder)
    token = ON_FINDING.set(saver.keep)
    try:
        yield saver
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
