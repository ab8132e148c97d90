"""Defaults for a command's flags, from merger.toml or from `[tool.merger]` in pyproject.toml.

Keys and their types come from the command's parser, so a new flag is a new key. argparse has no
public way to list a parser's flags; `_actions` and its like have been stable since it was written.
"""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from merger.checking.languages import FLAGS, Language, language_of
from merger.cli import flags
from merger.frontend import limits
from merger.frontend.source import InputError
from merger.reports.terminal.streams import complain

_OWN_FILE, _PROJECT_FILE = "merger.toml", "pyproject.toml"
_SEARCHING = ("check", "explain")
"""The commands that take the keys outside any command's table."""
_UNCONFIGURED = "replay"
"""A saved finding holds its own settings."""
_NO_KEYS = ("help", "config", "no_config")
_RIVALS = ({"coverage", "no_merge"}, {"files", "project"})
"""Beside the parser's own exclusive groups: giving one of a set overrides all of them."""
_ONLY_FOR: dict[str, Language] = {"project": "C", "test_comp": "C", "emit_tests": "Python"}
_PATHS = re.compile(r"FILE|DIR|PATH|FOLDER")
_LISTS = re.compile(r"LIST|,\.\.\.")
_POWERFUL_FLAGS = ("python", "allow_effects")
_POWERFUL_VALUES = re.compile(r"ADDRESS|URL|COMMAND")
_ONLY_READ = ("files", "project", "suite", "spec", "seeds", "include_dirs", "library_dirs")
"""Any other path may be written to."""


@dataclass(frozen=True)
class _Setting:
    key: str
    action: argparse.Action
    value: Any
    usual: Any
    """The flag's default without it."""


@dataclass(frozen=True)
class Defaults:
    """A file's settings for one command, which `parser` now leaves None unless they are given."""

    parser: argparse.ArgumentParser
    command: str
    file: Path | None = None
    settings: Sequence[_Setting] = ()

    def fill(self, arguments: argparse.Namespace) -> None:
        """Sets what the command line has left open. `configured` lists those settings."""
        given = {
            action.dest
            for action in self.parser._actions
            if getattr(arguments, action.dest, None) not in (None, [], action.default)
        }
        overridden = given.union(*(rivals for rivals in _rivals(self.parser) if rivals & given))
        used = [setting for setting in self.settings if setting.action.dest not in overridden]
        if self.command in _SEARCHING:
            files = next((s.value for s in used if s.action.dest == "files"), arguments.files)
            language = language_of(files)
            used = [setting for setting in used if _suits(setting.action.dest, language)]
        for setting in self.settings:
            if setting.action.dest not in given and setting.action.nargs != "*":
                setattr(arguments, setting.action.dest, setting.usual)
        for setting in used:
            setattr(arguments, setting.action.dest, setting.value)
        arguments.config, arguments.configured = self.file, used


def defaults(
    parser: argparse.ArgumentParser, command: str, words: Sequence[str], commands: Collection[str]
) -> Defaults:
    """Adds the flags that choose a file, and reads the one that `words` choose."""
    if command == _UNCONFIGURED:
        return Defaults(parser, command)
    scout = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    scout.add_argument("-h", "--help", action="store_true")
    for each in parser, scout:
        add = each.add_argument_group("defaults").add_mutually_exclusive_group().add_argument
        add(
            "--config", type=flags.path_of, metavar="FILE", help="take defaults from this TOML file"
        )
        add("--no-config", action="store_true", help=f"ignore {_OWN_FILE} and {_PROJECT_FILE}")
    try:
        chosen = scout.parse_known_args(words)[0]
    except argparse.ArgumentError:  # the command's own parser will say it better
        return Defaults(parser, command)
    if chosen.help or chosen.no_config or not (file := chosen.config or _find()):
        return Defaults(parser, command)
    settings = _File(file, named=bool(chosen.config)).settings(parser, command, commands)
    configured = {setting.action.dest for setting in settings}
    for action in parser._actions:
        if action.dest in configured:
            action.default, action.required = None, False
    for group in parser._mutually_exclusive_groups:
        group.required &= configured.isdisjoint(action.dest for action in group._group_actions)
    return Defaults(parser, command, file, settings)


@contextmanager
def blamed(arguments: argparse.Namespace) -> Iterator[None]:
    """A refusal of a flag or a value that the user did not type says where it came from."""
    try:
        yield
    except InputError as error:
        for setting in arguments.configured:
            values = setting.value if isinstance(setting.value, list | tuple) else [setting.value]
            texts = [str(value) for value in values if isinstance(value, str | Path)]
            names = [*setting.action.option_strings, *map(repr, texts)]
            names += [setting.key.replace("-", " ")] * ("-" in setting.key)
            names += [f"{start} {text}:" for text in texts for start in ("read", "to")]
            if any(re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", str(error)) for n in names):
                raise InputError(
                    f"{error} (`{setting.key}` is set in {arguments.config})"
                ) from None
        raise


def _rivals(parser: argparse.ArgumentParser) -> list[set[str]]:
    groups = parser._mutually_exclusive_groups
    return [*_RIVALS, *({action.dest for action in group._group_actions} for group in groups)]


def _suits(name: str, language: Language) -> bool:
    owners = [owner for owner, names in FLAGS.items() if name in names]
    return language in (owners or [_ONLY_FOR.get(name, language)])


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


def _keys(parser: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    """A flag goes by its long name, and by that of what it sets, as -I does by `include-dirs`."""
    actions = [
        action
        for action in parser._actions
        if action.dest not in _NO_KEYS and (action.option_strings or action.nargs in ("?", "*"))
    ]
    by_name = {a.dest.replace("_", "-"): a for a in reversed(actions)}
    return by_name | {f[2:]: a for a in actions for f in a.option_strings if f.startswith("--")}


@dataclass(frozen=True)
class _File:
    """One that was only found may have come with the code that is to be checked. It is not trusted
    to start programs, lift the sandbox, name a server, or have files written elsewhere."""

    path: Path
    named: bool

    def settings(
        self, parser: argparse.ArgumentParser, command: str, commands: Collection[str]
    ) -> list[_Setting]:
        shared, own = self._tables(command, commands)
        keys, layers = _keys(parser), []
        if command in _SEARCHING:
            flags.for_check(check := argparse.ArgumentParser())
            known = _keys(check)
            names = [key for key in shared if _spelled(key) in keys or _spelled(key) not in known]
            layers.append(self._layer({key: shared[key] for key in names}, keys, "check"))
        layers.append(self._layer(own, keys, command))
        rivals, chosen = _rivals(parser), dict[str, _Setting]()
        for layer in layers:
            on = {name for name, each in layer.items() if each.value is not None}
            for group in (group for group in rivals if group & on):
                if len(both := [layer[name].key for name in sorted(group & on)]) > 1:
                    self._refuse(f"`{both[0]}` and `{both[1]}` exclude each other")
                chosen = {name: each for name, each in chosen.items() if name not in group}
            chosen |= layer
        return [each for each in chosen.values() if each.value is not None]

    def _refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self.path}: {problem}")

    def _tables(
        self, command: str, commands: Collection[str]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The keys outside any command's table, and those in this command's."""
        top = document = _parsed(self.path)
        if self.path.name == _PROJECT_FILE or "tool" in document:
            top = _project_table(document)
        if not isinstance(top, dict):
            self._refuse("there is no [tool.merger] table")
        for name, value in top.items():
            if name == _UNCONFIGURED:
                self._refuse(f"{name} takes no defaults, since a saved finding has its own")
            if name in commands and not isinstance(value, dict):
                self._refuse(f"`{name}` must be a table with that command's defaults")
            if name not in commands and isinstance(value, dict):
                self._refuse(f"[{name}] is not a command{_suggestion(name, commands)}")
        shared = {name: value for name, value in top.items() if name not in commands}
        return shared, top.get(command, {})

    def _layer(
        self, table: Mapping[str, Any], keys: Mapping[str, argparse.Action], command: str
    ) -> dict[str, _Setting]:
        layer: dict[str, _Setting] = {}
        for key, value in table.items():
            if (action := keys.get(_spelled(key))) is None:
                hint = _suggestion(key, keys) or (
                    f"; keys are the flags in `merger {command} --help`, "
                    "and another command's go in a table of its name"
                )
                self._refuse(f"{command} has no setting `{key}`{hint}")
            if action.dest in layer:
                self._refuse(f"`{layer[action.dest].key}` and `{key}` set the same thing")
            try:
                layer[action.dest] = _Setting(
                    key, action, self._value(action, value), action.default
                )
            except (ValueError, argparse.ArgumentTypeError) as error:
                self._refuse(f"`{key}`: {error}")
        return layer

    def _value(self, action: argparse.Action, value: Any) -> Any:
        """None for a switch that is off."""
        metavar = str(action.metavar)
        is_powerful = action.dest in _POWERFUL_FLAGS or _POWERFUL_VALUES.search(metavar)
        if is_powerful and value is not False and not self.named:
            raise ValueError(
                "a file that merger only found may not set this; "
                f"if you trust the file, give --config {self.path}"
            )
        if action.nargs == 0:
            if not isinstance(value, bool):
                raise ValueError(f"it must be true or false, not {_shown(value)}")
            return action.const if value else None
        items = value if isinstance(value, list) else [value]
        if isinstance(action, argparse._AppendAction) or action.nargs in ("*", "+"):
            return [self._converted(action, _word(action, item)) for item in items]
        if _LISTS.search(metavar):
            return self._converted(action, ",".join(_word(action, item) for item in items))
        return self._converted(action, _word(action, value))

    def _converted(self, action: argparse.Action, word: str) -> Any:
        if word and _PATHS.search(str(action.metavar)):
            is_program = action.metavar == "PATH" and os.sep not in word
            word = word if is_program else self._placed(word, action.dest)
        value = action.type(word) if callable(action.type) else word
        if action.choices is not None and value not in action.choices:
            names = list(map(str, action.choices))
            hint = _suggestion(word, names) or f"; choose from {', '.join(names)}"
            raise ValueError(f"{word!r} is not a choice{hint}")
        return value

    def _placed(self, word: str, name: str) -> str:
        """A relative path stays one, so that reports read the same on any machine."""
        path = self.path.parent / word
        if not self.named and name not in _ONLY_READ:
            inner = Path(os.path.relpath(os.path.realpath(path), self.path.parent.resolve()))
            if not {os.pardir, ".git"}.isdisjoint(inner.parts):
                raise ValueError(
                    f"{word} is outside the project's own files; "
                    f"if you trust the file, give --config {self.path}"
                )
        if os.path.isabs(word):
            return word
        relative = os.path.relpath(path)
        return f"./{relative}" if name == "python" or relative.startswith("-") else relative


def _word(action: argparse.Action, value: Any) -> str:
    """The value as it would be typed after the flag."""
    wanted: dict[object, tuple[str, tuple[type, ...]]] = {
        int: ("a whole number", (int,)),
        float: ("a number", (int, float)),
    }
    is_numeric = re.match(r"[A-Z]\b", str(action.metavar))
    what, types = wanted.get(action.type, ("a string", (str, int) if is_numeric else (str,)))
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


def _spelled(key: str) -> str:
    return key.replace("_", "-")


def _suggestion(word: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(_spelled(word).lower().lstrip("-"), known, n=1)
    return f"; did you mean {close[0]}?" if close else ""
