"""Reads a compilation database (compile_commands.json): each C file and the flags that shape it.

A flag is passed on only if it is listed here, so none can run a program or write a file.
"""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from frontend import limits
from frontend.c.syntax.preprocess import as_argument
from frontend.source import InputError

_FOLDERS = ("-I", "-isystem", "-iquote", "-idirafter")
_FILES = ("-include", "-imacros")
_WITH_VALUE = re.compile(f"({'|'.join((*_FOLDERS, *_FILES))}|-[DUx])(.*)", re.DOTALL)
_DROPPED_WITH_VALUE = re.compile(r"-(o|M[FTQJ]|X\w+|B|wrapper|specs|include-pch|mllvm|-param)")
_MACRO = re.compile(r"[^\W\d][\w$]*([=(].*)?")
_SWITCHES = {
    "-ansi": "-ansi",
    "-fcommon": "-fcommon",
    "-pthread": "-D_REENTRANT",
    **dict.fromkeys(("-fsigned-char", "-fno-unsigned-char"), "-fsigned-char"),
    **dict.fromkeys(("-funsigned-char", "-fno-signed-char"), "-funsigned-char"),
    **dict.fromkeys(("-fwrapv", "-fno-strict-overflow"), "-fwrapv"),
    **dict.fromkeys(("-fno-wrapv", "-fstrict-overflow", "-ftrapv"), "-fno-wrapv"),
    "-fshort-enums": "-fshort-enums",
    "-fno-short-enums": "-fno-short-enums",
}
_MEANINGFUL = re.compile(
    r"-m(16|x?32|abi=ilp32|ms-bitfields|long-double-(64|128)|big-endian)|@.+"
    r"|-f(pack-struct(=.*)?|short-wchar|unsigned-bitfields|single-precision-constant)"
)


class Command(NamedTuple):
    flags: list[str]
    ignored: list[str]
    """Flags that are left out, although they may change what the file means."""


def read_database(path: str) -> dict[str, Command]:
    """Of several commands for one file, the first counts."""
    entries = _document(path)
    if not isinstance(entries, list):
        raise InputError(f"{path} is not a compilation database: it is not a list of commands")
    sources: dict[str, Command] = {}
    for number, entry in enumerate(entries, 1):
        try:
            if not isinstance(entry, dict):
                raise ValueError("it is not an object")
            folder = os.path.join(os.path.dirname(path), _text(entry.get("directory"), "directory"))
            file = spelled(os.path.join(folder, _text(entry.get("file"), "file")))
            words = _words(entry)
            options = list(_options(words[1:]))
            if _is_c(file, words[0], options) and file not in sources:
                sources[file] = Command(
                    [word for item in options for word in _flags(*item, folder)],
                    [flag for flag, _ in options if _MEANINGFUL.fullmatch(flag)],
                )
        except ValueError as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
    if not sources:
        raise InputError(f"{path} lists no C file")
    return sources


def spelled(path: str) -> str:
    """One name for each file, short if the file is under the working directory."""
    real = os.path.realpath(path)
    short = os.path.relpath(real)
    return real if short.split(os.sep)[0] == os.pardir else short


def _document(path: str) -> object:
    data = limits.read_file(path, limits.DATABASE)
    try:
        return json.loads(data.decode(json.detect_encoding(data), "surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def _text(value: object, key: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{key!r} is missing, or is not text")
    if b"\0" in os.fsencode(value):
        raise ValueError(f"{key!r} holds a null character")
    return value


def _words(entry: dict[str, object]) -> list[str]:
    match entry:
        case {"arguments": list(listed)}:
            words = [_text(word, "arguments") for word in listed]
        case {"command": command}:
            words = shlex.split(_text(command, "command"))
        case _:
            raise ValueError("it has neither a list of 'arguments' nor a 'command'")
    if not words:
        raise ValueError("its command is empty")
    return words


def _options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag with its value, whether that is joined to it or follows it."""
    rest = iter(words)
    for word in rest:
        if _DROPPED_WITH_VALUE.fullmatch(word):
            next(rest, None)
        elif found := _WITH_VALUE.fullmatch(word):
            if (value := found[2] or next(rest, None)) is None:
                raise ValueError(f"{word} has no value")
            yield found[1], value
        else:
            yield word, ""


def _is_c(file: str, compiler: str, options: Sequence[tuple[str, str]]) -> bool:
    if language := dict(options).get("-x"):
        return language in ("c", "cpp-output")
    return file.endswith((".c", ".i")) and "++" not in os.path.basename(compiler)


def _flags(flag: str, value: str, folder: str) -> list[str]:
    if flag in _FOLDERS or flag in _FILES:
        path = os.path.join(folder, value)
        # A file that is not in the command's folder is looked for like any other header.
        return [
            flag,
            as_argument(spelled(path) if flag in _FOLDERS or os.path.exists(path) else value),
        ]
    if flag in ("-D", "-U"):
        if not _MACRO.fullmatch(value):
            raise ValueError(f"{flag} takes a macro, not {value!r}")
        return [flag + value]
    if re.fullmatch(r"-std=(c|gnu|iso9899:)\d\w+", flag):
        return [flag.replace("23", "2x")]  # the spelling that older gccs know too
    return [_SWITCHES[flag]] if flag in _SWITCHES else []
