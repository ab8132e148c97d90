"""What one run has drawn so far. The prelude reports here through `untraced`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from merger.debugger.python.tracer import doubts, journal, primitives
from merger.debugger.python.tracer.literals import (
    Call,
    Display,
    Instance,
    Named,
    describe,
    needs_itself,
)


class Action(NamedTuple):
    """A method's call, or else an assignment to a property, on an object among the inputs."""

    call: Call
    assigns: bool


class Record:
    """Values are kept as descriptions, taken before the target can change them."""

    def __init__(self) -> None:
        self.arguments: tuple[list[Any], dict[str, Any]] | None = None
        self.sequel = "{}"
        """What is done with the result, such as running a generator to its end."""
        self.built: list[Call | Instance | Action] = []
        """The calls that make and change the inputs, in order."""
        self.unfinished: list[Call] = []
        self.results: dict[str, list[Any]] = {}
        """By function, as `module.name`: what each call gave, or the class of its exception."""
        self.is_seeded = False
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


def note_sequel(template: str) -> None:
    current.sequel = template


def note_container(items: Any) -> None:
    """So that a second mention of it is written as the same object."""
    current.know(items, describe(items, current.objects))


def note_named(value: object) -> None:
    current.know(value, Named(value))


def note_unknown(value: object) -> None:
    current.know(value, Call(object, None, [], {}))


def note_object(instance: object, plain: Callable[[], Instance]) -> None:
    """`plain` describes an instance none of whose fields has been read."""
    current.know(instance, plain())


def note_construction(plain: Callable[[], Instance], given: Any, named: Any) -> None:
    """The arguments that are only stored keep their plain values, until their fields are read."""
    made, (given, named) = plain(), current.described(given, named)
    arguments, stored = made.arguments(), made.slots.values()
    made.given = [arguments[at] if at in stored else value for at, value in enumerate(given)]
    made.named = {at: arguments[at] if at in stored else value for at, value in named.items()}
    current.built.append(made)


def note_constructed(instance: object) -> None:
    current.know(instance, current.built[-1])


def leave_unread(instance: object, fields: Mapping[str, Callable[[], object]]) -> None:
    primitives.lazy.setdefault(id(instance), (instance, {}))[1].update(fields)


def note_field(instance: object, name: str, value: object) -> None:
    if doubts.supposed:  # no code is written for such a run
        return
    made = current.objects[id(instance)]
    made.put(name, describe(value, current.objects))
    if needs_itself(made):  # no caller can make this, which only the descriptions show
        journal.tell("unsure")
        journal.finish("ended")


def note_action(instance: object, name: str, given: Any, named: Any, assigns: bool) -> None:
    call = Call(current.objects[id(instance)], name, *current.described(given, named))
    current.built.append(Action(call, assigns))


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


def note_forced() -> None:
    """The generator has been seeded, so the results so far are the last that a replay forces."""
    current.is_seeded = True


def note_variable(name: str, value: str | None) -> None:
    current.variables[name] = value


def note_argument(text: str) -> None:
    current.argv.append(text)
