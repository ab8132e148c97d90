"""What one run has drawn so far. The prelude reports here through `untraced`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from debugger.python.literals import Call, Display, Instance, describe


class Record:
    """Values are kept as descriptions, taken before the target can change them."""

    def __init__(self) -> None:
        self.arguments: tuple[list[Any], dict[str, Any]] | None = None
        self.exhausted = False
        """Whether the result was a generator."""
        self.built: list[Call] = []
        """The calls of factories, in order."""
        self.unfinished: list[Call] = []
        self.results: dict[str, list[Any]] = {}
        """By function, as `module.name`: what each call gave, or the class of its exception."""
        self.variables: dict[str, str | None] = {}
        self.argv: list[str] = []
        self.objects: dict[int, Any] = {}
        self.alive: list[object] = []  # so that no id is used twice

    def described(
        self, given: list[Any], named: dict[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        by_name = {name: describe(value, self.objects) for name, value in named.items()}
        return [describe(value, self.objects) for value in given], by_name

    def know(self, value: object, description: Any) -> None:
        self.objects.setdefault(id(value), description)  # a factory may give back its argument
        self.alive.append(value)


current = Record()


def restart() -> None:
    global current
    current = Record()


def note_arguments(given: list[Any], named: dict[str, Any]) -> None:
    current.arguments = current.described(given, named)


def note_exhausted() -> None:
    current.exhausted = True


def note_object(instance: object, plain: Callable[[], Instance]) -> None:
    """`plain` describes an instance none of whose fields has been read."""
    current.know(instance, plain())


def note_field(instance: object, name: str, value: object) -> None:
    current.objects[id(instance)].fields[name] = describe(value, current.objects)


def note_function(function: object, result: object) -> None:
    maker = "(lambda result: lambda *args, **kwargs: result)"
    current.know(function, Call(maker, None, [describe(result, current.objects)], {}))


def note_mapping(items: dict[Any, Any]) -> None:
    current.know(items, Display(dict, []))


def note_entry(items: dict[Any, Any], key: object, value: object) -> None:
    current.objects[id(items)].items += key, describe(value, current.objects)


def note_building(factory: object, given: list[Any], named: dict[str, Any]) -> None:
    current.unfinished.append(Call(factory, None, *current.described(given, named)))


def note_built(value: object) -> None:
    current.built.append(current.unfinished.pop())
    current.know(value, current.built[-1])


def note_result(function: str, result: object) -> None:
    current.results.setdefault(function, []).append(
        list(result) if type(result) is list else result
    )


def note_variable(name: str, value: str | None) -> None:
    current.variables[name] = value


def note_argument(text: str) -> None:
    current.argv.append(text)
