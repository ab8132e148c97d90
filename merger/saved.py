"""A finding on disk, with all that it takes to build its program again."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from frontend.source import InputError
from merger.options import Options
from merger.report import Finding, Frame, Value, Witness

FORMAT = "merger-finding"
VERSION = 1

_OPTION_LISTS = ("include_dirs", "defines", "input_functions", "no_input_functions", "checks")
_MOST_BYTES = 1 << 28
_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True)
class SavedFinding:
    """Paths keep the user's spelling, as the finding does, and start from `directory`."""

    finding: Finding
    directory: str
    sources: tuple[str, ...]
    options: Options

    @property
    def needs_directory(self) -> bool:
        return not all(map(os.path.isabs, self.sources + self.options.include_dirs))


def save(saved: SavedFinding, folder: Path) -> Path:
    """Write `saved` into `folder`, replacing only an earlier copy of itself. Raises OSError.

    The first finding to want a name keeps it. Any other gets a suffix made from its identity.
    """
    finding, identity = saved.finding, _identity(saved)
    stem = f"{_tame(os.path.basename(finding.file))}-{finding.line}-{_tame(finding.kind)}"
    plain, suffixed = folder / f"{stem}.json", folder / f"{stem}-{identity}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with _draft(folder, json.dumps(_to_json(saved), indent=2) + "\n") as draft:
        if not suffixed.exists():
            # Unlike a rename, a link fails if the name is taken, also by a concurrent check.
            with suppress(OSError):
                os.link(draft, plain)
                return plain
            with suppress(InputError):
                if plain.is_file() and _identity(load(plain)) == identity:
                    return draft.replace(plain)
        return draft.replace(suffixed)


def load(path: Path) -> SavedFinding:
    try:
        with path.open("rb") as file:
            document = json.loads(file.read(_MOST_BYTES))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not a saved finding: it is not JSON, or cut short") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved finding; `merger check --out DIR` writes them")
    try:
        version = _get(document, "version", int)
        if version == VERSION:
            return _from_json(document)
        if version < 1:
            raise ValueError(f"there is no format version {version}")
    except (ValueError, InputError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    raise InputError(
        f"{path} has format version {version}, from a newer merger; this one reads {VERSION}"
    )


def prepare_folder(folder: Path) -> None:
    """Make `folder` and prove that files can be written there."""
    try:
        with suppress(FileExistsError):  # the probe below gives the clearer "Not a directory"
            folder.mkdir(parents=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def write_atomically(path: Path, text: str) -> None:
    with _draft(path.parent, text) as draft:
        draft.replace(path)


@contextmanager
def _draft(folder: Path, text: str) -> Iterator[Path]:
    """A finished file under a passing name. Not from `tempfile`, which ignores the umask."""
    draft = folder / f".{secrets.token_hex(8)}.tmp"
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _tame(name: str) -> str:
    """Short, visible, no option, and in need of no quotes."""
    return re.sub(r"^[.-]|[^\w.-]", "_", name)[:48]


def _identity(saved: SavedFinding) -> str:
    """The same for one fault of one program, whatever the input and the working directory."""

    def absolute(*paths: str) -> list[str]:
        return [os.path.normpath(os.path.join(saved.directory, path)) for path in paths]

    finding, options = saved.finding, saved.options
    parts = [
        [absolute(finding.file), finding.line, finding.column, finding.kind],
        [sorted(absolute(*saved.sources)), absolute(*options.include_dirs), options.defines],
        [options.entry, sorted(options.input_functions), sorted(options.no_input_functions)],
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def _to_json(saved: SavedFinding) -> dict[str, Any]:
    options = ("entry", *_OPTION_LISTS, "stdin_bytes")
    return {
        "format": FORMAT,
        "version": VERSION,
        "program": {"directory": saved.directory, "sources": saved.sources}
        | {name: getattr(saved.options, name) for name in options},
        "finding": saved.finding.to_json(),
    }


def _from_json(document: dict[str, Any]) -> SavedFinding:
    program = _get(document, "program", dict)
    lists: dict[str, Any] = {name: _each(program, name, str) for name in _OPTION_LISTS}
    if not (sources := _each(program, "sources", str)):
        raise ValueError("'sources' is empty")
    return SavedFinding(
        finding=_finding(_get(document, "finding", dict)),
        directory=_get(program, "directory", str),
        sources=sources,
        options=Options(
            entry=_get(program, "entry", str),
            stdin_bytes=_get(program, "stdin_bytes", int),
            **lists,
        ),
    )


def _finding(record: dict[str, Any]) -> Finding:
    return Finding(
        kind=_get(record, "kind", str),
        cwe=_get(record, "cwe", int),
        file=_get(record, "file", str),
        line=_get(record, "line", int),
        column=_get(record, "column", int),
        function=_get(record, "function", str),
        message=_get(record, "message", str),
        stack=tuple(
            Frame(_get(frame, "function", str), _get(frame, "file", str), _get(frame, "line", int))
            for frame in _each(record, "stack", dict)
        ),
        input=_witness(_get(record, "input", dict)),
        confirmed=_get(record, "confirmed", bool),
        confirmation=_get(record, "confirmation", str),
    )


def _witness(record: dict[str, Any]) -> Witness:
    encoded = _get(record, "stdin_base64", str)
    try:
        stdin = base64.b64decode(encoded, validate=True)
    except ValueError:
        raise ValueError("'stdin_base64' is not base64") from None
    values = _each(record, "values", dict)
    return Witness(
        stdin, tuple(Value(_get(v, "source", str), _get(v, "value", int)) for v in values)
    )


def _get(record: dict[str, Any], key: str, kind: type[_T]) -> _T:
    if key not in record:
        raise ValueError(f"{key!r} is missing")
    return _checked(record[key], key, kind)


def _each(record: dict[str, Any], key: str, kind: type[_T]) -> tuple[_T, ...]:
    return tuple(_checked(item, key, kind) for item in _get(record, key, list))


def _checked(value: object, key: str, kind: type[_T]) -> _T:
    if type(value) is not kind:
        raise ValueError(f"{key!r} holds {type(value).__name__} where {kind.__name__} belongs")
    # Strings become file names and arguments of gcc. Escaped bytes (U+DC80 to U+DCFF) can.
    if isinstance(value, str) and re.search("[\0\ud800-\udc7f\udd00-\udfff]", value):
        raise ValueError(f"{key!r} holds a character that no name can contain")
    return value
