"""A C check's inputs on disk: raw files for a fuzzer, and whole tests for `merger replay`.

Each file is named after its contents, so none replaces another, and checks can share a folder.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.saved import program_from_json, program_to_json, witness_from_json
from merger.findings.finding import Witness
from merger.frontend import limits
from merger.frontend.source import InputError

FORMAT = "merger-test"
VERSION = 1
CORPUS, CRASHES, TESTS = "corpus", "crashes", "tests"


@dataclass(frozen=True)
class SavedTest:
    directory: str
    sources: tuple[str, ...]
    options: Options
    input: Witness

    @property
    def needs_directory(self) -> bool:
        paths = *self.sources, *self.options.include_dirs, *self.options.library_dirs
        return not all(map(os.path.isabs, paths))


def write_suite(report: Report, sources: Sequence[str], options: Options, folder: Path) -> int:
    """Returns the number of tests. Raises OSError."""
    program = program_to_json(os.getcwd(), sources, options)
    witnesses = dict.fromkeys(report.inputs)
    for witness in witnesses:
        test = {
            "format": FORMAT,
            "version": VERSION,
            "program": program,
            "input": witness.to_json(),
        }
        keep(folder / TESTS, f"{json.dumps(test, indent=2)}\n".encode(), suffix=".json")
        keep(folder / CORPUS, witness.stdin)
    for finding in report.findings:
        keep(folder / CRASHES, finding.input.stdin)
    return len(witnesses)


def keep(folder: Path, data: bytes, suffix: str = "") -> Path:
    """The name is the SHA-1 of `data`, as in libFuzzer's own corpora."""
    path = folder / (hashlib.sha1(data, usedforsecurity=False).hexdigest() + suffix)
    if not os.path.lexists(path):
        folder.mkdir(exist_ok=True)
        # Outside the folder, which a fuzzer may be reading.
        draft = folder.parent / f".{os.urandom(8).hex()}.tmp"
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return path


def load_test(path: Path) -> SavedTest | None:
    """None if the file does not claim to be a test."""
    try:
        document = json.loads(limits.read_file(path, limits.SAVED))
    except (InputError, ValueError, RecursionError):
        return None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        return None
    match document:
        case {"version": int(version)} if version > VERSION:
            raise InputError(
                f"{path} has format version {version}, from a newer merger; "
                f"this one reads {VERSION}"
            )
        case {"version": 1, "program": dict(program), "input": dict(record)}:
            try:
                return SavedTest(*program_from_json(program), witness_from_json(record))
            except (ValueError, InputError) as error:
                raise InputError(f"{path} is damaged: {error}") from None
    raise InputError(f"{path} is damaged: it needs a 'version', a 'program' and an 'input'")
