"""Compiles the user's source files, and keeps the objects of those that have not changed."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from merger.debugger.tools import cached, gcc, require
from merger.frontend import limits
from merger.frontend.c.flags import as_argument
from merger.frontend.c.syntax.preprocess import entered, predefined
from merger.frontend.cache import Entry, toolchain
from merger.frontend.source import InputError

_POSITION_INDEPENDENT = "__pic__", "__PIC__", "__pie__", "__PIE__"
# A file's name may hold newlines.
_PLACE = re.compile(r"(.*?):(?:(\d+)|\?)(?: \(discriminator \d+\))?\n", re.DOTALL)
# The assembler may read files that gcc does not list, and a date may hide behind a condition.
_UNREPEATABLE = re.compile(rb"\.incbin|\.include|__(?:DATE|TIME|TIMESTAMP)__")


def compile_object(
    path: str, flags: Sequence[str], text: str, prologue: str, output: Path, scratch: Path
) -> None:
    """`text` is what the preprocessor makes of the file now, and so tells which headers it finds.
    `prologue` is compiled ahead of it.

    `flags` may define macros that `text` was made without. An object is therefore kept only if
    gcc reports that it read no other headers, and the recipe holds each of them in full.
    """
    files = list(dict.fromkeys([as_argument(path), *entered(text)]))
    flags = [*_usual_macros(), *flags]
    contents = _contents(files)
    recipe = toolchain(), _place(), files, list(flags), prologue, text
    entry = Entry("source.o", *recipe, *contents)
    if contents and (kept := entry.read()) is not None:
        output.write_bytes(kept)
        return
    header, listing = output.with_suffix(".h"), output.with_suffix(".d")
    header.write_text(prologue)
    more = ["-include", str(header), "-MD", "-MT", "object", "-MF", str(listing)]
    source = ["-c", "-x", "c", as_argument(path), "-o", str(output)]
    if errors := gcc([*flags, *more, *source], scratch, subject=path):
        lines = errors.splitlines()
        raise InputError(next((line for line in lines if " error: " in line.lower()), lines[0]))
    is_repeatable = contents and not any(map(_UNREPEATABLE.search, contents))
    known = set(map(os.path.normpath, [*files, str(header)]))
    if is_repeatable and _listed(listing) <= known and _contents(files) == contents:
        entry.write(output.read_bytes())


def compile_text(text: str, flags: Sequence[str], name: str, scratch: Path) -> Path:
    """An object from a preprocessed text, for when the user may have changed the file since."""

    def compile_to(target: Path) -> None:
        (source := target.with_suffix(".i")).write_text(text, "latin-1")
        if errors := gcc([*flags, "-c", str(source), "-o", str(target)], scratch):
            raise InputError(errors.splitlines()[0])

    return cached(name, f"{_place()}{flags}{text}", compile_to, scratch)


def places_of(binary: Path, addresses: Sequence[str]) -> list[tuple[str, int]]:
    """The file and the line of each address, with line 0 if it has none."""
    return [(file, int(line or 0)) for file, line in _PLACE.findall(_located(binary, addresses))]


def frames_of(binary: Path, addresses: Sequence[str]) -> list[tuple[str, str, int]]:
    """Likewise with the function first, and with a frame for each call that was inlined."""
    found = re.findall(rf"(?s)([^\n]*)\n{_PLACE.pattern}", _located(binary, addresses, "-f", "-i"))
    return [(function.partition(".")[0], file, int(line or 0)) for function, file, line in found]


def _located(binary: Path, addresses: Sequence[str], *flags: str) -> str:
    if not addresses:
        return ""
    command = [require("addr2line"), *flags, "-e", str(binary), *addresses]
    return os.fsdecode(
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
    )


def _usual_macros() -> list[str]:
    """The flags of a replay must not make it another program than the one that was searched."""
    usual = predefined()
    kept = [f"-D{name}={usual[name]}" for name in _POSITION_INDEPENDENT if name in usual]
    return ["-U__SANITIZE_ADDRESS__", *kept]


def _place() -> tuple[str, str]:
    """Debug information records the current folder."""
    try:
        return os.getcwd(), os.environ.get("PWD", "")
    except OSError:
        return "", ""


def _contents(files: Sequence[str]) -> list[bytes]:
    """Empty unless all can be read: a line marker may name anything."""
    try:
        return [limits.read_file(name, limits.SOURCE) for name in files]
    except InputError:
        return []


def _listed(rule: Path) -> set[str]:
    """The prerequisites in a rule for make. A name with an escape other than a space stays
    wrong, which only keeps its object out of the cache."""
    words = re.findall(r"(?:\\ |\S)+", os.fsdecode(rule.read_bytes()).replace("\\\n", " "))
    return {os.path.normpath(word.replace("\\ ", " ")) for word in words[1:]}
