"""`python -m benchmarks.database`: `merger queries` beside a full scan and random sampling.

Each method runs `fee` of examples/shipping.py on a table in which one row makes it fail. A path is
told by the unmodified function's own jumps, so the judge shares nothing with merger's tracer.
"""

from __future__ import annotations

import argparse
import json
import random
import runpy
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import psycopg

from benchmarks.postgresql import server

_EXAMPLES = Path(__file__).parent.parent / "examples"
_SHOP = runpy.run_path(str(_EXAMPLES / "make_shop.py"))
_FEE = runpy.run_path(str(_EXAMPLES / "shipping.py"))["fee"]
_MOST_ROWS, _SAMPLES = 200, 20
_HEADER = ("database", "method", "rows fetched", "queries", "paths", "finds the row", "seconds")

Order = Mapping[str, Any]


def path_of(order: Order) -> tuple[Hashable, bool]:
    """The instructions that `fee` runs, and whether it fails."""
    steps: list[int] = []

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        frame.f_trace_opcodes = True
        steps.append(frame.f_lasti)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        fails = _fails(order)
    finally:
        sys.settrace(before)
    return tuple(steps), fails


def _fails(order: Order) -> bool:
    try:
        _FEE(order)
    except ZeroDivisionError:
        return True
    return False


@contextmanager
def _sqlite(count: int) -> Iterator[tuple[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        _SHOP["make"](path := f"{folder}/shop.db", count)
        with closing(sqlite3.connect(path)) as connection:
            yield f"sqlite:///{path}", connection.cursor()


@contextmanager
def _postgresql(count: int) -> Iterator[tuple[str, Any]]:
    with server() as url, psycopg.connect(url) as connection:
        connection.execute(_SHOP["SCHEMA"])
        with connection.cursor().copy("COPY orders FROM STDIN") as copy:
            for order in _SHOP["orders"](count):
                copy.write_row(order)
        connection.execute("ANALYZE orders")
        connection.commit()
        with connection.cursor("scan") as cursor:
            cursor.itersize = 10_000
            yield url, cursor


def _scan(cursor: Any) -> Iterator[Order]:
    cursor.execute("SELECT * FROM orders")
    names = [each[0] for each in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def _merger(url: str) -> dict[str, Any]:
    flags = ["--db", url, "--table", "orders", "--format", "json", "--time-limit", "600"]
    command = [sys.executable, "-m", "merger", "queries", f"{_EXAMPLES}/shipping.py:fee", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        raise RuntimeError(done.stderr)
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def _timed(work: Callable[[], Any]) -> tuple[Any, str]:
    started = time.monotonic()
    return work(), f"{time.monotonic() - started:.1f}"


def measure(name: str, url: str, cursor: Any) -> tuple[list[Sequence[object]], bool]:
    """The table's lines, and whether merger has met the goal."""
    known: dict[Hashable, int] = {}
    paths, failing = {}, set()
    for order in _scan(cursor):
        path, fails = path_of(order)
        paths[order["id"]] = known.setdefault(path, len(known))
        failing.update([order["id"]] * fails)
    _, scanning = _timed(lambda: sum(map(_fails, _scan(cursor))))
    report, seconds = _timed(lambda: _merger(url))
    covered = {paths[each["row"]["id"]] for each in report["witnesses"]}
    is_found = {each["row"]["id"] for each in report["findings"]} == failing
    fetched, total, keys = report["rows_fetched"], len(known), list(paths)
    found = "yes" if is_found else "no"
    lines: list[Sequence[object]] = [
        (
            name,
            "merger queries",
            fetched,
            len(report["queries"]),
            f"{len(covered)} of {total}",
            found,
            seconds,
        ),
        (name, "full scan", f"{len(keys):,}", 1, f"{total} of {total}", "yes", scanning),
    ]
    for size in sorted({fetched, _MOST_ROWS, len(keys) // 100, len(keys) // 10}):
        samples = [random.Random(seed).sample(keys, size) for seed in range(_SAMPLES)]
        mean = statistics.mean(len({paths[key] for key in sample}) for sample in samples)
        hits = sum(not failing.isdisjoint(sample) for sample in samples)
        lines.append(
            (
                name,
                "random sample",
                f"{size:,}",
                1,
                f"{mean:.1f} of {total}",
                f"{hits} of {_SAMPLES} times",
                "",
            )
        )
    is_all = report["complete"] and len(covered) == report["paths"]["covered"] == total
    return lines, is_all and is_found and len(failing) == 1 and fetched <= _MOST_ROWS


def main(argv: Sequence[str] | None = None) -> int:
    databases = {"SQLite": _sqlite, "PostgreSQL": _postgresql}
    parser = argparse.ArgumentParser("python -m benchmarks.database", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="(default: %(default)s)")
    parser.add_argument("--only", choices=databases, help="use one database")
    arguments = parser.parse_args(argv)
    if arguments.rows < _MOST_ROWS:
        parser.error(f"--rows must be at least {_MOST_ROWS}")
    lines: list[Sequence[object]] = [_HEADER, ["---"] * len(_HEADER)]
    is_met = True
    for name in [arguments.only] if arguments.only else databases:
        with databases[name](arguments.rows) as (url, cursor):
            measured, is_enough = measure(name, url, cursor)
        lines += measured
        is_met &= is_enough
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
