# ruff: noqa
"""Each assertion can fail, behind one feature of functions or statements."""

import contextlib
import functools

_total = 0


def closure(x: int):
    def counter():
        count = x

        def step(by=1):
            nonlocal count
            count += by
            return count

        return step

    step = counter()
    step()
    assert step(by=2) != 77


def late_binding(x: int):
    getters = [lambda: i + x for i in range(3)]
    assert getters[0]() != 77


def lambda_default(x: int):
    getters = [lambda i=i, *, k=x: i + k for i in (x, 2)]
    assert getters[0]() != 78


def two_lambdas(x: int):
    first, second = lambda: x + 1, lambda: x + 2
    assert first() + second() != 77


_INCREMENT, _DOUBLE = lambda n: n + 1, lambda n: 2 * n


def two_global_lambdas(x: int):
    assert _DOUBLE(_INCREMENT(x)) != 78


_ADDERS = [lambda n, k=k: n + k for k in range(3)]


def lambdas_from_import(x: int):
    assert _ADDERS[2](x) != 78


def global_variable(x: int):
    global _total
    _total += x
    assert _total != 77


def _adding(amount):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **keywords):
            return function(*args, **keywords) + amount

        return wrapper

    return decorate


@_adding(1)
@_adding(2)
def _decorated(a, b=0):
    return a + b


def decorator(x: int):
    assert _decorated(1, b=x) != 77


def decorator_inside(x: int):
    @_adding(x)
    def one():
        return 1

    assert one() != 77


def _everything(a, /, b, *rest, c, d=4, **more):
    return a + b + rest[-1] + c + d + more["a"]


def arguments(x: int):
    assert _everything(x, *(x, 0), x, c=x, **{"a": x}) != 504


def _remember(value, seen=[]):
    seen.append(value)
    return seen[0]


def mutable_default(x: int):
    _remember(x)
    assert _remember(0) != 77


def partial(x: int):
    assert functools.partial(_decorated, x)(b=1) != 77


def _sum(n, x):
    return x if n == 0 else 1 + _sum(n - 1, x)


def recursion(x: int):
    assert _sum(5, x) != 77


def _echo(total):
    try:
        while True:
            try:
                total += yield total
            except KeyError:
                total += 10
    finally:
        _closed.append(total)


_closed = []


def generator_send(x: int):
    echo = _echo(1)
    next(echo)
    assert echo.send(x) != 77


def generator_throw(x: int):
    echo = _echo(x)
    next(echo)
    assert echo.throw(KeyError()) != 77


def generator_close(x: int):
    echo = _echo(x)
    next(echo)
    echo.close()
    assert _closed[0] != 77


def _inner(x):
    got = yield x
    return got + x


def _outer(x):
    result = yield from _inner(x)
    yield from [result, 1]


def yield_from(x: int):
    outer = _outer(x)
    next(outer)
    assert outer.send(x) != 78


def _delegating(x):
    yield from _echo(x)


def throw_through_yield_from(x: int):
    outer = _delegating(x)
    next(outer)
    assert outer.throw(KeyError) != 77


def generator_result(x: int):
    inner = _inner(x)
    next(inner)
    try:
        inner.send(1)
    except StopIteration as stop:
        assert stop.value != 77


def generator_expression(x: int):
    assert sum(a * x + b for a in range(3) if a for b in (1, 2)) != 66


def list_comprehension(x: int):
    assert [[a + b for a in (x, 1)] for b in range(2)][1][0] != 77


def comprehension_hides_variable(x: int):
    doubled = [x * 2 for x in [x, 3]]
    assert doubled[0] + x != 75


def dict_comprehension(x: int):
    assert {k: v + 1 for k, v in [("a", x), ("b", 2)]}["a"] != 77


def set_comprehension(x: int):
    assert 77 not in {x + n for n in range(2)}


def walrus(x: int):
    values = [last := n + x for n in range(2)]
    assert (y := last + 1) + y + values[0] != 304


def walrus_in_generator(x: int):
    if any((found := n + x) > 5 for n in (1, 2)):
        assert found != 77


def try_else_finally(x: int):
    try:
        y = 10 // (x - 3)
    except (KeyError, ZeroDivisionError):
        y = 70
    else:
        y = 0
    finally:
        x += 4
    assert x + y != 77 or not y


def _jumps(x):
    for n in range(3):
        try:
            if n == 0:
                continue
            if n == 2:
                break
        finally:
            x += 1
    try:
        return x
    finally:
        x = 0


def jumps_through_finally(x: int):
    assert _jumps(x) != 77


def raise_again(x: int):
    try:
        try:
            raise ValueError("first")
        except ValueError as error:
            x += 1
            raise KeyError("second") from error
    except KeyError:
        assert x != 77


def exception_arguments(x: int):
    try:
        raise ValueError(x)
    except ValueError as error:
        assert error.args[0] != 77


def exception_group(x: int):
    try:
        raise ExceptionGroup("both", [KeyError(), ValueError()])
    except* KeyError:
        x += 1
    except* ValueError:
        x += 2
    assert x != 77


def loop_else(x: int):
    n = 0
    while n < 3:
        n += 1
        if x == n:
            break
    else:
        for _ in ():
            pass
        else:
            assert x != 77


class _Manager:
    def __init__(self, value):
        self.value = value

    def __enter__(self):
        return self.value, 1

    def __exit__(self, kind, error, trace):
        self.value += 1
        return kind is KeyError


def with_statement(x: int):
    manager = _Manager(x)
    with manager as (a, b), _Manager(2):
        raise KeyError
    assert manager.value + a + b != 78


@contextlib.contextmanager
def _managed(log, value):
    try:
        yield value + 1
    except KeyError:
        log.append(value)


def context_manager(x: int):
    with _managed([], x) as y:
        assert y != 77


def context_manager_catches(x: int):
    log = []
    with _managed(log, x):
        raise KeyError
    assert log[0] != 77


def suppress(x: int):
    with contextlib.suppress(ZeroDivisionError):
        return 1 // (x - 77)
    assert False


class _Node:
    __match_args__ = ("left", "right")

    def __init__(self, left, right):
        self.left, self.right = left, right


def match_value(x: int):
    match x:
        case 1 | 2:
            pass
        case int(n) if n > 76:
            assert n != 77


def match_structure(x: int):
    match {"node": _Node([1, x, 3], None), "other": x}:
        case {"node": _Node([_, 5, *_], right=None)}:
            pass
        case {"node": _Node([1, *rest] as whole), **others}:
            assert rest[0] + whole[1] + others["other"] != 75


def unpacking(x: int):
    a, (b, *c), *d = 1, [2, 3, x], x
    a, b = b, a
    assert [*c, *d][1] + d[0] + {**{"k": a}}["k"] != 78


def unpacking_an_iterator(x: int):
    a, b = (x + n for n in range(2))
    assert b != 77


def deletion(x: int):
    items, y = [1, x], x
    del items[0], y
    assert items[0] != 77


def chained_comparison(x: int):
    inside = 70 < x < 78 > x + 1
    assert not (inside and (x or 5) == 76)


def formatted(text: str):
    assert f"<{text}>{1 + 1:>2}" != "<a> 2"


def import_inside(x: int):
    import operator
    from math import floor as down

    assert operator.add(x, down(1.5)) != 77


def annotations_inside(x: int):
    y: int
    z: list[int] = [x]

    def inner(a: int, b: "str" = "") -> list[int]:
        return z

    assert inner(1)[0] != 77


def unbound_cell(x: int):
    try:
        y
    except UnboundLocalError:
        assert x != 77
    y = lambda: y
