"""Guesses the type of a parameter that declares none, from what the code does with it.

A wrong guess costs findings but no verdict, since a value of no known type is tried too.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from collections import abc
from types import NoneType
from typing import Any

from merger.debugger.python.inputs import names
from merger.debugger.python.inputs.guesses import Duck, Guess, Keyed, blind
from merger.debugger.python.inputs.uses import BY_METHODS, Analysis, Use
from merger.debugger.python.tracer.doubts import Basis
from merger.debugger.python.tracer.reach import Function, Source

_NUMBERS = frozenset((int, float, bool))
_DEEPEST_CONTAINER = 3
"""Unification can make a container its own item."""
_OF_LETTERS = frozenset(name for name in dir(str) if name.startswith(("is", "lower", "upper")))
_MOST_CLASSES = 3
_TELLING_ATTRIBUTES = {
    "datetime": "year month day hour minute strftime isoformat weekday tzinfo timetuple toordinal",
    "timedelta": "days seconds microseconds total_seconds",
    "Decimal": "quantize is_nan is_finite as_tuple",
    "Fraction": "limit_denominator",
    "Path": "suffix suffixes stem exists is_file is_dir read_text with_suffix as_posix",
    "StringIO": "read readline readlines write writelines",
    "Pattern": "match fullmatch search findall finditer sub",
    "Match": "group groups groupdict span",
    "deque": "popleft appendleft rotate",
}
_BY_NAME: dict[str, Any] = {
    "s|.*str|.*string|expr|expression|text|txt|name|word|line|path|url|uri|message|msg|title|label|prefix|suffix|sep"
    "|separator|delimiter|pattern|template|fmt|format|encoding|filename|char|token|host": str,
    "func|fn|function|callback|predicate|pred|factory": abc.Callable,
    "items|values|iterable|seq|sequence|args": list[int],
    "names|words|lines|keys": list[str],
    "options|config|mapping|kwargs|headers|params": dict[str, int],
}
"""By the last word of a name, for a value that nothing else tells of."""


class Usage:
    def __init__(self, sources: list[Source], classes: list[type]) -> None:
        """`classes` are those of the target, which a parameter may be an instance of."""
        self._analysis, self._classes = Analysis(sources), classes

    def guess(self, source: Source, function: Function, name: str, default: Any = ...) -> Guess:
        """`default` is an annotation for the parameter's default."""
        use = Use()
        with contextlib.suppress(RecursionError):
            use = self._analysis.parameters(source, function).get(name, use).copy({})
        if function.args.vararg and name == function.args.vararg.arg:
            use, name = _items(use), ""
        elif function.args.kwarg and name == function.args.kwarg.arg:
            use, name = _joined(use.part("value"), *use.find().keys.values()), ""
        guess, use = self._guess(use, 0, name), use.find()
        if default is ...:
            return guess
        origins = [_origin(each) for each in guess.options]
        if default in origins and default not in (int, bool, float, str, bytes):
            return guess  # it knows more about the items of an empty container
        if default is int and guess.other is not object:
            return guess
        kind = _origin(default)
        alike = _NUMBERS if kind in _NUMBERS else {kind}
        if default is NoneType or "tested" in use.marks or not use.kinds.keys() <= alike:
            others = (each for each in guess.options if each is not default)
            return Guess([default, *others], guess.other, guess.basis, guess.is_operated_on)
        return Guess([default], None)

    def of_field(self, source: Source, owner: ast.ClassDef, name: str) -> Guess:
        use = Use()
        with contextlib.suppress(RecursionError):
            use = self._analysis.fields(source, owner)[name].copy({})
        return self._guess(use, 0, name)

    def _guess(self, use: Use, depth: int, name: str = "") -> Guess:
        use = use.find()
        kinds: list[Any] = [kind for kind in use.kinds if kind is not NoneType]
        none = [NoneType] * (NoneType in use.kinds)
        is_operated_on = bool(use.attributes or use.parts or use.keys or "called" in use.marks)
        is_plain = not is_operated_on and "tested" not in use.marks
        if is_plain and (kinds or "number" in use.marks) and _NUMBERS.issuperset(kinds):
            if "whole" in use.marks:
                return Guess([int, *none], None)
            if float in kinds:
                return Guess([int, float, *none], None)
            return Guess([int, *none], float)
        if "tested" in use.marks:
            kinds += (each for each in self._besides(use, kinds, name) if each not in kinds)
        else:
            kinds = self._fitting(use, kinds, name)
        if kinds:
            options = [self._filled(kind, use, depth) for kind in kinds]
            return Guess(
                options + none, is_operated_on=is_operated_on and "tested" not in use.marks
            )
        usual = [int, str] if "converted" in use.marks else [int]
        return Guess(([named] if (named := _by_name(name)) else usual) + none, basis=Basis.NONE)

    def _besides(self, use: Use, tested: list[Any], name: str) -> list[Any]:
        """For the code that a value comes to if it fails the tests of its type."""
        rest = Use(marks=" ".join(use.marks))
        known = {each for kind in tested for each in _attributes_of(kind)}
        rest.attributes = {key: each for key, each in use.attributes.items() if key not in known}
        if "__iter__" not in known:
            rest.parts, rest.keys = use.parts, use.keys
        fitting = self._fitting(rest, [], name)
        return fitting or [int] * ("number" in use.marks and _NUMBERS.isdisjoint(tested))

    def _fitting(self, use: Use, met: list[Any], name: str) -> list[Any]:
        if wanted := use.attributes.keys():
            fitting = [kind for kind in BY_METHODS if wanted <= set(dir(kind))]
            if fitting:
                return [kind for kind in fitting if kind in met] or fitting[:1]
            own = [cls for cls in self._classes if wanted <= _attributes_of(cls)]
            own = [cls for cls in own if not cls.__name__.endswith("Mixin")]
            own = [cls for cls in own if not issubclass(cls, BaseException)] or own
            own.sort(key=lambda cls: cls.__name__.lower() not in name.replace("_", ""))
            return [*_of_library(use), *own[:_MOST_CLASSES]] or [Duck]
        if use.marks & {"called", "awaited"}:
            return [abc.Callable if "called" in use.marks else abc.Awaitable]
        if not (use.parts or use.keys):
            return met
        if containers := [kind for kind in met if kind not in _NUMBERS]:
            return containers
        if "stepped" in use.marks:
            return [abc.Iterator]
        is_record = "item" not in use.parts and "indexed" not in use.marks
        if 0 in use.parts or (is_record and 1 in use.keys):
            return [tuple]
        key = use.parts.get("key", Use()).find()
        is_index = _NUMBERS.issuperset(key.kinds) and not key.attributes
        if not is_index or key is use.parts.get("item", Use()).find():
            return [dict]
        is_searched = not key.kinds and any(type(each) is str for each in use.keys)
        if is_searched or _by_name(name) is str:
            return [str]
        item = _items(use.copy({}))
        is_of_letters = item.kinds.keys() == {str} and item.attributes.keys() <= _OF_LETTERS
        return [list, str] if is_of_letters and not item.parts else [list]

    def _filled(self, kind: Any, use: Use, depth: int) -> Any:
        def inner(part: Use, name: str = "") -> Any:
            return self._guess(part, depth + 1, name) if depth < _DEEPEST_CONTAINER else blind()

        use = use.find()
        if kind is Duck:
            found = {name: each.find() for name, each in use.attributes.items() if name[:2] != "__"}
            methods = {n: u.part("result") for n, u in found.items() if "called" in u.marks}
            fields = {
                name: inner(each, name) for name, each in found.items() if name not in methods
            }
            return Duck(fields, {name: inner(result) for name, result in methods.items()})
        if kind is abc.Callable:
            return kind[..., inner(use.part("result"))]
        if kind is abc.Awaitable:
            return kind[inner(use.part("result"))]
        places = [each for each in (*use.parts, *use.keys) if type(each) is int]
        if kind is tuple and places and "item" not in use.parts and max(places) < 10:
            at = range(max(places) + 1)
            return kind[tuple(inner(_joined(use.part(each), use.at(each))) for each in at)]
        named = {key: each.find() for key, each in use.keys.items() if isinstance(key, str)}
        if kind is dict and named and "indexed" not in use.marks:
            values = {key: inner(each, key) for key, each in named.items()}
            needed = [key for key, each in named.items() if "optional" not in each.marks]
            return Keyed({key: values.pop(key) for key in needed}, values)
        if kind is dict:
            key = _joined(use.part("key"), use.part("item"))
            return kind[inner(key), inner(_joined(use.part("value"), *use.keys.values()))]
        if kind is tuple:
            return kind[inner(_items(use)), ...]
        has_items = kind in (list, set, frozenset, abc.Iterator, abc.Iterable, abc.Sequence)
        return kind[inner(_items(use))] if has_items else kind


def _origin(option: Any) -> Any:
    return dict if isinstance(option, Keyed) else getattr(option, "__origin__", option)


def _joined(*uses: Use) -> Use:
    whole = Use()
    for use in uses:
        whole.join(use)
    return whole


def _items(use: Use) -> Use:
    keys = use.find().keys.items()
    parts = (part if type(key) is int else Use(str) for key, part in keys)
    return _joined(use.part("item"), use.part("value"), *parts)


def _by_name(name: str) -> Any:
    last = name.rstrip("_0123456789").rpartition("_")[2].lower()
    return next((kind for words, kind in _BY_NAME.items() if re.fullmatch(words, last)), None)


def _of_library(use: Use) -> list[Any]:
    wanted = use.attributes.keys()
    for name, telling in _TELLING_ATTRIBUTES.items():
        if wanted & telling.split() and wanted <= set(dir(cls := names.everyday(name))):
            data = (part for each in use.attributes.values() for part in each.find().parts.values())
            is_binary = name == "StringIO" and any(map(_is_binary, data))
            return [names.everyday("BytesIO") if is_binary else cls]
    return []


def _is_binary(use: Use) -> bool:
    return bytes in use.find().kinds or "decode" in use.find().attributes


@functools.cache
def _attributes_of(cls: type) -> set[str]:
    """A field is among the names that its class's initialiser uses."""
    codes = (getattr(vars(base).get("__init__"), "__code__", None) for base in cls.__mro__)
    used = {name for code in codes if code for name in code.co_names}
    return used.union(dir(cls), getattr(cls, "__dataclass_fields__", ()))
