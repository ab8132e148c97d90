"""The `operator` module."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import Table, as_index
from merger.debugger.python.prelude.sequences import occurrences
from merger.debugger.python.tracer.primitives import identical, natively

_Getter = Callable[[Any], Any]


def _iadd(a: Any, b: Any, /) -> Any:
    a += b
    return a


def _iand(a: Any, b: Any, /) -> Any:
    a &= b
    return a


def _ifloordiv(a: Any, b: Any, /) -> Any:
    a //= b
    return a


def _ilshift(a: Any, b: Any, /) -> Any:
    a <<= b
    return a


def _imatmul(a: Any, b: Any, /) -> Any:
    a @= b
    return a


def _imod(a: Any, b: Any, /) -> Any:
    a %= b
    return a


def _imul(a: Any, b: Any, /) -> Any:
    a *= b
    return a


def _ior(a: Any, b: Any, /) -> Any:
    a |= b
    return a


def _ipow(a: Any, b: Any, /) -> Any:
    a **= b
    return a


def _irshift(a: Any, b: Any, /) -> Any:
    a >>= b
    return a


def _isub(a: Any, b: Any, /) -> Any:
    a -= b
    return a


def _itruediv(a: Any, b: Any, /) -> Any:
    a /= b
    return a


def _ixor(a: Any, b: Any, /) -> Any:
    a ^= b
    return a


def _setitem(container: Any, key: Any, value: Any, /) -> None:
    container[key] = value


def _delitem(container: Any, key: Any, /) -> None:
    del container[key]


def _concat(a: Any, b: Any, /) -> Any:
    if type(a) is type(b) and isinstance(a, (str, bytes, list, tuple)):
        return a + b
    return natively(operator.concat, a, b)


def _index_of(iterable: Any, value: Any, /) -> int:
    for index, item in enumerate(iterable):
        if identical(item, value) or item == value:
            return index
    raise ValueError("sequence.index(x): x not in sequence")


def _itemgetter(key: Any, /, *more: Any) -> _Getter:
    if more:
        return lambda subject, /: tuple([subject[each] for each in (key, *more)])
    return lambda subject, /: subject[key]


def _follow(subject: Any, path: list[str]) -> Any:
    for name in path:
        subject = getattr(subject, name)
    return subject


def _attrgetter(name: Any, /, *more: Any) -> _Getter:
    paths = [str.split(each, ".") for each in (name, *more)]
    if more:
        return lambda subject, /: tuple([_follow(subject, path) for path in paths])
    return lambda subject, /: _follow(subject, paths[0])


def _methodcaller(name: Any, /, *given: Any, **named: Any) -> _Getter:
    if not isinstance(name, str):
        raise TypeError("method name must be a string")
    return lambda subject, /: getattr(subject, name)(*given, **named)


REPLACEMENTS: Table = {
    operator.abs: lambda a, /: abs(a),
    operator.add: lambda a, b, /: a + b,
    operator.and_: lambda a, b, /: a & b,
    operator.attrgetter: _attrgetter,
    operator.call: lambda function, /, *given, **named: function(*given, **named),
    operator.concat: _concat,
    operator.contains: lambda a, b, /: b in a,
    operator.countOf: occurrences,
    operator.delitem: _delitem,
    operator.eq: lambda a, b, /: a == b,
    operator.floordiv: lambda a, b, /: a // b,
    operator.ge: lambda a, b, /: a >= b,
    operator.getitem: lambda a, b, /: a[b],
    operator.gt: lambda a, b, /: a > b,
    operator.iadd: _iadd,
    operator.iand: _iand,
    operator.ifloordiv: _ifloordiv,
    operator.ilshift: _ilshift,
    operator.imatmul: _imatmul,
    operator.imod: _imod,
    operator.imul: _imul,
    operator.index: as_index,
    operator.indexOf: _index_of,
    operator.inv: lambda a, /: ~a,
    operator.invert: lambda a, /: ~a,
    operator.ior: _ior,
    operator.ipow: _ipow,
    operator.irshift: _irshift,
    operator.is_: lambda a, b, /: a is b,
    operator.is_not: lambda a, b, /: a is not b,
    operator.isub: _isub,
    operator.itemgetter: _itemgetter,
    operator.itruediv: _itruediv,
    operator.ixor: _ixor,
    operator.le: lambda a, b, /: a <= b,
    operator.lshift: lambda a, b, /: a << b,
    operator.lt: lambda a, b, /: a < b,
    operator.matmul: lambda a, b, /: a @ b,
    operator.methodcaller: _methodcaller,
    operator.mod: lambda a, b, /: a % b,
    operator.mul: lambda a, b, /: a * b,
    operator.ne: lambda a, b, /: a != b,
    operator.neg: lambda a, /: -a,
    operator.not_: lambda a, /: not a,
    operator.or_: lambda a, b, /: a | b,
    operator.pos: lambda a, /: +a,
    operator.pow: lambda a, b, /: a**b,
    operator.rshift: lambda a, b, /: a >> b,
    operator.setitem: _setitem,
    operator.sub: lambda a, b, /: a - b,
    operator.truediv: lambda a, b, /: a / b,
    operator.truth: lambda a, /: bool(a),
    operator.xor: lambda a, b, /: a ^ b,
}
