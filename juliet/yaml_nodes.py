"""A small YAML file as a tree whose values know their place, so that errors can name it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import yaml

from merger.frontend.source import InputError
from merger.juliet.files import shown

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 32
_MOST_EVENTS = 20_000


@dataclass(frozen=True)
class Value:
    """Every scalar is text, so `2.0` and `'2.0'` are the same."""

    file: Path
    node: yaml.Node
    what: str

    @property
    def where(self) -> str:
        return _where(self.file, self.node.start_mark.line, self.node.start_mark.column)

    def refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self.where}: {self.what} {problem}")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            self.refuse("must be a single value")
        return str(self.node.value)

    def items(self) -> list[Value]:
        """Anything but a list is a list of one."""
        if not isinstance(self.node, yaml.SequenceNode):
            return [self]
        return [Value(self.file, node, f"an item of {self.what}") for node in self.node.value]

    def get(self, key: str) -> Value | None:
        """None also for a key without a value."""
        if not isinstance(self.node, yaml.MappingNode):
            self.refuse("must have keys and values")
        found = [Value(self.file, v, f"`{key}`") for k, v in self.node.value if k.value == key]
        if found[1:]:
            found[1].refuse("is given twice")
        return next((each for each in found if each.node.value not in ("", "~", "null")), None)

    def __getitem__(self, key: str) -> Value:
        return self.get(key) or self.refuse(f"has no `{key}`")

    def choice(self, *words: str) -> str:
        """Whatever its case is."""
        if chosen := [word for word in words if word.lower() == self.text().lower()]:
            return chosen[0]
        self.refuse(f"must be {' or '.join(words)}, not {shown(self.text())}")


def load(file: Path, text: str, what: str) -> Value:
    try:
        _refuse_excess(file, text)
        node = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = _where(file, mark.line, mark.column) if mark else file
        raise InputError(f"{where}: not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(0, text.find(chr(error.character)))) + 1
        raise InputError(f"{file}:{line}: not valid YAML: {error.reason}") from None
    if node is None:
        raise InputError(f"{file}:1: {what} is empty")
    return Value(file, node, what)


def _refuse_excess(file: Path, text: str) -> None:
    """The parser gives events one by one, and only the building of the tree recurses."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, _LOADER)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            problem = "aliases are not supported; write the value out"
        elif depth > _DEEPEST:
            problem = f"past the limit of {_DEEPEST} levels of nesting"
        elif count > _MOST_EVENTS:
            problem = f"past the limit of {_MOST_EVENTS:,} keys and values"
        else:
            continue
        mark = event.start_mark
        raise InputError(f"{_where(file, mark.line, mark.column) if mark else file}: {problem}")


def _where(file: Path, line: int, column: int) -> str:
    return f"{file}:{line + 1}:{column + 1}"
