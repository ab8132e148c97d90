"""Finds what can be called in a module, and prepares to call it with drawn inputs."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from merger.debugger.python.contracts import registry
from merger.debugger.python.inputs import connections, names, reproduction
from merger.debugger.python.inputs.exports import CONSTRUCTORS, entries_of, function_of, layers
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.inputs.instances import ObjectShapes
from merger.debugger.python.prelude import contract_checks, driving, makers
from merger.debugger.python.surroundings import importing
from merger.debugger.python.tracer import doubts, primitives, recording
from merger.debugger.python.tracer.literals import Call
from merger.debugger.python.tracer.reach import Reach, definitions_of, sources_for

_MISSING: Any = object()
_EXPECTED_ERRORS: dict[str, type[Exception]] = {
    **dict.fromkeys(("__getitem__", "__setitem__", "__delitem__", "__missing__"), LookupError),
    **dict.fromkeys(("__getattr__", "__getattribute__", "__delattr__"), AttributeError),
    "__next__": StopIteration,
    "__anext__": StopAsyncIteration,
}
"""What these methods are meant to raise."""
_IDLE_VARIABLES = ("PYDANTIC_DISABLE_PLUGINS",)
"""A library reads these while the target defines its classes, but they change no result."""
_USUAL_ARGUMENTS = 2
"""For a script that reads its arguments without a stated bound: an option and its value."""
_rows: Any = None
"""The module `rows`, once a database is in use. After the target's import it could not be found."""


class Entry(NamedTuple):
    """Good for one run."""

    run: Callable[[], object]
    """Draws the inputs, calls the target and gives its result."""
    code: Callable[[], str]
    """After the run: statements that repeat it in the module's namespace."""
    find_seeds: Callable[[], Sequence[Sequence[Any]]] = tuple
    """Finds the literal arguments of each call in the package's tests, doctests and own code."""


def use_database(settings: Mapping[str, Any] | None) -> None:
    """With settings, connections are stand-ins. With roles too, entries take stored rows."""
    global _rows
    if settings is not None:
        from merger.debugger.python.inputs import rows

        _rows = rows
        rows.install(settings)


def find_entries(module: ModuleType, name: str | None) -> list[str]:
    """Without a name: all that the module's users can call."""
    if name is None:
        return entries_of(module)
    _resolve(module, name)
    return [name]


def _resolve(module: ModuleType, name: str) -> tuple[Any, Any]:
    """What holds the entry, and the entry as it stands there."""
    holder = member = module
    for part in name.split("."):
        look_up = getattr if isinstance(member, property) else inspect.getattr_static
        holder, member = member, look_up(member, part, _MISSING)
        if member is _MISSING:
            choices = ", ".join(find_entries(module, None)[:12])
            remedy = f"choose one of: {choices}" if choices else "it has no public function at all"
            raise Refused(f"{module.__name__} has no function {name}; {remedy}")
    if not (callable(member) or function_of(member)):
        kind = type(member).__name__
        raise Refused(f"{name} is of type {kind}; name a function, a method or a property")
    return holder, member


def prepare(
    module: ModuleType,
    name: str,
    max_length: int,
    factories: Mapping[str, str],
    *,
    also: Sequence[Any] = (),
    around: Callable[[Any], Any] | None = None,
) -> Entry:
    """`factories` gives, by the name of a class, the name of the function that builds it. `around`
    gives what is called in the place of the entry, and `also` are the functions that this calls."""
    holder, member = _resolve(module, name)
    path, _, last = name.rpartition(".")
    function = function_of(member) or member
    space = dict(vars(module))
    builders = {cls: space.get(each) for cls, each in factories.items()}
    for cls, each in factories.items():
        if not callable(builders[cls]):
            home = module.__name__
            raise Refused(f"the factory for {cls} must be a function in {home}; {each} is not")
    reach = _reach(module, name, [member, *builders.values(), *also])
    registry.install(reach.sources, names.evaluate)
    shapes = ObjectShapes(space, max_length, reach, builders)
    special = _rows.by_role if _rows else {}
    is_property = isinstance(member, property | functools.cached_property)
    has_self = isinstance(holder, type) and _binds(member)
    if isinstance(holder, property):
        owner, _, attribute = path.rpartition(".")
        target = member
        inputs = shapes.parameters(member, name, _resolve(module, owner)[1], attribute, special)
    elif has_self:
        target = makers.attribute(last) if is_property else makers.method(last)
        method = getattr(holder, last) if isinstance(member, functools.partialmethod) else function
        inputs = shapes.parameters(method, name, holder, last, special)
    else:
        target = getattr(holder, last)
        inputs = shapes.parameters(_exposed(target), name, given=special)
    is_class = isinstance(member, type)
    inside = layers(member.__init__ if is_class else member)
    first = (None,) if is_class else (holder,) if isinstance(member, classmethod) else ()
    terms = registry.Terms(inside, first)
    expected = [_EXPECTED_ERRORS[last]] if has_self and last in _EXPECTED_ERRORS else []
    declared = () if around else (*terms.raises, *expected)  # what `around` raises is its own
    is_idle = is_class and not registry.are_in_use()
    drawn = inputs.without(shapes.fields_of(member).passed_on() if is_idle else ())
    drawn.gaps += registry.gaps({*reach.names, *name.split(".")})
    drawn.gaps += importing.gaps(reach, (*_IDLE_VARIABLES, *(_rows.variables if _rows else ())))
    nodes = reach.nodes.items() if "argv" in reach.names else ()
    if any(source.value_of(node) is sys.argv for node, source in nodes):
        drawn.gaps.append("sys.argv is read, but only a --script gets arguments")

    def code() -> str:
        given, named = recording.current.arguments or inputs.plain()
        given, named = inputs.restored(drawn, given, named)
        owner = given.pop(0) if has_self else name
        call = Call(owner, last if has_self else None, given, named)
        return reproduction.of_call(space, recording.current, call, is_property, terms.functions)

    def seeds() -> list[list[Any]]:
        constructor = function_of(holder.__init__) if has_self else None
        return shapes.evidence.seeds(inside[-1]) + shapes.evidence.seeds(constructor)

    def overseen(drive: Callable[..., Any]) -> Callable[..., Any]:
        return contract_checks.overseen(drive, declared)

    _restart()
    target = terms.checked(target, is_class)
    draw = terms.admitted(makers.arguments(*drawn.makers()))
    is_watched = registry.are_in_use() and reach.catches
    outer = overseen if declared or is_watched else None
    drive = driving.awaited if reach.is_asynchronous else driving.driven
    run = makers.call(around(target) if around else target, draw, outer, drive)
    return Entry(*_rows.with_row(run, code, space)) if _rows else Entry(run, code, seeds)


def _binds(member: Any) -> bool:
    unbound = staticmethod, classmethod, type, functools.partial
    return hasattr(type(member), "__get__") and not isinstance(member, unbound)


def _exposed(target: Any) -> Any:
    """What has the signature of a callable. A decorator without `wraps` hides it."""
    found = layers(target)
    if not function_of(target) or any(map(inspect.ismethod, found)):
        return target
    if found[-1] is inspect.getattr_static(type(found[-2:][0]), "__call__", None):
        return target
    return next((each for each in found if isinstance(each, functools.partial)), found[-1])


def _reach(module: ModuleType, name: str, members: list[Any]) -> Reach:
    sources, words, inside = sources_for(module), name.split("."), list[Any]()
    for layer in (layer for member in members for layer in layers(member)):
        cls = layer if isinstance(layer, type) else type(getattr(layer, "__self__", layer))
        words.append(cls.__name__)
        inside += layer, *(function_of(getattr(cls, each, None)) for each in CONSTRUCTORS)
    roots = [pair for each in inside for pair in definitions_of(sources, each)]
    return Reach(sources, words, roots)


def _restart() -> None:
    recording.restart()
    doubts.restart()


def prepare_script(path: str, main: Callable[[], object], max_length: int, arg_count: int) -> Entry:
    """`main` is the script's body."""
    _restart()
    module = ModuleType("__main__")
    module.__file__ = path
    sources = sources_for(module)
    reach = Reach(sources, (), [(sources[0], node) for node in sources[0].tree.body])
    gaps = importing.gaps(reach, (), script=path)
    if not arg_count and not reach.names.isdisjoint(("argv", "parse_args", "parse_known_args")):
        arg_count = _USUAL_ARGUMENTS
        gaps.append(f"only up to {arg_count} arguments were tried; --arg-count states a bound")
    run = makers.script(path, main, max_length, arg_count)
    for reason in gaps:
        run = makers.with_gap(reason, run)
    return Entry(run, lambda: reproduction.of_script(path, recording.current))


def _marker(attribute: str) -> Callable[..., Any]:
    def with_values(**values: Any) -> Callable[[Any], Any]:
        def mark(function: Any) -> Any:
            setattr(function, attribute, getattr(function, attribute, {}) | values)
            return function

        return mark

    return with_values


def stand_in_modules() -> dict[str, ModuleType]:
    """What a target may import from merger or PyExZ3, for where they are not installed."""
    contents: dict[str, dict[str, Any]] = {
        "merger": {"assume": primitives.assume},
        "merger.database": {"standins": connections},
        "symbolic": {"__path__": []},
        "symbolic.args": {name: _marker(f"{name}_args") for name in ("symbolic", "concrete")},
    }
    modules = {name: ModuleType(name) for name in contents}
    for name, module in modules.items():
        vars(module).update(contents[name])
    return modules
