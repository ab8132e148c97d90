# ruff: noqa
"""Each assertion can fail. The paths of a function meet at `_meet`, and differ there only in
something that native code reads or has changed."""

import abc
import builtins
import contextvars
import dataclasses
import logging
import sys
import typing
import warnings
from collections.abc import Sized

# With no `import` of them, these have no models.
collections, contextlib, decimal, functools, io = map(
    __import__, ("collections", "contextlib", "decimal", "functools", "io")
)
_LOG = logging.getLogger("native_state")
_MODE = contextvars.ContextVar("mode", default=0)
_calls = []


def _meet(x):
    if x > 0:
        x = 0


def _fails(action):
    try:
        action()
    except Exception:
        return True
    return False


class _Plain:
    pass


class _Unprintable:
    def __repr__(self):
        raise ValueError


class _Counted:
    def __repr__(self):
        _calls.append(1)
        return "counted"


def printed_before(c: bool, x: int):
    page = io.StringIO()
    with contextlib.redirect_stderr(page):
        if c:
            print("a", file=sys.stderr)
        _meet(x)
    got = page.getvalue()
    assert got
    assert not got


def redirected_before(c: bool, x: int):
    page, real = io.StringIO(), sys.stdout
    stream = page if c else real
    _meet(x)
    sys.stdout = stream
    _meet(x)
    print("a")
    sys.stdout = real
    got = page.tell()
    assert got
    assert not got


class _Closed:
    def write(self, text):
        raise OSError


def print_to_a_broken_stream(c: bool, x: int):
    with contextlib.redirect_stdout(sys.stdout if c else _Closed()):
        _meet(x)
        failed = _fails(lambda: print("a"))
    assert failed
    assert not failed


def item_of_a_printed_list(c: bool, x: int):
    items = [[_Plain() if c else _Unprintable()]]
    _meet(x)
    failed = _fails(lambda: print(items))
    assert failed
    assert not failed


class _Meeting:
    def __init__(self, x):
        self.x = x

    def __repr__(self):
        _meet(self.x)
        return ""


def rest_of_a_printed_list(c: bool, x: int):
    items = [_Meeting(x), _Plain() if c else _Unprintable()]
    failed = _fails(lambda: print(items))
    assert failed
    assert not failed


@dataclasses.dataclass
class _Holder:
    held: object


def field_of_a_printed_dataclass(c: bool, x: int):
    made = _Holder(_Plain() if c else _Unprintable())
    _meet(x)
    failed = _fails(lambda: print(made))
    assert failed
    assert not failed


def item_of_a_hashed_tuple(c: bool, x: int):
    key = (1, () if c else [])
    _meet(x)
    failed = _fails(lambda: hash(key))
    assert failed
    assert not failed


def logged_before(c: bool, x: int):
    page = io.StringIO()
    _LOG.addHandler(logging.StreamHandler(page))
    if c:
        _LOG.error("a")
    _meet(x)
    got = page.getvalue()
    assert got
    assert not got


class _Refusing(logging.Handler):
    def emit(self, record):
        raise ValueError


def handler_of_an_ancestor(c: bool, x: int):
    handler = _Refusing()
    if not c:
        logging.root.addHandler(handler)
    _meet(x)
    failed = _fails(lambda: _LOG.error("a"))
    assert failed
    assert not failed


def level_of_a_logger(c: bool, x: int):
    _LOG.setLevel(logging.INFO if c else logging.ERROR)
    _meet(x)
    _LOG.warning("%r", _Counted())
    assert _calls
    assert not _calls


def key_of_a_record(c: bool, x: int):
    extra = {"user" if c else "name": x}
    _meet(x)
    failed = _fails(lambda: _LOG.error("a", extra=extra))
    assert failed
    assert not failed


def implicit_configuration(c: bool, x: int):
    if c:
        logging.debug("a")
    _meet(x)
    count = len(logging.root.handlers)
    assert count
    assert not count


def missing_key_in_a_record(c: bool, x: int):
    fields = collections.defaultdict(int, a=1)
    if c:
        _LOG.error("%(b)s", fields)
    _meet(x)
    count = len(fields)
    assert count != 1
    assert count != 2


def exception_of_a_callback(c: bool, x: int):
    error = KeyError() if c else ValueError()

    def throw():
        raise error

    try:
        with contextlib.ExitStack() as stack:
            stack.callback(_meet, 1)
            stack.callback(lambda: _meet(x))
            stack.callback(throw)
    except KeyError:
        assert False
    except ValueError:
        assert False


def replaced_operator(c: bool, x: int):
    if c:
        _Plain.__len__ = lambda self: 0
    _meet(x)
    got = bool(_Plain())
    assert got
    assert not got


def operator_replaced_natively(c: bool, x: int):
    with contextlib.ExitStack() as stack:
        if c:
            stack.callback(setattr, _Plain, "__len__", lambda self: 0)
    _meet(x)
    got = bool(_Plain())
    assert got
    assert not got


class _Guarded:
    @property
    def size(self):
        return 1


def removed_property(c: bool, x: int):
    made = _Guarded()
    if c:
        del _Guarded.size
    _meet(x)
    failed = _fails(lambda: setattr(made, "size", 2))
    assert failed
    assert not failed


def replaced_builtin(c: bool, x: int):
    builtins.flavour = 1 if c else 2
    _meet(x)
    assert flavour != 1
    assert flavour != 2


def class_made_by_the_run(c: bool, x: int):
    base = _Plain if c else _Guarded

    class Local(base):
        pass

    made = Local()
    _meet(x)
    got = isinstance(made, _Plain)
    assert got
    assert not got


class _Abstract(abc.ABC):
    pass


def registered_subclass(c: bool, x: int):
    _Abstract.register(_Plain if c else _Guarded)
    _meet(x)
    got = isinstance(_Plain(), _Abstract)
    assert got
    assert not got


def cached_test_of_a_type(c: bool, x: int):
    if c:
        isinstance(_Plain(), Sized)
    _meet(x)
    _Plain.__len__ = lambda self: 0
    got = isinstance(_Plain(), Sized)
    assert got
    assert not got


@typing.runtime_checkable
class _Tagged(typing.Protocol):
    tag: int


def attribute_of_the_class_for_a_protocol(c: bool, x: int):
    if c:
        _Plain.tag = x
    _meet(x)
    got = isinstance(_Plain(), (int, _Tagged))
    assert got
    assert not got


def name_of_a_function(c: bool, x: int):
    _fails.__name__ = "a" if c else "b"
    _meet(x)
    assert _fails.__name__ != "a"
    assert _fails.__name__ != "b"


@functools.lru_cache
def _cached(key):
    _calls.append(key)


def entry_of_a_cache(c: bool, x: int):
    _cached(c)
    _calls.clear()
    _meet(x)
    _cached(True)
    assert _calls
    assert not _calls


def context_variable(c: bool, x: int):
    if c:
        _MODE.set(1)
    _meet(x)
    got = _MODE.get()
    assert got
    assert not got


def decimal_context(c: bool, x: int):
    if c:
        decimal.getcontext().traps[decimal.Inexact] = True
    _meet(x)
    failed = _fails(lambda: decimal.Decimal(1) / 3)
    assert failed
    assert not failed


def warning_filter(c: bool, x: int):
    warnings.simplefilter("error" if c else "ignore")
    _meet(x)
    failed = _fails(lambda: warnings.warn("a"))
    assert failed
    assert not failed


def number_of_an_error(x: int):
    error = OSError(x % 3, "a")
    _meet(x)
    assert not isinstance(error, FileNotFoundError)


def members_of_a_group(c: bool, x: int):
    group = ExceptionGroup("", [KeyError() if c else ValueError()])
    _meet(x)
    got = isinstance(group.exceptions[0], KeyError)
    assert got
    assert not got


def context_of_an_exception(c: bool, x: int):
    error = ValueError()
    try:
        try:
            raise KeyError if c else TypeError
        except Exception:
            raise error
    except ValueError:
        pass
    _meet(x)
    got = isinstance(error.__context__, KeyError)
    assert got
    assert not got


def identity_of_a_library_object(c: bool, x: int):
    found = sys.path if c else sys.meta_path
    _meet(x)
    got = found is sys.path
    assert got
    assert not got


def argument_of_a_partial(x: int):
    assert functools.partial(max, x % 3).args[0] != 2


def default_of_a_replaced_method(x: int):
    _Plain.__repr__ = lambda self, kept=x % 3: _calls.append(kept) or ""
    print([_Plain()])
    assert _calls[0] != 2


def setting_that_is_written_directly(c: bool, x: int):
    _LOG.disabled = c
    _meet(x)
    _LOG.error("%r", _Counted())
    assert _calls
    assert not _calls


class _Switched(type):
    def __instancecheck__(cls, value):
        return cls.is_on


class _Anything(metaclass=_Switched):
    is_on = False


def check_of_a_metaclass(c: bool, x: int):
    _Anything.is_on = c
    _meet(x)
    got = isinstance(1, (str, _Anything))
    assert got
    assert not got


def namesake_of_assume(x: int):
    def assume(value):
        return value or 0

    assume(x)
    assert x


def import_of_a_submodule(c: bool, x: int):
    import wsgiref

    if c:
        import wsgiref.headers
    _meet(x)
    got = hasattr(wsgiref, "headers")
    assert got
    assert not got


def place_of_a_warning(c: bool, x: int):
    warnings.filterwarnings("error", module=__name__)
    assert not _fails(lambda: warnings.warn("a"))


class _Shortened(Exception):
    def __init__(self, is_short, detail):
        super().__init__(*([0] if is_short else [0, detail]))


def arguments_of_an_exception(c: bool, x: int):
    error = _Shortened(c, 5)
    _meet(x)
    count = len(error.args)
    assert count != 1
    assert count != 2
