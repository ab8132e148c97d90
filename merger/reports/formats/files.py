"""The forms of a check's report that can go to files, beside what is printed."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from merger.checking.saved import prepare_folder, write_atomically
from merger.frontend.source import InputError

PRINTED = ("text", "json", "sarif", "junit")
FORMS = {
    "json": "the report as JSON",
    "sarif": "a SARIF log",
    "junit": "JUnit XML",
    "lcov": "the coverage as an lcov tracefile",
    "html": "a page with the findings, the source and the execution tree",
}
"""Each is a flag that takes a file."""
_SOURCES = (".c", ".h", ".i", ".py")


def prepare(arguments: argparse.Namespace, targets: Sequence[str]) -> dict[str, Path]:
    """The files that are asked for, by form. Refuses any that could not be written later."""
    files = {form: path for form in FORMS if (path := getattr(arguments, form))}
    read = [*targets, arguments.spec, arguments.config]
    taken = {os.path.realpath(path): "the check reads it" for path in read if path}
    if arguments.out:
        taken[os.path.realpath(arguments.out)] = "--out names it too"
    for form, path in files.items():
        real = os.path.realpath(path)
        if problem := taken.get(real) or _problem(path):
            raise InputError(f"--{form} cannot write to {path}: {problem}")
        if not _is_stream(path):
            taken[real] = f"--{form} names it too"
            prepare_folder(Path(real).parent if os.path.islink(path) else path.parent)
    return files


def _problem(path: Path) -> str | None:
    if path.suffix in _SOURCES:
        return "that is a name for source code; the flag takes the report's own file"
    try:
        os.stat(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        return error.strerror
    if path.is_dir():
        return "it is a folder"
    return None if os.access(path, os.W_OK) else "Permission denied"


def _is_stream(path: Path) -> bool:
    """Such as /dev/null, or a shell's `>(...)`. It must not be replaced. Nor must the file behind
    /dev/stdout, which is open already."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return is_descriptor or (os.path.exists(path) and not os.path.isfile(path))


def write(files: Mapping[str, Path], render: Callable[[str], str]) -> None:
    """Writes all that it can. Raises InputError for the rest, whose earlier versions stay whole."""
    failed: dict[Path, str] = {}
    for form, path in files.items():
        text = render(form)
        try:
            if _is_stream(path):
                with path.open("a", encoding="utf-8") as stream:
                    stream.write(text)
            else:
                write_atomically(Path(os.path.realpath(path)), text)
        except OSError as error:
            failed[path] = error.strerror or str(error)
    if failed:
        reasons = "; ".join(dict.fromkeys(failed.values()))
        raise InputError(f"cannot write {', '.join(map(str, failed))}: {reasons}")
