"""Finds the contracts in the target's modules, and has followed code test them on every call.

A function with a contract gets a replacement that tests it, as one with a model does. The module
itself is not changed.
"""

from __future__ import annotations

import ast
import copy
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from merger.debugger.python.contracts import clauses, libraries, texts
from merger.debugger.python.contracts.clauses import Text, key_of
from merger.debugger.python.contracts.texts import Evaluate, Statement
from merger.debugger.python.prelude import contract_checks as checks
from merger.debugger.python.prelude.contract_checks import Clause, Contract, Reader
from merger.debugger.python.prelude.makers import Maker
from merger.debugger.python.tracer import frames, library
from merger.debugger.python.tracer.reach import Source, definitions_of, is_dunder, signature_of

_UNCHECKED = ("__new__", "__del__", "__repr__", "__getattribute__", "__getattr__", "__setattr__")
"""The special methods after which a class's invariants need not hold."""
SETTERS = {"fget": "getter", "fset": "setter", "fdel": "deleter"}
_MOST_WRAPPERS = 32


class Member(NamedTuple):
    """A function, and where callers find it. `accessor` is its part in a property."""

    holder: Any
    name: str
    function: Any
    accessor: str = ""


members: dict[Any, Member] = {}
"""By key: the functions that have stated conditions, their own or their class's."""
_stated: dict[Any, Contract] = {}
_raises: dict[Any, list[type[BaseException]]] = {}
_gaps: dict[Any, list[str]] = {}
_invariants: libraries.Invariants = {}
_libraries = libraries.Libraries()
_watched: set[Any] = set()
"""The methods after which invariants are tested."""
_done: set[Source] = set()


def install(sources: list[Source], evaluate: Evaluate) -> None:
    """The order is the same for every entry, since it numbers the sites of the conditions."""
    for source in sorted(set(sources) - _done, key=lambda each: each.path):
        _done.add(source)
        _Installer(source, sources, evaluate).run()


class _Installer:
    def __init__(self, source: Source, sources: list[Source], evaluate: Evaluate) -> None:
        self._source, self._sources, self._evaluate = source, sources, evaluate
        self._of_module = self._docstring(source.tree, source.module, source.module.__name__, ())

    def run(self) -> None:
        module = self._source.module
        for name, value in list(vars(module).items()):
            if isinstance(value, type):
                if any(base.__module__ == module.__name__ for base in value.__mro__):
                    self._class(value)
            elif callable(value):
                self._member(module, name, value)

    def _class(self, cls: type) -> None:
        _libraries.take_class(cls)
        statements = [self._of_class(base) for base in cls.__mro__[:-1]]
        if stated := [text for each in statements for text in each.texts]:
            _invariants[cls] = self._clauses(stated)
        if gaps := [gap for each in statements for gap in each.gaps]:
            _gaps[cls] = gaps
        for base in cls.__mro__[:-1]:
            for name, member in list(vars(base).items()):
                if isinstance(member, property):
                    for accessor in "fget", "fset", "fdel":
                        self._member(base, name, getattr(member, accessor), accessor, bool(stated))
                elif isinstance(member, staticmethod | classmethod):
                    self._member(base, name, member.__func__)
                elif isinstance(member, type):
                    if member.__qualname__ == f"{cls.__qualname__}.{name}":
                        self._class(member)
                elif callable(member):
                    self._member(base, name, member, "", bool(stated))

    def _of_class(self, cls: type) -> Statement:
        for source in self._sources if texts.may_state(cls.__doc__) else ():
            for node in source.parents if source.module.__name__ == cls.__module__ else ():
                if isinstance(node, ast.ClassDef) and node.name == cls.__name__:
                    return texts.of_docstring(source, node, cls.__qualname__, ("self",))
        return Statement([], [], [])

    def _docstring(self, node: Any, owner: Any, name: str, known: Any) -> Statement:
        if not texts.may_state(owner.__doc__):
            return Statement([], [], [])
        return texts.of_docstring(self._source, node, name, known)

    def _member(
        self, holder: Any, name: str, value: Any, accessor: str = "", has_invariants: bool = False
    ) -> None:
        *wrappers, function = _unwrapped(value)
        for wrapper in wrappers if libraries.are_loaded() else ():
            _libraries.take(wrapper)
        if type(function) is not FunctionType:
            return
        is_public = not name.startswith("_") or (is_dunder(name) and name not in _UNCHECKED)
        is_async, member = inspect.iscoroutinefunction(function), (holder, name, function, accessor)
        is_here = function.__code__.co_filename == self._source.path
        if is_here and function not in _stated and self._state(holder, name, function, is_public):
            members[key_of(function)] = Member(*member)
            inner = frames.replacements.get(function) or _twin(function)
            frames.replacements[function] = checks.checked(inner, _stated[function], is_async)
        if has_invariants and is_public and function not in _watched:
            _watched.add(function)
            members[key_of(function)] = Member(*member)
            contract = clauses.for_invariants(_invariants)
            contract.function = key_of(function)
            inner = frames.replacements.get(function) or _twin(function)
            frames.replacements[function] = checks.checked(inner, contract, is_async)

    def _state(self, holder: Any, name: str, function: Any, is_public: bool) -> bool:
        """Whether it has conditions. A method has those of the methods that it overrides, but its
        own preconditions take the place of theirs."""
        bases = getattr(holder, "__mro__", ())[1:] if name not in ("__init__", "__new__") else ()
        others = (_unwrapped(vars(base)[name])[-1] for base in bases if name in vars(base))
        inherited = [self._statement(each, function) for each in others]
        own = self._statement(function, function)
        found, gaps = list(own.texts), list(own.gaps)
        for each in inherited:
            has_pre = any(text.role == "pre" for text in found)
            found += (text for text in each.texts if text.role == "post" or not has_pre)
        if is_public and not isinstance(holder, type):
            found += self._of_module.texts
            gaps += self._of_module.gaps
        if raises := [kind for each in (own, *inherited) for kind in each.raises]:
            _raises[function] = raises
        if gaps:
            _gaps[function] = gaps
        if not found:
            return False
        contract = _stated[function] = clauses.contract_for(function)
        if pres := [text for text in found if text.role == "pre"]:
            contract.groups = [self._clauses(pres)]
        contract.posts = self._clauses([text for text in found if text.role != "pre"])
        olds = {name: (tree, text) for text in found for name, tree in text.olds.items()}
        for old, (tree, text) in olds.items():
            library.want("copy")
            contract.olds.append((old, checks.copied(self._reader(tree, text), copy.deepcopy)))
        return True

    def _statement(self, function: Any, heir: Any) -> Statement:
        """`heir` is the function that it is to hold for."""
        found = Statement([], [], [])
        for source, node in definitions_of(self._sources, function)[:1]:
            if isinstance(node, ast.Lambda):
                break
            found = texts.of_annotations(source, node, function, self._evaluate)
            if texts.may_state(function.__doc__):
                known = signature_of(function).parameters
                more = texts.of_docstring(source, node, function.__qualname__, known)
                found = Statement(found.texts + more.texts, more.raises, found.gaps + more.gaps)
        fits = not found.texts or {*signature_of(function).parameters} <= {
            *signature_of(heir).parameters
        }
        return found if fits else found._replace(texts=[])

    def _clauses(self, stated: list[Text]) -> list[Clause]:
        return [
            clauses.clause(
                text,
                None if text.role == "pre" else text.place,
                self._reader(text.tree, text),
                checks.new_error(AssertionError, text.message),
            )
            for text in stated
        ]

    def _reader(self, tree: ast.expr, text: Text) -> Reader:
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        lines = [f"{name} = __values__[{name!r}]" for name in sorted(used & text.parameters)]
        body = "".join(f"\n    {line}" for line in (*lines, f"return ({ast.unparse(tree)})"))
        module = next(each.module for each in self._sources if vars(each.module) is text.space)
        reader: Reader = clauses.generated(f"def condition(__values__):{body}", module)
        return reader


def _unwrapped(value: Any) -> list[Any]:
    found = [value.fget if isinstance(value, property) else value]
    while len(found) < _MOST_WRAPPERS:
        if (inner := inspect.getattr_static(found[-1], "__wrapped__", None)) is None:
            break
        found.append(inner)
    return found


def _twin(function: FunctionType) -> FunctionType:
    """The same function, but for having no replacement."""
    given = function.__globals__, function.__name__, function.__defaults__, function.__closure__
    twin = FunctionType(function.__code__, *given)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


class Terms:
    """The contract of one callable, for a call that a run makes itself. `layers` are the callable
    and all that it wraps, and `first` are the arguments that the call does not spell out."""

    def __init__(self, layers: Sequence[Any], first: tuple[Any, ...] = ()) -> None:
        self.functions = [each for each in layers if type(each) is FunctionType]
        self._stated = [_for_call(_stated[f], first) for f in self.functions if f in _stated]
        enforced = (_libraries.contracts[f] for f in self.functions if f in _libraries.contracts)
        self._all = [*self._stated, *(_for_call(each, first) for each in enforced)]
        tables = _raises, _libraries.raises
        self.raises = [kind for t in tables for f in self.functions for kind in t.get(f, ())]

    def admission(self) -> Callable[[Any, Any], None] | None:
        required = [each for each in self._all if each.groups]
        return checks.admission(required) if required else None

    def admitted(self, draw: Maker) -> Maker:
        """`draw` makes the arguments."""
        return checks.admitted(draw, admit) if (admit := self.admission()) else draw

    def checked(self, target: Any, constructs: bool) -> Any:
        """Replacements work only in followed code, but a native run tests these conditions too."""
        if any(site.file in frames.own_files for site in reversed(frames.sites)):
            return target
        is_async = any(map(inspect.iscoroutinefunction, self.functions))
        contracts = [each for each in self._stated if each.posts]
        for function in self.functions:
            if function in _watched:
                contracts.append(
                    _for_call(clauses.for_invariants(_invariants), (None,) * constructs)
                )
                contracts[-1].function = key_of(function)
        for contract in contracts:
            contract.constructs = constructs
            target = checks.checked(target, contract, is_async)
        return functools.partial(_enforcing, target) if members else target


def _enforcing(target: Any, /, *given: Any, **named: Any) -> Any:
    """Puts the replacements in the module itself, which is a forked copy by now."""
    for holder, name, function, accessor in members.values():
        found, checked = vars(holder)[name], frames.replacements[function]
        if found is function and not isinstance(holder, type):
            for space in (vars(source.module) for source in _done):
                space.update({alias: checked for alias, each in space.items() if each is function})
        elif found is function:
            setattr(holder, name, checked)
        elif accessor and getattr(found, accessor) is function:
            setattr(holder, name, getattr(found, SETTERS[accessor])(checked))
        elif isinstance(found, staticmethod | classmethod) and found.__func__ is function:
            setattr(holder, name, type(found)(checked))
    return target(*given, **named)


def _for_call(contract: Contract, first: tuple[Any, ...]) -> Contract:
    shifted = copy.copy(contract)
    shifted.bind = checks.after(first[0], contract.bind) if first else contract.bind
    return shifted


def has_invariants(cls: type) -> bool:
    return any(base in _invariants or base in _libraries.invariants for base in cls.__mro__)


def sound(cls: type, make: Maker) -> Maker:
    """`make` gives objects of the class, whose fields may hold anything."""
    for table in _invariants, _libraries.invariants:
        if any(base in table for base in cls.__mro__):
            make = checks.sound(make, clauses.for_invariants(table))
    return make


def are_in_use() -> bool:
    return bool(clauses.origins)


def gaps(names: set[str]) -> Iterator[str]:
    """About the conditions that cannot be read, of the functions and classes with these names."""
    return (gap for owner, found in _gaps.items() if owner.__name__ in names for gap in found)
