"""A finding on disk, with all that it takes to build its program again."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from merger.checking.languages import FLAGS, Language
from merger.checking.options import Options
from merger.findings.finding import Finding, Frame, Occurrence, Turn, Value, Witness
from merger.frontend.limits import SAVED
from merger.frontend.source import InputError

FORMAT = "merger-finding"
VERSION = 3
"""Version 2 lacks `call`, `input.files`, values that are not integers, and some of C's settings.
Version 1 also lacks `program.language`, and is always C. Any version may lack `path`,
`rule` and `sequence`."""
_NEWER_SETTINGS = {
    "C": set(FLAGS["C"])
    - {"checks", "entry", "include_dirs", "defines"}
    - {"input_functions", "no_input_functions", "stdin_bytes"},
    "Python": {"spec", "max_int_bits"},
}
"""A file that lacks one of these has its default."""

_NO_NAME = "[\0\ud800-\udc7f\udd00-\udfff]"
_PROSE = ("message", "confirmation", "call", "words")
"""These are only shown, and an exception's message may hold any character."""
_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True)
class SavedFinding:
    """Paths keep the user's spelling, as the finding does, and start from `directory`."""

    finding: Finding
    directory: str
    sources: tuple[str, ...]
    options: Options

    @property
    def language(self) -> Language:
        return "C" if self.finding.input.code is None else "Python"

    @property
    def needs_directory(self) -> bool:
        paths = [*self.sources, *self.options.include_dirs, *self.options.library_dirs]
        paths += filter(None, [self.options.spec])
        if self.options.python and os.sep in self.options.python:
            paths.append(self.options.python)
        return not all(map(os.path.isabs, paths))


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


class Keeper:
    """Saves the findings of one check in `folder`, if there is one, each once."""

    def __init__(self, sources: Sequence[str], options: Options, folder: Path | None) -> None:
        self._sources, self._options, self._folder = tuple(sources), options, folder
        self._files: dict[Finding, Path] = {}
        self.failure: OSError | None = None

    def keep(self, finding: Finding) -> Path | None:
        """Its file, if it got one. A failure here must not cost the user the report."""
        if self._folder and finding not in self._files:
            try:
                saved = SavedFinding(
                    finding=finding,
                    directory=os.getcwd(),
                    sources=self._sources,
                    options=self._options,
                )
                self._files[finding] = save(saved, self._folder)
            except OSError as error:
                self.failure = error
        return self._files.get(finding)


def load(path: Path) -> SavedFinding:
    try:
        with path.open("rb") as file:
            data = file.read(SAVED.most + 1)
        if len(data) > SAVED.most:
            raise SAVED.refusal(path)
        document = json.loads(data)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not a saved finding: it is not JSON, or cut short") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved finding; `merger check --out DIR` writes them")
    try:
        version = _get(document, "version", int)
        if 1 <= version <= VERSION:
            return _from_json(document, version)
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
        probe = _passing_name(folder)
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def write_atomically(path: Path, text: str) -> None:
    with _draft(path.parent, text) as draft:
        draft.replace(path)


@contextmanager
def _draft(folder: Path, text: str) -> Iterator[Path]:
    """A finished file under a passing name. Not from `tempfile`, which ignores the umask."""
    draft = _passing_name(folder)
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _passing_name(folder: Path) -> Path:
    return folder / f".{os.urandom(8).hex()}.tmp"


def _tame(name: str) -> str:
    """Short, visible, no option, and in need of no quotes."""
    return re.sub(r"^[.-]|[^\w.-]", "_", name)[:48]


def _identity(saved: SavedFinding) -> str:
    """The same for one fault of one program, whatever the input and the working directory."""
    import hashlib  # slow to load, and a clean check saves nothing

    def absolute(*paths: str) -> list[str]:
        return [os.path.normpath(os.path.join(saved.directory, path)) for path in paths]

    finding, options = saved.finding, saved.options
    parts = [
        [absolute(finding.file), finding.line, finding.column, finding.kind],
        [sorted(absolute(*saved.sources)), absolute(*options.include_dirs), options.defines],
        [options.entry, sorted(options.input_functions), sorted(options.no_input_functions)],
        *([finding.rule] if finding.rule else []),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def _settings(language: Language) -> list[str]:
    return [name for name in FLAGS[language] if name not in ("keep_calls", "seeds")]


def _to_json(saved: SavedFinding) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "program": program_to_json(saved.directory, saved.sources, saved.options, saved.language),
        "finding": saved.finding.to_json(),
    }


def program_to_json(
    directory: str, sources: Sequence[str], options: Options, language: Language = "C"
) -> dict[str, Any]:
    settings = {name: getattr(options, name) for name in _settings(language)}
    return {"language": language, "directory": directory, "sources": list(sources)} | settings


def program_from_json(
    program: dict[str, Any], language: Language = "C"
) -> tuple[str, tuple[str, ...], Options]:
    """The directory, the sources and the options. Raises ValueError or InputError."""
    if not (sources := _each(program, "sources", str)):
        raise ValueError("'sources' is empty")
    if language == "Python" and len(sources) > 1:
        raise ValueError("'sources' holds more than one Python target")
    absent = _NEWER_SETTINGS[language] - program.keys()
    settings = {name: _setting(program, name) for name in _settings(language) if name not in absent}
    return _get(program, "directory", str), sources, Options(**settings)


def _from_json(document: dict[str, Any], version: int) -> SavedFinding:
    program = _get(document, "program", dict)
    named = _get(program, "language", str) if version > 1 else "C"
    language = next((language for language in FLAGS if language == named), None)
    if language is None:
        raise ValueError(f"there is no language {named!r}")
    directory, sources, options = program_from_json(program, language)
    finding = _finding(_get(document, "finding", dict), language)
    return SavedFinding(finding=finding, directory=directory, sources=sources, options=options)


def _setting(program: dict[str, Any], name: str) -> Any:
    """Its type is that of its default; only a string may be None."""
    match getattr(Options, name):
        case tuple():
            return _each(program, name, str)
        case None:
            return None if program.get(name, "") is None else _get(program, name, str)
        case default:
            return _get(program, name, type(default))


def _finding(record: dict[str, Any], language: Language) -> Finding:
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
        input=witness_from_json(_get(record, "input", dict), language),
        confirmed=_get(record, "confirmed", bool),
        confirmation=_get(record, "confirmation", str),
        call=_checked(record.get("call", ""), "call", str),
        path=tuple(map(_turn, _each({"path": []} | record, "path", dict))),
        rule=_checked(record.get("rule", ""), "rule", str),
        sequence=tuple(map(_occurrence, _each({"sequence": []} | record, "sequence", dict))),
    )


def _occurrence(record: dict[str, Any]) -> Occurrence:
    file, line = _get(record, "file", str), _get(record, "line", int)
    return Occurrence(file, line, _get(record, "words", str))


def _turn(record: dict[str, Any]) -> Turn:
    place = _get(record, "file", str), _get(record, "line", int), _get(record, "column", int)
    return Turn(*place, _get(record, "function", str), _get(record, "words", str))


def witness_from_json(record: dict[str, Any], language: Language = "C") -> Witness:
    """Raises ValueError."""
    if language == "Python":
        return Witness(code=_get(record, "code", str))
    stdin = _decoded(_get(record, "stdin_base64", str), "stdin_base64")
    values = tuple(map(_value, _each(record, "values", dict)))
    record = {"argv": [], "env": {}, "files": {}} | record
    return Witness(
        stdin,
        values,
        argv=tuple(map(_bytes, _each(record, "argv", str))),
        env=tuple((name, _bytes(value)) for name, value in _named(record, "env")),
        files=tuple((name, _decoded(data, "files")) for name, data in _named(record, "files")),
    )


def _value(record: dict[str, Any]) -> Value:
    source = _get(record, "source", str)
    if isinstance(text := record.get("value"), str):
        try:
            float(text)
        except ValueError:
            raise ValueError("'value' holds text that is not a number") from None
        return Value(source, text)
    data = _decoded(_checked(record.get("base64", ""), "base64", str), "base64")
    value = Value(source, _get(record, "value", int), data)
    if data and value.value != len(data):
        raise ValueError("'value' is not the number of bytes in 'base64'")
    return value


def _named(record: dict[str, Any], key: str) -> list[tuple[bytes, str]]:
    pairs = _get(record, key, dict).items()
    return [(_bytes(_checked(name, key, str)), _checked(text, key, str)) for name, text in pairs]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _decoded(text: str, key: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError(f"{key!r} is not base64") from None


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
    if isinstance(value, str) and key not in _PROSE and re.search(_NO_NAME, value):
        raise ValueError(f"{key!r} holds a character that no name can contain")
    return value
