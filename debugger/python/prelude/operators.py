"""The `operator` module, but for the binary operators, which the tracer takes as their syntax."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.primitives import identical, natively

_Getter = Callable[[Any], Any]


@replaces(operator.setitem)
def _setitem(container: Any, key: Any, value: Any, /) -> None:
    container[key] = value


@replaces(operator.delitem)
def _delitem(container: Any, key: Any, /) -> None:
    del container[key]


@replaces(operator.concat)
def _concat(a: Any, b: Any, /) -> Any:
    if type(a) is type(b) and isinstance(a, (str, bytes, list, tuple)):
        return a + b
    return natively(operator.concat, a, b)


@replaces(operator.indexOf)
def _index_of(iterable: Any, value: Any, /) -> int:
    for index, item in enumerate(iterable):
        if identical(item, value) or item == value:
            return index
    raise ValueError("sequence.index(x): x not in sequence")


@replaces(operator.itemgetter)
def _itemgetter(key: Any, /, *more: Any) -> _Getter:
    if more:
        return lambda subject, /: tuple([subject[each] for each in (key, *more)])
    return lambda subject, /: subject[key]


def _follow(subject: Any, path: list[str]) -> Any:
    for name in path:
        subject = getattr(subject, name)
    return subject


@replaces(operator.attrgetter)
def _attrgetter(name: Any, /, *more: Any) -> _Getter:
    paths = [str.split(each, ".") for each in (name, *more)]
    if more:
        return lambda subject, /: tuple([_follow(subject, path) for path in paths])
    return lambda subject, /: _follow(subject, paths[0])


@replaces(operator.methodcaller)
def _methodcaller(name: Any, /, *given: Any, **named: Any) -> _Getter:
    if not isinstance(name, str):
        raise TypeError("method name must be a string")
    return lambda subject, /: getattr(subject, name)(*given, **named)


replaces(operator.abs)(lambda a, /: abs(a))
replaces(operator.call)(lambda function, /, *given, **named: function(*given, **named))
replaces(operator.contains)(lambda a, b, /: b in a)
replaces(operator.getitem)(lambda a, b, /: a[b])
replaces(operator.inv, operator.invert)(lambda a, /: ~a)
replaces(operator.is_)(lambda a, b, /: a is b)
replaces(operator.is_not)(lambda a, b, /: a is not b)
replaces(operator.neg)(lambda a, /: -a)
replaces(operator.not_)(lambda a, /: not a)
replaces(operator.pos)(lambda a, /: +a)
replaces(operator.truth)(lambda a, /: bool(a))
