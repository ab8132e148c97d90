"""Defaults for a command's flags, from merger.toml or from `[tool.merger]` in pyproject.toml."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from merger.checking.flag import Flag
from merger.checking.languages import language_of
from merger.cli.flags import COMMANDS
from merger.frontend import limits
from merger.frontend.source import InputError
from merger.reports.terminal.streams import complain

_OWN_FILE, _PROJECT_FILE = "merger.toml", "pyproject.toml"
_SEARCHING = ("check", "explain")
"""The commands that take the keys outside any command's table."""
_UNCONFIGURED = "replay"
"""A saved finding holds its own settings."""
_NO_KEYS = ("config", "no_config", "targets")
_RIVALS = ({"coverage", "no_merge"}, {"files", "project"}, {"sample", "one_per_family"})
"""Giving one of a set overrides all of them."""


class Setting(NamedTuple):
    key: str
    flag: Flag
    value: Any


def settings_for(command: str, given: Mapping[str, Any]) -> tuple[Path | None, dict[str, Setting]]:
    """The file that applies, and by name its settings for what `given` leaves open."""
    if "config" in given and "no_config" in given:
        raise InputError("give --config or --no-config, not both")
    if command == _UNCONFIGURED or "no_config" in given:
        return None, {}
    if not (path := given.get("config") or _find()):
        return None, {}
    settings = _overridden(_File(path, "config" in given).settings(command), given)
    if command in _SEARCHING:
        files = settings["files"].value if "files" in settings else given.get("files", ())
        language = language_of(files)
        settings = {name: each for name, each in settings.items() if each.flag.suits(language)}
    return path, settings


def _overridden(settings: Mapping[str, Setting], names: Collection[str]) -> dict[str, Setting]:
    gone = set(names).union(*(rivals for rivals in _RIVALS if not rivals.isdisjoint(names)))
    return {name: each for name, each in settings.items() if name not in gone}


@contextmanager
def blamed(arguments: argparse.Namespace) -> Iterator[None]:
    """A refusal of a flag or a value that the user did not type says where it came from."""
    try:
        yield
    except InputError as error:
        for key, flag, value in arguments.configured.values():
            values = value if isinstance(value, tuple) else [value]
            texts = [str(each) for each in values if isinstance(each, str | Path)]
            names = [flag.word] * flag.word.startswith("-") + [*map(repr, texts)]
            names += [key.replace("-", " ")] * ("-" in key)
            names += [f"{start} {text}:" for text in texts for start in ("read", "to")]
            if any(re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", str(error)) for n in names):
                raise InputError(f"{error} (`{key}` is set in {arguments.config})") from None
        raise


def _find() -> Path | None:
    """The nearest file with settings, no higher than the top of the repository."""
    try:
        here = Path.cwd()
        owners = {0, os.geteuid(), here.stat().st_uid}
    except OSError:
        return None
    for folder in here, *here.parents:
        for name in _OWN_FILE, _PROJECT_FILE:
            path = Path(os.path.relpath(folder / name))
            if not os.path.isfile(path) or (name == _PROJECT_FILE and not _has_settings(path)):
                continue
            if path.stat().st_uid in owners:
                return path
            complain(f"warning: {path} belongs to another user; name it with --config to use it")
        if os.path.lexists(folder / ".git"):
            break
    return None


def _has_settings(project: Path) -> bool:
    """A pyproject.toml that says nothing to merger need not even be valid."""
    data = limits.read_source(project)
    if b"merger" not in data:
        return False
    try:
        return _project_table(_parsed(project)) is not None
    except InputError:
        return b"tool.merger" in data


def _project_table(document: Mapping[str, Any]) -> Any:
    tools = document.get("tool")
    return tools.get("merger") if isinstance(tools, dict) else None


def _parsed(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(limits.read_file(path, limits.MANIFEST).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not valid TOML: save it as UTF-8") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None


def _keys(command: str) -> dict[str, Flag]:
    """A flag goes by its long word, and by its name, as -I does by `include-dirs`."""
    flags = [flag for flag in COMMANDS[command].flags if flag.name not in _NO_KEYS]
    by_word = {flag.word[2:]: flag for flag in flags if flag.word.startswith("--")}
    return {_dashed(flag.name): flag for flag in flags} | by_word


@dataclass(frozen=True)
class _File:
    """One that was only found may have come with the code that is to be checked. It is not trusted
    to start programs, lift the sandbox, name a server, or have files written elsewhere."""

    path: Path
    is_trusted: bool

    def settings(self, command: str) -> dict[str, Setting]:
        top, shared = self._top(), {}
        if command in _SEARCHING:
            others = COMMANDS.keys() | _keys("check").keys() - _keys(command).keys()
            shared = self._layer(
                {k: v for k, v in top.items() if _dashed(k) not in others}, "check"
            )
        own = self._layer(top.get(command, {}), command)
        both = _overridden(shared, [name for name in own if own[name].value is not False]) | own
        return {name: each for name, each in both.items() if each.value is not False}

    def _refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self.path}: {problem}")

    def _top(self) -> dict[str, Any]:
        top = document = _parsed(self.path)
        if self.path.name == _PROJECT_FILE or "tool" in document:
            top = _project_table(document)
        if not isinstance(top, dict):
            self._refuse("there is no [tool.merger] table")
        for name, value in top.items():
            if name == _UNCONFIGURED:
                self._refuse(f"{name} takes no defaults, since a saved finding has its own")
            if name in COMMANDS and not isinstance(value, dict):
                self._refuse(f"`{name}` must be a table with that command's defaults")
            if name not in COMMANDS and isinstance(value, dict):
                self._refuse(f"[{name}] is not a command{_suggestion(name, COMMANDS)}")
        return top

    def _layer(self, table: Mapping[str, Any], command: str) -> dict[str, Setting]:
        keys, layer = _keys(command), dict[str, Setting]()
        for key, value in table.items():
            if (flag := keys.get(_dashed(key))) is None:
                hint = _suggestion(key, keys) or (
                    f"; keys are the flags in `merger {command} --help`, "
                    "and another command's go in a table of its name"
                )
                self._refuse(f"{command} has no setting `{key}`{hint}")
            if flag.name in layer:
                self._refuse(f"`{layer[flag.name].key}` and `{key}` set the same thing")
            try:
                layer[flag.name] = Setting(key, flag, self._value(flag, value))
            except (ValueError, argparse.ArgumentTypeError) as error:
                self._refuse(f"`{key}`: {error}")
        for rivals in _RIVALS:
            on = [
                layer[n].key for n in sorted(rivals & layer.keys()) if layer[n].value is not False
            ]
            if len(on) > 1:
                self._refuse(f"`{on[0]}` and `{on[1]}` exclude each other")
        return layer

    def _value(self, flag: Flag, value: Any) -> Any:
        if flag.needs_trust and value is not False:
            self._need_trust("a file that merger only found may not set this")
        if flag.default is False:
            if not isinstance(value, bool):
                raise ValueError(f"it must be true or false, not {_shown(value)}")
            return value
        is_list = flag.default == () or flag.metavar.endswith(("LIST", ",..."))
        items = value if is_list and isinstance(value, list) else [value]
        words = [_word(flag, item) for item in items]
        if flag.default == ():
            return tuple(self._converted(flag, word) for word in words)
        return self._converted(flag, ",".join(words))

    def _converted(self, flag: Flag, word: str) -> Any:
        is_program = flag.metavar == "PATH" and os.sep not in word
        if word and re.search("FILE|DIR|PATH", flag.metavar) and not is_program:
            word = self._placed(word, flag)
        if flag.choices and word not in flag.choices:
            hint = _suggestion(word, flag.choices) or f"; choose from {', '.join(flag.choices)}"
            raise ValueError(f"{word!r} is not a choice{hint}")
        return flag.type(word)

    def _placed(self, word: str, flag: Flag) -> str:
        """A relative path stays one, so that reports read the same on any machine."""
        path = self.path.parent / word
        inner = Path(os.path.relpath(os.path.realpath(path), self.path.parent.resolve()))
        if not (flag.only_read or {os.pardir, ".git"}.isdisjoint(inner.parts)):
            self._need_trust(f"{word} is outside the project's own files")
        if os.path.isabs(word):
            return word
        relative = os.path.relpath(path)
        return f"./{relative}" if flag.metavar == "PATH" or relative.startswith("-") else relative

    def _need_trust(self, why: str) -> None:
        if not self.is_trusted:
            raise ValueError(f"{why}; if you trust the file, give --config {self.path}")


def _word(flag: Flag, value: Any) -> str:
    """The value as it would be typed after the flag."""
    wanted: dict[object, tuple[str, tuple[type, ...]]] = {
        int: ("a whole number", (int,)),
        float: ("a number", (int, float)),
    }
    is_numeric = re.match(r"[A-Z]\b", flag.metavar)
    what, types = wanted.get(flag.type, ("a string", (str, int) if is_numeric else (str,)))
    if type(value) not in types:
        raise ValueError(f"it must be {what}, not {_shown(value)}")
    if "\0" in str(value):
        raise ValueError("it holds a null character")
    return str(value)


def _shown(value: Any) -> str:
    names = {list: "a list", dict: "a table", bool: str(value).lower()}
    return (
        f"the string {value[:40]!r}" if type(value) is str else names.get(type(value), str(value))
    )


def _dashed(key: str) -> str:
    return key.replace("_", "-")


def _suggestion(word: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(_dashed(word).lower().lstrip("-"), known, n=1)
    return f"; did you mean {close[0]}?" if close else ""
