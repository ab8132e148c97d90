"""A finding or a test on disk, with all that it takes to build its program again."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from merger.checking.languages import Language
from merger.checking.options import FLAGS, Options
from merger.findings.finding import Finding, Value, Witness
from merger.frontend import limits
from merger.frontend.entries import FIRST_RULES, FUZZ_TARGET, RULES
from merger.frontend.source import InputError

FORMAT, TEST_FORMAT = "merger-finding", "merger-test"
VERSIONS = {FORMAT: 3, TEST_FORMAT: 1}
_ADDED_LATER = {
    "C": {"max_depth", "spec", "allow_effects", "uninitialized"},
    "Python": {"max_int_bits", "spec"},
}
"""A file may lack these settings, and then has their defaults."""
_ORDER = (
    *("checks", "entry", "include_dirs", "defines", "input_functions", "no_input_functions"),
    *("stdin_bytes", "arg_bytes", "max_depth", "fail_allocations", "libraries", "library_dirs"),
    *("max_char", "max_int_bits", "python", "follow", "factories", "report_raises", "script"),
    *("max_length", "arg_count", "memory_limit", "spec"),
)
"""Of the settings in a file; any others follow. A test is named after its bytes, so with another
order a folder would get each of its tests again."""
_NO_NAME = "[\0\ud800-\udc7f\udd00-\udfff]"
_PROSE = ("message", "confirmation", "call", "words", "doubt")
"""These are only shown, and an exception's message may hold any character."""


@dataclass(frozen=True)
class _Program:
    """Paths are as the user wrote them, as in the finding, and start from `directory`."""

    directory: str
    sources: tuple[str, ...]
    options: Options

    @property
    def needs_directory(self) -> bool:
        paths = [*self.sources, *self.options.include_dirs, *self.options.library_dirs]
        paths += filter(None, [self.options.spec, self.options.against])
        if self.options.python and os.sep in self.options.python:
            paths.append(self.options.python)
        return not all(map(os.path.isabs, paths))


@dataclass(frozen=True)
class SavedFinding(_Program):
    finding: Finding

    @property
    def language(self) -> Language:
        return "C" if self.finding.input.code is None else "Python"

    def to_json(self) -> dict[str, Any]:
        return _heading(self, FORMAT, self.language) | {"finding": self.finding.to_json()}


@dataclass(frozen=True)
class SavedTest(_Program):
    """Of a C program."""

    input: Witness

    def to_json(self) -> dict[str, Any]:
        heading = _heading(self, TEST_FORMAT, "C")
        if not self.options.allow_effects:  # the first tests lacked it, and must keep their names
            del heading["program"]["allow_effects"]
        return heading | {"input": self.input.to_json()}


def save(saved: SavedFinding, folder: Path) -> Path:
    """Write `saved` into `folder`, replacing only an earlier copy of itself. Raises OSError.

    The first finding to want a name keeps it. Any other gets a suffix made from its identity.
    """
    finding, identity = saved.finding, _identity(saved)
    stem = f"{_name_part(os.path.basename(finding.file))}-{finding.line}-{_name_part(finding.kind)}"
    plain, suffixed = folder / f"{stem}.json", folder / f"{stem}-{identity}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with _draft(folder, json.dumps(saved.to_json(), indent=2) + "\n") as draft:
        if not suffixed.exists():
            # Unlike a rename, a link fails if the name is taken, also by a concurrent check.
            with suppress(OSError):
                os.link(draft, plain)
                return plain
            with suppress(InputError):
                earlier = plain.is_file() and load(plain)
                if isinstance(earlier, SavedFinding) and _identity(earlier) == identity:
                    return draft.replace(plain)
        return draft.replace(suffixed)


def load(path: Path) -> SavedFinding | SavedTest:
    try:
        with path.open("rb") as file:
            data = file.read(limits.SAVED.most + 1)
        if len(data) > limits.SAVED.most:
            raise limits.SAVED.refusal(path)
        document = json.loads(data)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not a saved finding: it is not JSON, or cut short") from None
    if not isinstance(document, dict) or document.get("format") not in list(VERSIONS):
        raise InputError(f"{path} is not a saved finding; `merger check --out DIR` writes them")
    try:
        version, known = _get(document, "version", int), VERSIONS[document["format"]]
        if version == known:
            return _from_json(document)
    except (ValueError, InputError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    origin = "a newer merger" if version > known else "no release of merger"
    raise InputError(f"{path} has format version {version}, from {origin}; this one reads {known}")


def prepare_folder(folder: Path) -> None:
    """Make `folder` and prove that files can be written there."""
    try:
        with suppress(FileExistsError):  # the probe below gives the clearer "Not a directory"
            folder.mkdir(parents=True)
        probe = _temporary_name(folder)
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def write_atomically(path: Path, text: str) -> None:
    with _draft(path.parent, text) as draft:
        draft.replace(path)


@contextmanager
def _draft(folder: Path, text: str) -> Iterator[Path]:
    """A finished file under a temporary name. Not from `tempfile`, which ignores the umask."""
    draft = _temporary_name(folder)
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _temporary_name(folder: Path) -> Path:
    return folder / f".{os.urandom(8).hex()}.tmp"


def _name_part(name: str) -> str:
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
    """Seeds only steer a search."""
    names = dict.fromkeys((*_ORDER, *FLAGS))
    return [name for name in names if language in FLAGS[name].languages and name != "seeds"]


def _makes_arguments(options: Options) -> bool:
    return options.entry not in ("main", FUZZ_TARGET)


def _heading(saved: _Program, form: str, language: Language) -> dict[str, Any]:
    program = {"language": language, "directory": saved.directory, "sources": saved.sources}
    settings = {name: getattr(saved.options, name) for name in _settings(language)}
    if _makes_arguments(saved.options) and saved.options.entry_rules != FIRST_RULES:
        settings["entry_rules"] = saved.options.entry_rules
    if saved.options.uninitialized == Options.uninitialized:  # so that tests keep their names
        settings.pop("uninitialized", None)
    if saved.options.against:
        settings["against"] = saved.options.against
    return {"format": form, "version": VERSIONS[form], "program": program | settings}


def _from_json(document: dict[str, Any]) -> SavedFinding | SavedTest:
    """Raises ValueError or InputError."""
    program, is_test = _get(document, "program", dict), document["format"] == TEST_FORMAT
    language: Language = "C" if is_test else _get(program, "language", str)
    if language not in get_args(Language):
        raise ValueError(f"there is no language {language!r}")
    if not (sources := _get(program, "sources", tuple[str, ...])):
        raise ValueError("'sources' is empty")
    if language == "Python" and len(sources) > 1:
        raise ValueError("'sources' holds more than one Python target")
    types, absent = get_type_hints(Options), _ADDED_LATER[language] - program.keys()
    names = [name for name in _settings(language) if name not in absent]
    options = Options(**{name: _get(program, name, types[name]) for name in names})
    if _makes_arguments(options):
        rules = _checked(program.get("entry_rules", FIRST_RULES), "entry_rules", int)
        if not FIRST_RULES <= rules <= RULES:
            raise ValueError(f"'entry_rules' is {rules}, which this merger does not know")
        options = replace(options, entry_rules=rules)
    if "against" in program:
        options = replace(options, against=_get(program, "against", str))
    common = _get(program, "directory", str), sources, options
    if is_test:
        return SavedTest(*common, _witness(_get(document, "input", dict), language))
    record = _get(document, "finding", dict)
    witness = _witness(_get(record, "input", dict), language)
    return SavedFinding(*common, _filled(Finding, record, input=witness))


def _witness(record: dict[str, Any], language: Language) -> Witness:
    if language == "Python":
        return Witness(code=_get(record, "code", str))
    return Witness(
        _decoded(_get(record, "stdin_base64", str), "stdin_base64"),
        tuple(map(_value, _get(record, "values", list))),
        argv=tuple(map(_bytes, _get(record, "argv", tuple[str, ...]))),
        env=tuple((name, _bytes(value)) for name, value in _named(record, "env")),
        files=tuple((name, _decoded(data, "files")) for name, data in _named(record, "files")),
    )


def _value(item: object) -> Value:
    record = _checked(item, "values", dict)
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


def _get(record: dict[str, Any], key: str, kind: Any) -> Any:
    if key not in record:
        raise ValueError(f"{key!r} is missing")
    return _checked(record[key], key, kind)


def _filled(kind: Any, record: dict[str, Any], **known: object) -> Any:
    """The dataclass `kind`. The record may lack the fields that have a default."""
    types = get_type_hints(kind)
    names = [each.name for each in fields(kind) if each.name in record or each.default is MISSING]
    return kind(**{n: _get(record, n, types[n]) for n in names if n not in known}, **known)


def _checked(value: object, key: str, kind: Any) -> Any:
    """`kind` is a type of JSON's, a dataclass, a tuple of one type, or one type or None."""
    if is_dataclass(kind):
        return _filled(kind, _checked(value, key, dict))
    if get_origin(kind) is tuple:
        return tuple(_checked(item, key, get_args(kind)[0]) for item in _checked(value, key, list))
    if get_origin(kind) is Literal:
        return _checked(value, key, str)
    if get_args(kind):
        return None if value is None else _checked(value, key, get_args(kind)[0])
    if type(value) is not kind:
        raise ValueError(f"{key!r} holds {type(value).__name__} where {kind.__name__} belongs")
    # Strings become file names and arguments of gcc. Escaped bytes (U+DC80 to U+DCFF) can.
    if isinstance(value, str) and key not in _PROSE and re.search(_NO_NAME, value):
        raise ValueError(f"{key!r} holds a character that no name can contain")
    return value
