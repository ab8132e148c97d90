"""Reads a compilation database (compile_commands.json): each file and the flags that shape it."""

from __future__ import annotations

import json
import os
import re
import shlex
from typing import NamedTuple

from merger.frontend import limits
from merger.frontend.c.flags import Flags, read_command, short_path
from merger.frontend.source import InputError

# The folders in which CMake and Meson keep a target's objects.
_TARGET_FOLDER = re.compile(r"(.*/CMakeFiles/[^/]+\.dir|.*\.p)/.*", re.DOTALL)


class Command(NamedTuple):
    file: str
    flags: Flags
    is_c: bool = True
    target: str = ""
    """The program or library that the object is for, if its name tells."""


def read_database(path: str) -> list[Command]:
    entries = _document(path)
    if not isinstance(entries, list):
        raise InputError(f"{path} is not a compilation database: it is not a list of commands")
    commands = []
    for number, entry in enumerate(entries, 1):
        try:
            if not isinstance(entry, dict):
                raise ValueError("it is not an object")
            folder = os.path.join(os.path.dirname(path), _text(entry.get("directory"), "directory"))
            file = short_path(os.path.join(folder, _text(entry.get("file"), "file")))
            compiler, flags = read_command(_words(entry), folder)
            flags.output = flags.output or _text(entry.get("output") or "", "output")
        except ValueError as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
        if not flags.language.endswith("-header") and not file.endswith((".h", ".hpp")):
            target = _target(file, flags, folder)
            commands.append(Command(file, flags, _is_c(file, compiler, flags.language), target))
    if not any(command.is_c for command in commands):
        raise InputError(f"{path} lists no C file")
    return commands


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


def _is_c(file: str, compiler: str, language: str) -> bool:
    if language:
        return language in ("c", "cpp-output")
    return file.endswith((".c", ".i")) and "++" not in compiler


def _target(file: str, flags: Flags, folder: str) -> str:
    if not flags.output:
        return ""
    output = os.path.abspath(os.path.join(folder, flags.output))
    if found := _TARGET_FOLDER.fullmatch(output):
        return found[1]
    # Automake puts the target's name before that of the file, if the target has flags of its own.
    stem = os.path.splitext(os.path.basename(file))[0]
    if found := re.fullmatch(rf"(.*)-{re.escape(stem)}\.l?o", output):
        return found[1]
    return output if flags.links and not output.endswith(".o") else ""
