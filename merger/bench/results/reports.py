"""The files and tables that are made from a batch's rows."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from merger.bench.results import by_cwe, terminal
from merger.bench.rows import Row, to_csv
from merger.findings.safe import printable
from merger.frontend.source import InputError
from merger.reports.formats.junit import Result, case, junit

_PLOTS = "time.png", "paths.png", "merged.png", "cactus.png"


def discard(out: Path) -> None:
    """Or a new batch that is killed would leave the last one's reports to pass for its own."""
    for name in "cases.csv", "junit.xml", "by-cwe.md", *_PLOTS, "report.html":
        with contextlib.suppress(OSError):
            (out / name).unlink()


def write(rows: Sequence[Row], levels: Sequence[str], facts: Mapping[str, str], out: Path) -> None:
    """The tables are shown even if the files cannot be saved."""
    written = []
    try:
        for name, content in _files(rows, levels, facts):
            _write(out / name, content)
            written.append(name)
    finally:
        terminal.show(rows, levels)
    print(printable(f"wrote {', '.join(written)} to {out}"), file=sys.stderr)


def _files(
    rows: Sequence[Row], levels: Sequence[str], facts: Mapping[str, str]
) -> Iterator[tuple[str, str | bytes]]:
    """The quickest to make come first."""
    yield "cases.csv", to_csv(rows)
    yield "junit.xml", junit(f"merger bench {facts['suite']}", list(map(_test_case, rows)), facts)
    if any(row.cwe for row in rows):
        yield "by-cwe.md", by_cwe.markdown([row for row in rows if not row.repeat])

    from merger.bench.results import page, plots

    yield from ((f"{name}.png", png) for name, png in plots.images(rows, levels, "png").items())
    yield "report.html", page.batch_page(rows, levels, facts)


def _test_case(row: Row) -> Element:
    stopped = row.outcome in ("error", "timeout")
    result: Result = "passed" if row.passed else "error" if stopped else "failure"
    name = f"{row.case} (repeat {row.repeat})" if row.repeat else row.case
    return case(row.coverage, name, result, row.verdict, row.note, row.seconds)


def _write(path: Path, content: str | bytes) -> None:
    """An earlier file stays whole until the new one is. The draft's name is fixed, so that the
    next run takes up what a kill has left."""
    draft = path.with_name(f".{path.name}.part")
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}; the results are stored, "
            "and the same command writes it again"
        ) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
