"""What one run has drawn so far. The prelude reports here through `untraced`."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Mapping
from types import CodeType
from typing import Any, NamedTuple

from merger.debugger.python.tracer import doubts, journal, primitives
from merger.debugger.python.tracer.input_functions import Answer, Answers, StandIn, is_key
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
    sequel: str = "{}"


class Violation(NamedTuple):
    """`clause` is the number of the condition of a contract that `error` is about."""

    error: BaseException
    clause: int
    function: str
    is_recursive: bool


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
        self.violation: Violation | None = None
        self.stand_ins: dict[type, StandIn] = {}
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
    _check_cycles(made)


def _check_cycles(described: Any) -> None:
    if needs_itself(described):  # no caller can make this, which only the descriptions show
        journal.tell("unsure")
        journal.finish("ended")


def note_action(instance: object, name: str, given: Any, named: Any, assigns: bool) -> None:
    call = Call(current.objects[id(instance)], name, *current.described(given, named))
    current.built.append(Action(call, assigns))


def note_action_sequel(template: str) -> None:
    at = max(at for at, each in enumerate(current.built) if isinstance(each, Action))
    action: Any = current.built[at]
    current.built[at] = action._replace(sequel=template)


def note_value(value: object, write: Callable[..., Any], parts: list[Any]) -> None:
    """`write` describes it, given the descriptions of what it was made from."""
    current.know(value, write(*current.described(parts, {})[0]))


def note_function(function: object, wrapper: tuple[Any, ...]) -> None:
    current.know(function, Answers(wrapper))


def written_class(cls: type) -> Any:
    if "_stand_in_" in vars(cls) and cls not in current.stand_ins:
        current.stand_ins[cls] = StandIn(cls)
    return current.stand_ins.get(cls, cls)


def note_answer(owner: Any, method: str, given: Any, named: Any, result: object) -> None:
    """`owner` is a function that is an input, or else the stand-in class that has the method."""
    answers = written_class(owner).methods[method] if method else current.objects[id(owner)]
    count, key = (None, None) if named else (len(given), given if is_key(given) else None)
    answers.calls.append(Answer(count, key, describe(result, current.objects)))
    _check_cycles(answers)


def note_mapping(items: dict[Any, Any]) -> None:
    current.know(items, Display(dict, []))


def note_entry(items: dict[Any, Any], key: object, value: object) -> None:
    current.objects[id(items)].items += key, describe(value, current.objects)


def note_building(factory: object, given: Any, named: Any, method: str | None = None) -> None:
    current.unfinished.append(Call(factory, method, *current.described(given, named)))


def note_built(value: object) -> None:
    current.built.append(current.unfinished.pop())
    current.know(value, current.built[-1])


def key_of_code(code: CodeType) -> str:
    return f"{code.co_filename}:{code.co_firstlineno}:{code.co_name}"


def note_violation(error: BaseException, clause: int, function: str) -> None:
    callers = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
    current.violation = Violation(error, clause, function, function in map(key_of_code, callers))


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
