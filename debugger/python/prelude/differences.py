"""Calls two versions of a function on equal arguments, and compares what comes of it."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import deepcopy
from enum import Enum
from types import FunctionType, NoneType
from typing import Any

from merger.debugger.python.prelude.common import MISSING
from merger.debugger.python.prelude.instances import Variable
from merger.debugger.python.tracer.primitives import assume, leave_out

_SCALARS = NoneType, bool, int, float, str, bytes
_CONTAINERS = list, tuple, deque, dict, set, frozenset
_OF_VALUES = "datetime", "decimal", "fractions", "pathlib", "pathlib._local", "uuid"
"""The modules whose objects never change."""
_MOST_ITEMS = 1000
_BY_IDENTITY: Any = object.__eq__


class Difference(Exception):
    pass


class Outcome:
    """For an iterator, `result` has its items, and `error` is what came after them."""

    def __init__(self, function: Callable[..., Any], given: Any, named: Any) -> None:
        self.result: Any = None
        self.error: Any = None
        self.is_iterator = False
        try:
            self.result = result = function(*given, **named)
            if type(result) not in _SCALARS and hasattr(type(result), "__next__"):
                self.result, self.is_iterator = [], True
                for item in result:
                    self.result.append(item)
                    if len(self.result) == _MOST_ITEMS:
                        leave_out(f"only {_MOST_ITEMS} items of an iterator were compared")
                        break
        except (RecursionError, MemoryError):
            leave_out("one of the functions runs out of stack or memory")
            assume(False)
        except (Exception, SystemExit) as error:
            self.error = error


class Versions:
    """`classes` gives for each new class the old one of its name. `fields` has the names of what an
    instance can hold, for those classes whose state is all in the same fields in both. Those
    of the `open_ended` ones can hold more, under names that are computed."""

    def __init__(
        self,
        classes: Mapping[type, type],
        fields: Mapping[type, Sequence[str]],
        open_ended: Collection[type] = (),
    ) -> None:
        self._classes, self._fields, self._open_ended = classes, fields, open_ended

    def twin(self, value: Any, made: list[Any]) -> Any:
        """A copy for the old version. What is shared in `value` is shared in it."""
        kind: Any = type(value)
        if kind in _SCALARS:
            return value
        for original, copy in made:
            if original is value:
                return copy
        old: Any = self._classes.get(kind, kind)
        if kind is list or kind is dict or kind is set or kind in self._fields:
            copy = object.__new__(old) if kind in self._fields else kind()
            made.append((value, copy))
            self._fill(copy, value, made)
            return copy
        if kind is tuple or kind is frozenset:
            return kind([self.twin(item, made) for item in value])
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return old(*[self.twin(item, made) for item in value])
        if isinstance(value, Enum):
            return value if old is kind else old(value.value)
        if isinstance(value, type):
            return self._classes.get(value, value)
        if old is not kind:
            leave_out(f"the two versions of {kind.__name__} do not have the same fields")
            assume(False)
        if kind is FunctionType or isinstance(value, Variable) or kind.__module__ in _OF_VALUES:
            return value
        made.append((value, deepcopy(value)))
        return made[-1][1]

    def _fill(self, copy: Any, value: Any, made: list[Any]) -> None:
        if type(value) is list:
            copy.extend([self.twin(item, made) for item in value])
        elif type(value) is set:
            for item in value:
                copy.add(self.twin(item, made))
        elif type(value) is dict:
            for key, item in value.items():
                copy[self.twin(key, made)] = self.twin(item, made)
        else:
            for name in self._fields[type(value)]:
                field = getattr(value, name, MISSING)
                if field is not MISSING:
                    object.__setattr__(copy, name, self.twin(field, made))

    def same(self, old: Any, new: Any, seen: list[Any]) -> Any:
        """Values of two types differ, and NaN is the same as NaN."""
        kind: Any = type(new)
        if type(old) is not kind and type(old) is not self._classes.get(kind):
            return False
        if kind in _SCALARS:
            return (old == new) | ((old != old) & (new != new))
        if old is new:
            return True
        for one, other in seen:
            if one is old and other is new:
                return True
        seen.append((old, new))
        if kind in self._fields:
            if kind in self._open_ended:
                leave_out(f"fields of {kind.__name__} whose names are computed were not compared")
            names = self._fields[kind]
            olds = [getattr(old, name, MISSING) for name in names]
            return self._all_same(olds, [getattr(new, name, MISSING) for name in names], seen)
        if isinstance(new, _CONTAINERS):
            if kind.__dictoffset__ and kind.__module__ != "collections":
                leave_out(f"only the items of a {kind.__name__} were compared")
            return len(old) == len(new) and self._same_items(old, new, seen)
        if isinstance(new, Enum):
            return old.name == new.name
        if isinstance(new, type):
            return old is self._classes.get(new, new)
        if type(old) is kind and kind.__eq__ is not _BY_IDENTITY:
            return self._are_equal(old, new)
        leave_out(f"objects of the class {kind.__name__} cannot be compared")
        return True

    def _same_items(self, old: Any, new: Any, seen: list[Any]) -> Any:
        if isinstance(new, OrderedDict):
            return self._all_same(list(old.items()), list(new.items()), seen)
        if isinstance(new, dict):
            return self._same_entries(list(old.items()), list(new.items()), seen)
        if isinstance(new, set | frozenset):
            kinds = {type(it) for it in old} | {type(it) for it in new}
            if kinds <= {int, str, bytes, NoneType}:  # this way takes no path for each order
                return old == new
            return self._same_entries([(it, 0) for it in old], [(it, 0) for it in new], seen)
        return self._all_same(old, new, seen)

    def _same_entries(self, olds: list[Any], news: list[Any], seen: list[Any]) -> Any:
        """In any order. No key is looked up: `1` would find `True`, and a twin would find nothing
        if it is hashed by identity. A pair that has failed must not stay `seen`."""
        result = True
        for key, value in news:
            is_unique = type(key) in _SCALARS and key == key
            for at, (other, its) in enumerate(olds):
                if self.same(other, key, [*seen]) and (is_unique or self.same(its, value, [*seen])):
                    result = result & (not is_unique or self.same(its, value, seen))
                    del olds[at]
                    break
            else:
                return False
        return result

    def _are_equal(self, old: Any, new: Any) -> bool:
        try:
            return bool(old == new) or bool(old != old and new != new)
        except Exception:
            leave_out(f"objects of the class {type(new).__name__} cannot be compared")
            return True

    def _all_same(self, olds: Any, news: Any, seen: list[Any]) -> Any:
        """Without a decision for each item."""
        if len(olds) != len(news):
            return False
        result = True
        for index in range(len(news)):
            result = result & self.same(olds[index], news[index], seen)
        return result

    def agree(self, old: Outcome, new: Outcome) -> Any:
        if (old.error is None) != (new.error is None) or old.is_iterator != new.is_iterator:
            return False
        kind = type(new.error)
        if type(old.error) is not kind and type(old.error) is not self._classes.get(kind):
            return False
        return self.same(old.result, new.result, [])


def both(old: Callable[..., Any], new: Callable[..., Any], versions: Versions) -> Any:
    def compare(*given: Any, **named: Any) -> None:
        theirs = versions.twin([given, named], [])
        before, after = Outcome(old, theirs[0], theirs[1]), Outcome(new, given, named)
        if not (versions.agree(before, after) & versions.same(theirs, [given, named], [])):
            raise Difference

    return compare
