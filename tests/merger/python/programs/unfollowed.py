# ruff: noqa
"""Each function can fail, but only through something that the tracer does not follow."""

import itertools

_log = []
_FIRST = itertools.cycle(_log).__next__
_level = 0


class _Logging:
    def __del__(self):
        _log.append(1)


class _One:
    value = 1


def finaliser(x: int):
    _Logging()
    assert not _log


def attribute_of_builtin_exception(x: int):
    assert StopIteration(x).value != 77


def list_inside_native_object(x: int):
    _log.append(x)
    assert _FIRST() != 77


def global_in_class_body(x: int):
    global _level
    _level = x

    class Local:
        level = _level

    assert Local.level != 77


def _takes(x, y):
    return x + y


def own_variables(x: int):
    y, _ = 1, 2
    del _
    assert _takes(**locals()) != 77
