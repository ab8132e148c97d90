"""Turns the target's own classes into makers of their objects.

An object is made as a caller would make it, by calling its class. What later calls and assignments
can do to it is covered by supposing that the fields which they can change hold anything.
"""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import re
import sys
import typing
from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any

from merger.debugger.python.contracts import registry
from merger.debugger.python.inputs import hints, input_shapes, models, parameters, stand_ins
from merger.debugger.python.inputs.annotations import Shapes
from merger.debugger.python.inputs.exports import function_of, home_of, is_protocol, layers
from merger.debugger.python.inputs.fields import Fields
from merger.debugger.python.inputs.guesses import Duck
from merger.debugger.python.inputs.hints import Holding, Written
from merger.debugger.python.inputs.input_shapes import Refused, Scope, Shape, Unmade, either
from merger.debugger.python.inputs.making import descendants, remedy
from merger.debugger.python.inputs.parameters import NOT_DRAWN, Parameters, ShapeOf, Signature
from merger.debugger.python.prelude import function_makers, instances, makers
from merger.debugger.python.protocol import AFTER_METHODS
from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.literals import Instance, is_plain_dataclass
from merger.debugger.python.tracer.objects import HEAP_TYPE
from merger.debugger.python.tracer.reach import Reach, definitions_of, is_dunder

_MOST_ACTIONS = 6
"""On all the objects of one run."""
_MOST_CLASS_METHODS = 2
_EXITS = {"__exit__": "__enter__", "__aexit__": "__aenter__"}
_STATELESS = ("abc", "typing", "typing_extensions", "collections.abc", function_makers.__name__)
"""The modules whose classes add no fields to their subclasses."""
_analysed: dict[tuple[Any, ...], Fields] = {}
"""A module's entries share their classes."""


def _is_abstract(cls: type) -> bool:
    return inspect.isabstract(cls) or is_protocol(cls)


class ObjectShapes(Shapes):
    def __init__(
        self, space: dict[str, Any], limit: int, reach: Reach, factories: Mapping[str, Any]
    ) -> None:
        super().__init__(space, limit, reach)
        self._factories, self._building = factories, set[str]()
        self._is_used = instances.supposition()
        self._actions = [0]
        self._families: dict[type, list[type]] = {}

    def parameters(
        self,
        function: Any,
        label: str,
        owner: Any = None,
        method: str = "",
        given: Mapping[str, ShapeOf] = {},
    ) -> Parameters:
        """With an `owner`, the first parameter is an instance of it that has this `method`."""
        if is_class := isinstance(function, type):
            signature, first = parameters.constructor_of(self, function)
        else:
            signature, first = Signature(self, function, label), 0
        scope = Scope(hints.space_of(function.__init__ if is_class else function), {})
        try:
            if not owner:
                return signature.parameters(scope, first, given)
            me = self.by_factory(owner) or self._class(owner, (), scope, method)
            if method in _EXITS and hasattr(owner, _EXITS[method]):
                me = me._replace(make=instances.entered(me.make, _EXITS[method]))
            given = {**_for_exit(self, signature), **given} if method in _EXITS else given
            space, variables = {owner.__name__: owner}, {typing.Self: self.of(owner, scope)}
            result = signature.parameters(Scope(space | scope.space, variables), 1, given)
        except Unmade as cause:
            name = signature.failed
            raise Refused(f"cannot make the parameter `{name}` of {label}: {cause}") from None
        result.positional = {"": me} | result.positional
        return result

    def by_factory(self, cls: Any) -> Shape | None:
        """Inside its own factory's parameters, a class is made as if it had none."""
        name = next((n for n in (cls.__qualname__, cls.__name__) if n in self._factories), None)
        if name is None or name in self._building:
            return None
        factory = self._factories[name]
        self._building.add(name)
        inputs = self.parameters(factory, f"the factory for {name}")
        self._building.remove(name)
        return Shape(makers.built(factory, *inputs.makers()), kind=(cls,))

    def fields_of(self, cls: type) -> Fields:
        if (key := (cls, *self.reach.sources)) not in _analysed:
            _analysed[key] = Fields(cls, self.space, self.reach.sources)
        return _analysed[key]

    def family(self, cls: type, given: Sequence[Any], scope: Scope, method: str) -> Shape:
        """An object of the class or of a subclass, or else of a stand-in. With a `method`, one
        that keeps it."""
        if cls not in self._families:
            self._families[cls] = [c for c in (cls, *self._subclasses(cls)) if not _is_abstract(c)]
        options = self._families[cls]
        if method:
            wanted = inspect.getattr_static(cls, method)
            options = [c for c in options if inspect.getattr_static(c, method) is wanted] or options
        shapes, gaps = list[Shape](), list[Unmade]()
        for each in options:
            try:
                shapes.append(self._exactly(each, given if each is cls else (), scope))
            except Unmade as cause:
                gaps.append(cause)
        if not shapes and not _is_abstract(cls):
            raise gaps[0]
        shapes = shapes or [self.recursive(cls, lambda: self._stand_in(cls, given, scope))]
        shapes += (Shape(makers.left_out(f"a subclass was not tried: {gap}")) for gap in gaps)
        return either(shapes)._replace(kind=(cls,))

    def _stand_in(self, cls: type, given: Sequence[Any], scope: Scope) -> Shape:
        if not is_protocol(cls):
            self.require_name(cls)
        inside = self._inside(cls, given, scope)
        inside = inside._replace(variables={**inside.variables, typing.Self: self.of(cls, scope)})
        if (key := (cls, *(shape.kind for shape in inside.variables.values()))) not in self.made:
            with self.apart():
                made, state = stand_ins.for_abstract(self, cls, inside)
            shape = self._made_of(made, inside)
            self.made[key] = shape._replace(make=function_makers.holding(state, shape.make))
        return self.made[key]._replace(kind=(cls,))

    def duck(self, duck: Duck, scope: Scope) -> Shape:
        name = "".join(re.findall(r"\w+", scope.subject)[-1].title().split("_"))
        methods = {each: stand_ins.Method(result) for each, result in duck.methods.items()}
        made, state = stand_ins.made(self, name, None, duck.fields, methods, scope)
        shape = self._made_of(made, scope)
        return shape._replace(make=function_makers.holding(state, shape.make))

    def _subclasses(self, cls: type) -> list[type]:
        found = list(descendants(cls))
        if is_protocol(cls):
            wanted = stand_ins.members_of(cls)
            found += (c for c in self.own_classes if wanted <= {*dir(c), *self.fields_of(c).names})
        return [
            each
            for each in dict.fromkeys(found)
            if each.__module__.partition(".")[0] not in sys.stdlib_module_names
            or each.__module__ == cls.__module__
            if not (_is_replaced(each) or stand_ins.is_stand_in(each))
            if (_is_abstract(cls) or self._differs(each, cls))
        ]

    def _differs(self, subclass: type, base: type) -> bool:
        """Whether the reached code could tell the two apart."""
        reach = self.reach
        added = [vars(each) for each in subclass.__mro__ if each not in base.__mro__]
        return (
            subclass.__name__ in reach.names
            or reach.tells_apart(subclass, base)
            or dataclasses.is_dataclass(subclass)  # its `==` and its order compare the classes
            or subclass.__hash__ is not base.__hash__
            or any(
                definitions_of(reach.sources, function_of(member))
                if is_dunder(name)
                else name in reach.names or reach.is_reflective
                for space in added
                for name, member in space.items()
            )
        )

    def _exactly(self, cls: Any, given: Sequence[Any], scope: Scope) -> Shape:
        if made := self.by_factory(cls):
            return made
        self.require_name(cls)
        if issubclass(cls, type):
            raise Unmade(f"the instances of {cls.__qualname__} are classes; {remedy(cls)}")
        inside = self._inside(cls, given, scope)
        if models.is_model(cls):
            with self.apart():
                return self.recursive((cls,), lambda: models.shape_of(self, cls, inside))
        return self._made_of(cls, inside)

    def _made_of(self, cls: type, inside: Scope) -> Shape:
        key = cls, *(shape.kind for shape in inside.variables.values())
        if key not in self.made:
            known = dict(self.made)
            try:
                with self.apart():
                    self._make(key, cls, inside)
            except (Unmade, Refused) as cause:
                self.made = known
                raise Unmade(str(cause)) from None
        return self.made[key]

    def _make(self, key: Any, cls: Any, scope: Scope) -> None:
        found, finished = self.fields_of(cls), list[makers.Maker]()
        inputs, slots, assigned = Parameters(), dict[str, int | str](), dict[str, Shape]()
        assignable = set(filter(found.is_assignable, found.names))

        def plain(within: tuple[type, ...] = ()) -> Instance | None:
            if cls in within:
                return None
            made = Instance(recording.written_class(cls), *inputs.plain((*within, cls)))
            made.slots, made.assignable = slots, assignable
            unset = {name: each for name, each in assigned.items() if not hasattr(cls, name)}
            made.fields = {name: each.plain((*within, cls)) for name, each in unset.items()}
            return made

        make = instances.instance(finished, self.count, max(self.limit, 1))
        shape = self.made[key] = Shape(make, plain, (cls,))
        space = {cls.__name__: cls} | hints.space_of(function_of(cls.__init__) or cls)
        scope = Scope(space, {**scope.variables, typing.Self: shape})
        signature, first = parameters.constructor_of(self, cls)
        try:
            inputs = signature.parameters(scope, first)
            if cls.__init__ is object.__init__:
                for name in filter(found.is_assignable, found.declared):
                    signature.failed = name
                    assigned[name] = self.field(cls, name, found.declared[name], scope)
        except Unmade as cause:
            raise Unmade(f"in the field {cls.__name__}.{signature.failed}, {cause}") from None

        terms = registry.Terms(layers(cls.__init__), (None,))
        is_bound = bool(terms.admission()) or registry.has_invariants(cls)
        hidden = self._hidden_base(cls)
        stored = {} if is_bound or hidden else found.passed_on()
        lazy, drawn = dict(assigned), inputs.without(stored)
        for at, (parameter, each) in enumerate((inputs.positional | inputs.keywords).items()):
            if (drawn.positional | drawn.keywords)[parameter] is NOT_DRAWN:
                lazy[stored[parameter]] = each
                slots[stored[parameter]] = at if parameter in inputs.positional else parameter
        eager = is_bound or len(slots) < len(inputs.positional) + len(inputs.keywords)
        self.made[key] = shape._replace(eager=eager)

        later = {name: each.make for name, each in lazy.items()}
        changeable, actions = self._changes(cls, found, lazy, scope)
        for name in changeable.keys() & later.keys():
            later[name] = instances.chosen(self._is_used, changeable.pop(name), later[name])
        is_bare = cls.__init__ is object.__init__ and cls.__new__ is object.__new__
        if (is_bare or is_plain_dataclass(cls)) and not (eager or inputs.gaps):
            new = instances.blank(cls, later, plain)
        else:
            draw = terms.admitted(makers.arguments(*drawn.makers()))
            new = instances.constructed(cls, draw, later, plain)
        if signature.is_untyped(first):
            new = makers.one_of([new, *self._by_class_methods(cls, scope)])
        if hidden:
            reason = (
                f"{cls.__name__} has the state of a {hidden.__name__}, which was not tried as it is"
            )
            new = makers.with_gap(f"{reason} once {AFTER_METHODS}", new)
            others = sorted(found.public_methods().difference(each[0] for each in actions))
            actions += (action for name in others for action in self._action(cls, name, scope))
        if changeable or actions:
            most = min(self.limit, _MOST_ACTIONS)
            new = instances.used(new, self._is_used, changeable, actions, self._actions, most)
        finished.append(registry.sound(cls, new))

    def _hidden_base(self, cls: type) -> type | None:
        """One whose state is not in the fields that the followed code shows."""
        homes = {*_STATELESS, *(source.module.__name__ for source in self.reach.sources)}
        for base in cls.__mro__[:-1]:
            is_open = home_of(base) in (*homes, "builtins") and base.__flags__ & HEAP_TYPE
            if not (is_open or issubclass(base, BaseException) or is_plain_dataclass(base)):
                return base
        return None

    def _by_class_methods(self, cls: type, scope: Scope) -> list[makers.Maker]:
        """Those such as `parse`. Guesses at what a constructor takes seldom make a usual object."""
        found = []
        for name in self.fields_of(cls).making_methods()[:_MOST_CLASS_METHODS]:
            member = inspect.getattr_static(cls, name)
            with contextlib.suppress(Unmade, Refused):
                inner = scope._replace(space=scope.space | hints.space_of(member))
                inputs = Signature(self, member.__func__, name).parameters(inner, 1)
                terms = registry.Terms(layers(member), (cls,))
                draw = terms.admitted(makers.arguments(*inputs.makers()))
                found.append(instances.by_class_method(cls, name, draw))
        return found

    def _changes(
        self, cls: type, found: Fields, lazy: dict[str, Shape], scope: Scope
    ) -> tuple[dict[str, makers.Maker], list[instances.Action]]:
        """A maker for each field that can come to hold what no constructor put there, and the
        methods that lead there."""
        wider, methods = dict[str, makers.Maker](), dict[str, None]()
        reach = self.reach
        for name in found.names:
            if found.source_names.get(name, name) not in reach.names and not reach.is_reflective:
                continue
            try:
                with self.unshared():
                    shape, failure = self._any_value(cls, name, found, lazy.get(name), scope), None
            except Unmade as cause:
                shape, failure = Shape(makers.constant(None)), cause
            if not shape:
                continue
            depth = input_shapes.depth_of(shape.kind)
            changers = found.changers(name, depth)
            is_open = found.is_assignable(name) or (depth and name[0] != "_" and not name.isupper())
            if not (changers or is_open):
                continue
            changing = found.changing_methods(changers)
            methods |= dict.fromkeys(changing)
            subject = f"{cls.__name__}.{name}"
            how = AFTER_METHODS if changing else "other code changes it"
            condition = f"{subject} can hold any value once {how}"
            gap = makers.left_out(f"{subject} was not tried as it is once {how}: {failure}")
            wider[name] = instances.supposing(condition, gap if failure else shape.make)
        return wider, [action for name in methods for action in self._action(cls, name, scope)]

    def _any_value(
        self, cls: type, name: str, found: Fields, drawn: Shape | None, scope: Scope
    ) -> Shape | None:
        """None if that is no more than what is `drawn` for the field anyway."""
        stored = found.stored.get(name, [])
        if name in found.declared or drawn:
            options = [drawn or self.field(cls, name, found.declared[name], scope)]
            stored = [each for each in stored if each.annotation in parameters.SCALARS]
        else:
            options, stored = [], _with_items(stored)
        for written in stored:
            shape = self.field(cls, name, written, scope)
            if not any(input_shapes.accepts(each.kind, shape.kind) for each in options):
                options.append(shape)
        if found.may_be_absent(name):
            options.append(Shape(instances.absent, kind=(NoneType,)))
        return None if drawn and not options[1:] else either(options)

    def _action(self, cls: type, name: str, scope: Scope) -> list[instances.Action]:
        """A method that cannot be called is left out, which the field's gap covers."""
        member = inspect.getattr_static(cls, name)
        assigns = isinstance(member, property)
        function = member.fset if assigns else member
        if not inspect.isfunction(function):
            return []
        try:
            inner = scope._replace(space=scope.space | hints.space_of(function))
            inputs = Signature(self, function, name).parameters(inner, 1)
        except (Unmade, Refused):
            return []
        admit = registry.Terms(layers(function)).admission()
        return [(name, makers.arguments(*inputs.makers()), assigns, admit)]


def _for_exit(shapes: Shapes, signature: Signature) -> dict[str, ShapeOf]:
    """The three arguments of `__exit__` belong together, so only those for no error are passed."""

    def none(parameter: inspect.Parameter, scope: Scope) -> Shape:
        shape, reason = shapes.constant(None), "the block was not left by an exception"
        is_used = signature.is_used(parameter)
        return shape._replace(make=makers.with_gap(reason, shape.make)) if is_used else shape

    return dict.fromkeys((each.name for each in signature.listed), none)


def _with_items(stored: list[Written]) -> list[Written]:
    """An empty container's type is filled in from what is put into it."""
    held = [each for each in stored if isinstance(each.annotation, Holding)]
    whole = [each for each in stored if not isinstance(each.annotation, Holding)]
    if not held:
        return whole or [Written(Any, {})]
    keys, items = (typing.Union[parts] for parts in zip(*(h.annotation for h in held), strict=True))  # noqa: UP007
    filled = {list: list[items], set: set[items], dict: dict[keys, items]}  # type: ignore[valid-type]
    return [
        Written(filled[each.annotation], held[0].space) if each.annotation in [*filled] else each
        for each in whole
    ] or [Written(Any, {})]


def _is_replaced(cls: type) -> bool:
    """A decorator has put another class in its place, as `dataclass(slots=True)` does."""
    found: Any = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return isinstance(found, type) and found is not cls
