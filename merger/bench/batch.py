"""Runs the chosen cases at each level, and writes and shows the results."""

from __future__ import annotations

import contextlib
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from frontend.source import InputError
from juliet import Case, PythonCase
from merger.bench import by_cwe, terminal
from merger.bench.jobs import Job, failed
from merger.bench.pool import run_all
from merger.bench.rows import Row, to_csv
from merger.bench.supervisor import Failure
from merger.options import Options
from merger.output.safe import printable

PASSED, FAILED, INTERRUPTED = 0, 1, 3

_GRACE_SECONDS = 10.0
"""How long a check may overrun its own time limit before it is killed."""


def run_batch(
    cases: Sequence[Case] | Sequence[PythonCase],
    settings: Sequence[Options],
    workers: int,
    out: Path,
    apart: bool = False,
) -> int:
    """`settings` has one entry for each level. Returns the exit status."""
    _prepare(out)
    if isinstance(cases[0], Case):
        from merger.bench.c_jobs import measure, prepare
    else:
        from merger.bench.python_jobs import measure
        from merger.engine.backend import preload as prepare
    jobs = [Job(case, options, apart) for case in cases for options in settings]
    time_limit = max(options.time_limit for options in settings) * (1 + apart) + _GRACE_SECONDS
    finished: dict[Job, Row] = {}
    runs = run_all(measure, jobs, workers=workers, time_limit=time_limit, prepare=prepare)
    with (
        contextlib.suppress(KeyboardInterrupt),
        terminal.progress(len(jobs)) as advance,
        contextlib.closing(runs),
    ):
        for job, result in runs:
            finished[job] = failed(job, result) if isinstance(result, Failure) else result
            advance(finished[job])

    rows = [finished[job] for job in jobs if job in finished]
    if rows:
        _report(rows, [options.coverage for options in settings], out)
    if len(rows) < len(jobs):
        print(f"interrupted after {len(rows)} of {len(jobs)} runs", file=sys.stderr)
        return INTERRUPTED
    return PASSED if all(row.passed for row in rows) else FAILED


def _prepare(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write to {out}: {cause}") from None
    if (out / "cases.csv").is_dir():
        raise InputError(f"cannot write {out / 'cases.csv'}: it is a folder")


def _report(rows: Sequence[Row], levels: Sequence[str], out: Path) -> None:
    # The rows are saved before anything slow, and shown even if they cannot be saved.
    written = ["cases.csv"]
    try:
        _write(out / "cases.csv", to_csv(rows).encode())
        if rows[0].cwe:
            _write(out / "by-cwe.md", by_cwe.markdown(rows).encode())
            written.append("by-cwe.md")
        from merger.bench.plots import draw

        for name, image in draw(rows, levels).items():
            _write(out / name, image)
            written.append(name)
    finally:
        terminal.show(rows, levels)
    print(printable(f"wrote {', '.join(written)} to {out}"), file=sys.stderr)


def _write(path: Path, content: bytes) -> None:
    """An earlier file stays whole until the new one is."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
