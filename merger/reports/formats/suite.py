"""A C check's inputs on disk: raw files for a fuzzer, and whole tests for `merger replay`.

Each file is named after its contents, so none replaces another, and checks can share a folder.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.saved import SavedTest

CORPUS, CRASHES, TESTS = "corpus", "crashes", "tests"


def write_suite(report: Report, sources: Sequence[str], options: Options, folder: Path) -> int:
    """Returns the number of tests. Raises OSError."""
    for data, time in report.native.corpus.items():
        keep(folder / CORPUS, data, time=time)
    witnesses = dict.fromkeys(report.inputs)
    for witness in witnesses:
        test = SavedTest(os.getcwd(), tuple(sources), options, witness).to_json()
        keep(folder / TESTS, f"{json.dumps(test, indent=2)}\n".encode(), suffix=".json")
        keep(folder / CORPUS, witness.stdin)
    for finding in report.findings:
        keep(folder / CRASHES, finding.input.stdin)
    return len(witnesses)


def keep(folder: Path, data: bytes, suffix: str = "", time: int = 0) -> Path:
    """The name is the SHA-1 of `data`, as in libFuzzer's corpora. A new file is dated `time`."""
    path = folder / (hashlib.sha1(data, usedforsecurity=False).hexdigest() + suffix)
    if not os.path.lexists(path):
        folder.mkdir(exist_ok=True)
        # Outside the folder, which a fuzzer may be reading.
        draft = folder.parent / f".{os.urandom(8).hex()}.tmp"
        try:
            draft.write_bytes(data)
            if time:
                os.utime(draft, ns=(time, time))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return path
