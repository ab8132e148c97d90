# ruff: noqa
"""Each function can fail for 77 alone, in a way that is easily taken for a proof."""

import functools
import weakref
from decimal import Decimal, Inexact, getcontext


class _Box:
    pass


class _Final:
    def __del__(self):
        _STATE[0] = 0


class _Folded:
    def __init__(self, number):
        self.number = number

    def __eq__(self, other):
        return self.number % 70 == other.number % 70

    def __hash__(self):
        return self.number


def _divider(divisor):
    return lambda x: 1 // divisor if x > 76 else 0  # ends: ZeroDivisionError


def _with_default(*, divisor=1):
    return 1 // divisor


_STATE, _HELD, _WATCHED = [1], [None, _Final()], [None, _Box()]
_REFERENCE = weakref.ref(_WATCHED[1], lambda _: _STATE.clear())
_PARTIAL = functools.partial(_with_default)
_KEYWORDS, _DEFAULTS = _PARTIAL.keywords, _with_default.__kwdefaults__
_BOX = _Box()
_BOX.divisor = 1
_ATTRIBUTES, _GLOBALS, _DIVISOR = _BOX.__dict__, globals(), 1
_SAFE, _UNSAFE = _divider(1), _divider(0)


def annotation(x: int):
    def inner(value: [0][x == 77]):  # ends: IndexError
        pass


def attribute_of_a_view(x: int):
    [_Box(), {}.keys()][x == 77].size = 1  # ends: AttributeError


def attribute_of_an_iterator(x: int):
    [_Box(), zip()][x == 77]._sources = 1  # ends: AttributeError


def closure(chosen: bool, x: int):
    return (_UNSAFE if chosen else _SAFE)(x)


def finaliser(x: int):
    _HELD[x == 77] = None  # ends: gap
    return 1 // _STATE[0]


def callback(x: int):
    _WATCHED[x == 77] = None  # ends: gap
    return _STATE[0]


def keywords(x: int):
    _KEYWORDS["divisor"] = x - 77  # ends: gap


def defaults(x: int):
    _DEFAULTS["divisor"] = x - 77  # ends: gap


def variables(x: int):
    _GLOBALS["_DIVISOR"] = x - 77  # ends: gap


def attributes(x: int):
    _ATTRIBUTES["divisor"] = x - 77
    return 1 // _BOX.divisor  # ends: ZeroDivisionError


def equal_keys_with_other_hashes(x: int):
    if x in (7, 77):
        return {_Folded(7): 1}[_Folded(x)]  # ends: gap


def flags(x: int):
    Decimal(1) / (3 if x == 77 else 4)
    return getcontext().flags[Inexact]  # ends: gap
