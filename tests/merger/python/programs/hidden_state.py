# ruff: noqa
"""Each assertion can fail. The paths to the two of a function meet at `_meet`, and differ there
only in state that is easy to overlook."""

import collections
import contextlib
import functools
import types

_level = 0
_ITEMS = [0]
_FIRST = functools.partial(_ITEMS.__getitem__, 0)
_TABLE = {"key": 0}
_VIEW = types.MappingProxyType(_TABLE)
_CHAIN = collections.ChainMap(_TABLE)


def _meet(x):
    if x > 0:
        x = 0


def _ones():
    yield 1


def _twos():
    yield 2


def which_generator(c: bool, x: int):
    made = (_ones if c else _twos)()
    _meet(x)
    got = next(made)
    assert got != 1
    assert got != 2


def _both():
    yield 1
    yield 2


def generator_position(c: bool, x: int):
    made = _both()
    if c:
        next(made)
    _meet(x)
    got = next(made)
    assert got != 1
    assert got != 2


def closed_generator(c: bool, x: int):
    made = _ones()
    if c:
        made.close()
    _meet(x)
    got = next(made, 2)
    assert got != 1
    assert got != 2


def _delegating():
    yield from _both()


def delegated_position(c: bool, x: int):
    made = _delegating()
    if c:
        next(made)
    _meet(x)
    got = next(made)
    assert got != 1
    assert got != 2


def iterator_position(c: bool, x: int):
    made = iter([1, 2])
    if c:
        next(made)
    _meet(x)
    got = next(made)
    assert got != 1
    assert got != 2


def native_iterator_position(c: bool, x: int):
    made = iter(collections.deque([1, 2]))
    if c:
        next(made)
    _meet(x)
    got = next(made)
    assert got != 1
    assert got != 2


def pending_jump(c: bool, x: int):
    for _ in (1,):
        try:
            if c:
                break
        finally:
            _meet(x)
        assert False
    assert False


def pending_exception(c: bool, x: int):
    try:
        try:
            raise (KeyError if c else ValueError)
        finally:
            _meet(x)
    except KeyError:
        assert False
    except ValueError:
        assert False


def pending_bare_raise(c: bool, x: int):
    try:
        try:
            raise KeyError
        except KeyError:
            try:
                if c:
                    raise
            finally:
                _meet(x)
            assert False
    except KeyError:
        assert False


def rest_of_a_group(c: bool, x: int):
    try:
        raise ExceptionGroup("", [KeyError(), ValueError() if c else TypeError()])
    except* KeyError:
        _meet(x)
    except* ValueError:
        seen = 1
    except* TypeError:
        seen = 2
    assert seen != 1
    assert seen != 2


def cause(c: bool, x: int):
    first, second = KeyError(), KeyError()
    try:
        raise ValueError from (first if c else second)
    except ValueError as error:
        _meet(x)
        is_first = error.__cause__ is first
    assert is_first
    assert not is_first


def number_of_arguments(c: bool, x: int):
    error = ValueError(*([1] if c else [1, 2]))
    _meet(x)
    count = len(error.args)
    assert count != 1
    assert count != 2


class _Meeting:
    def __init__(self, x):
        self.x = x

    def __enter__(self):
        pass

    def __exit__(self, *thrown):
        _meet(self.x)


def _leaving(c, x):
    with _Meeting(x):
        if c:
            return 1
    return 2


def pending_return(c: bool, x: int):
    got = _leaving(c, x)
    assert got != 1
    assert got != 2


@contextlib.contextmanager
def _meeting(x):
    try:
        yield
    finally:
        _meet(x)


def thrown_into_generator(c: bool, x: int):
    try:
        with _meeting(x):
            raise (KeyError if c else ValueError)
    except KeyError:
        assert False
    except ValueError:
        assert False


class _One:
    value = 1

    def get(self):
        return 1

    def other(self):
        return 2


class _Two:
    value = 2


def which_class(c: bool, x: int):
    made = (_One if c else _Two)()
    _meet(x)
    assert made.value != 1
    assert made.value != 2


def which_method(c: bool, x: int):
    method = getattr(_One(), "get" if c else "other")
    _meet(x)
    got = method()
    assert got != 1
    assert got != 2


class _Second(_One):
    def get(self):
        return 2


class _Third(_Second):
    pass


def which_super(c: bool, x: int):
    above = super(_Second if c else _Third, _Third())
    _meet(x)
    got = above.get()
    assert got != 1
    assert got != 2


def deleted_attribute(c: bool, x: int):
    made = _One()
    made.extra = x
    if c:
        del made.extra
    _meet(x)
    assert hasattr(made, "extra")
    assert not hasattr(made, "extra")


def hidden_class_attribute(c: bool, x: int):
    made = _One()
    if c:
        made.value = 2
    _meet(x)
    assert made.value != 1
    assert made.value != 2


def alias(c: bool, x: int):
    first = [1]
    second = first if c else [1]
    _meet(x)
    second[0] = 2
    assert first[0] != 1
    assert first[0] != 2


def loop_counter(c: bool, x: int):
    for n in range(1, 3):
        if c:
            break
    _meet(x)
    assert n != 1
    assert n != 2


def cell_of_comprehension(c: bool, x: int):
    (getter,) = [lambda: n for n in [1 if c else 2]]
    _meet(x)
    got = getter()
    assert got != 1
    assert got != 2


def list_inside_native_object(c: bool, x: int):
    _ITEMS[0] = 1 if c else 2
    _meet(x)
    got = _FIRST()
    assert got != 1
    assert got != 2


def view(c: bool, x: int):
    _TABLE["key"] = 1 if c else 2
    _meet(x)
    got = _VIEW["key"]
    assert got != 1
    assert got != 2


def chain_map(c: bool, x: int):
    _TABLE["key"] = 1 if c else 2
    _meet(x)
    got = _CHAIN["key"]
    assert got != 1
    assert got != 2


def global_in_class_body(c: bool, x: int):
    global _level
    _level = 1 if c else 2
    _meet(x)

    class Local:
        level = _level

    assert Local.level != 1
    assert Local.level != 2


def imported_variable(x: int):
    global _level
    _level = x
    from hidden_state import _level as level

    assert level != 77


def message_of_assertion(x: int):
    try:
        assert x < 0, x  # caught
    except AssertionError as error:
        assert error.args[0] != 77


def own_name(x: int):
    made = _One()
    made.__name__ = x
    assert made.__name__ != 77


def deleted_object(c: bool, x: int):
    made = _One()
    made.extra = None
    if c:
        del made.extra
    _meet(x)
    assert hasattr(made, "extra")


def deleted_variable(c: bool, x: int):
    y = None
    if c:
        del y
    _meet(x)
    try:
        z = y
    except NameError:
        assert False
