"""Tests contracts around calls, so that their conditions are followed like the target's code.

A condition takes the `values` of one call: its arguments by name, and under the names below what
else there is to know.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MethodType
from typing import Any

from merger.debugger.python.prelude.makers import Maker, maker
from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.primitives import assume, leave_out, untraced

RESULT, ERROR, GIVEN, NAMED = "__return__", "__error__", "_ARGS", "_KWARGS"
Values = dict[str, Any]
Reader = Callable[[Values], Any]
Function = Callable[..., Any]
_TOKEN = "__busy__"
_EVALUATING = object()
_SCALARS = (int, str, bool, float, bytes, type(None))

_busy: list[object] = []
"""What is in progress, and is not checked again meanwhile: conditions, functions and objects."""
_broken: list[BaseException] = []


class Clause:
    """`fail` makes its exception. One that `is_stated` is tested by nothing but merger."""

    def __init__(self, number: int, holds: Reader, fail: Reader, is_stated: bool) -> None:
        self.number, self.holds, self.fail, self.is_stated = number, holds, fail, is_stated


class Contract:
    """`bind` takes the arguments of a call and gives its values. `function` is the key of the one
    that has the contract, which has either `invariants` or the other kinds of condition."""

    def __init__(self, bind: Callable[..., Values], function: str) -> None:
        self.bind, self.function = bind, function
        self.groups: list[list[Clause]] = []
        """The preconditions. One group has to hold as a whole."""
        self.olds: list[tuple[str, Reader]] = []
        self.posts: list[Clause] = []
        self.on_error: list[Clause] = []
        self.invariants: Mapping[type, list[Clause]] = {}
        self.checks_before = self.is_exclusive = False
        """Whether the invariants are tested before the call, and whether recursion is unchecked."""
        self.constructs = False
        """Whether the result is the object that the conditions call `self`."""

    def begin(self, given: Any, named: Any) -> Values | None:
        """None if this call goes unchecked."""
        try:
            values = self.bind(*given, **named)
        except TypeError:
            return None
        values[GIVEN], values[NAMED] = given, named
        token = values["self"] if self.invariants else self if self.is_exclusive else None
        for each in _busy:
            if each is token or each is _EVALUATING:
                return None
        if self.checks_before:
            self.require(invariants_of(self.invariants, token), values)
        if self.groups and (broken := self.unmet(values)):
            self.violate(broken, values)
        for name, capture in self.olds:
            values[name] = _evaluated(capture, values)
        values[_TOKEN] = token
        if token is not None:
            _busy.append(token)
        return values

    def end(self, values: Values, result: Any) -> Any:
        if (token := values[_TOKEN]) is not None:
            _release(token)
        values[RESULT] = result
        if self.constructs:
            values["self"], values[RESULT] = result, None
        if self.invariants:
            self.require(invariants_of(self.invariants, values["self"]), values)
        else:
            self.require(self.posts, values)
        return result

    def failed(self, values: Values, error: BaseException) -> None:
        _release(values[_TOKEN])
        values[ERROR] = error
        if self.on_error and isinstance(error, Exception) and not _is_violation(error):
            self.require(self.on_error, values)

    def unmet(self, values: Values) -> Clause | None:
        broken = None
        for group in self.groups:
            if (broken := self.first_broken(group, values)) is None:
                break
        return broken

    def first_broken(self, clauses: Sequence[Clause], values: Values) -> Clause | None:
        _busy.append(_EVALUATING)
        try:
            for clause in clauses:
                if not clause.holds(values):
                    return clause
            return None
        except Exception as error:
            if clause.is_stated:
                self.note(error, clause)
            raise
        finally:
            _busy.pop()

    def require(self, clauses: Sequence[Clause], values: Values) -> None:
        if (broken := self.first_broken(clauses, values)) is not None:
            self.violate(broken, values)

    def violate(self, clause: Clause, values: Values) -> None:
        error = clause.fail(values)
        self.note(error, clause)
        raise error from values.get(ERROR)

    def note(self, error: BaseException, clause: Clause) -> None:
        _broken.append(error)
        untraced(recording.note_violation, error, clause.number, self.function)


def _release(token: object) -> None:
    """Coroutines need not end in the order in which they began."""
    for at, each in enumerate(_busy):
        if each is token:
            del _busy[at]
            return


def _is_violation(error: BaseException) -> bool:
    return bool(_broken) and _broken[-1] is error


def _evaluated(read: Reader, values: Values) -> Any:
    _busy.append(_EVALUATING)
    try:
        return read(values)
    finally:
        _busy.pop()


def invariants_of(table: Mapping[type, list[Clause]], instance: object) -> list[Clause]:
    for base in type(instance).__mro__:
        if base in table:
            return table[base]
    return []


def checked(function: Function, contract: Contract, is_async: bool = False) -> Function:
    def call(*given: Any, **named: Any) -> Any:
        if (values := contract.begin(given, named)) is None:
            return function(*given, **named)
        try:
            result = function(*given, **named)
        except BaseException as error:
            contract.failed(values, error)
            raise
        return contract.end(values, result)

    async def call_later(*given: Any, **named: Any) -> Any:
        if (values := contract.begin(given, named)) is None:
            return await function(*given, **named)
        try:
            result = await function(*given, **named)
        except BaseException as error:
            contract.failed(values, error)
            raise
        return contract.end(values, result)

    return call_later if is_async else call


def after(first: object, bind: Function) -> Function:
    """For a call that is not given the `first` argument, as that of a class is not."""
    return lambda *given, **named: bind(first, *given, **named)


def only_self(self: object, /, *given: Any, **named: Any) -> Values:
    return {"self": self}


# What a run's own calls have to meet


def admission(contracts: Sequence[Contract]) -> Callable[[Any, Any], None]:
    """Drops the run unless the arguments meet the preconditions."""

    def admit(given: Any, named: Any) -> None:
        for contract in contracts:
            try:
                values = contract.bind(*given, **named)
                values[GIVEN], values[NAMED] = tuple(given), named
                assume(contract.unmet(values) is None)
            except Exception:
                assume(False)

    return admit


@maker
def admitted(draw: Maker, admit: Callable[[Any, Any], None]) -> Any:
    given, named = draw()
    admit(given, named)
    return given, named


@maker
def sound(make: Maker, contract: Contract) -> Any:
    """An object for which the invariants hold."""
    made = make()
    try:
        assume(not contract.first_broken(invariants_of(contract.invariants, made), {"self": made}))
    except Exception:
        assume(False)
    return made


def overseen(function: Function, declared: tuple[type[BaseException], ...]) -> Function:
    """A violation is no declared exception, and the target must not make it vanish."""

    def run(*given: Any) -> Any:
        _broken.clear()
        try:
            return function(*given)
        except BaseException as error:
            if _broken and _broken[0] is error:
                _broken.clear()
                raise
            is_check = isinstance(error, AssertionError) and AssertionError not in declared
            if is_check or not isinstance(error, declared):
                raise
            return None
        finally:
            if _broken:
                leave_out("the exception of a broken contract was caught")

    return run


# How conditions take their values


class Attributes:
    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


def as_attributes(readers: Sequence[tuple[str, Reader]]) -> Reader:
    def read(values: Values) -> Attributes:
        made = Attributes()
        for name, each in readers:
            setattr(made, name, each(values))
        return made

    return read


def value_of(name: str) -> Reader:
    return lambda values: values[name]


def copied(read: Reader, deepcopy: Function) -> Reader:
    def copy(value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if kind is list or kind is tuple:
            return kind([copy(item) for item in value])
        if kind is dict:
            return {key: copy(value[key]) for key in value}
        return kind(value) if kind is set or kind is frozenset else deepcopy(value)

    return lambda values: copy(read(values))


def new_error(kind: type[BaseException], message: str) -> Reader:
    """Without a library's initialiser, which would run for real."""
    if kind.__init__ is AssertionError.__init__:
        return lambda values: kind(message)
    return lambda values: kind.__new__(kind, message)


def of_deal(test: Function, takes: Reader | str) -> Reader:
    """A text is deal's way to give the reason for a failure."""

    def read(values: Values) -> Any:
        if takes == "arguments":
            answer = test(*values[GIVEN], **values[NAMED])
        elif takes == "arguments and result":
            answer = test(*values[GIVEN], **values[NAMED], result=values[RESULT])
        else:
            assert callable(takes)
            answer = test(takes(values))
        return type(answer) is not str and bool(answer)

    return read


def raised_among(kinds: Sequence[type]) -> Reader:
    return lambda values: type(values[ERROR]) in kinds


def if_raised(kind: type, read: Reader) -> Reader:
    return lambda values: type(values[ERROR]) is not kind or read(values)


def deal_accessors(contract: Contract) -> tuple[Function, Function]:
    """`__getattribute__` and `__setattr__` of a class with deal's invariants."""

    def validate(instance: object) -> None:
        if not (_busy and _busy[-1] is _EVALUATING):
            contract.require(invariants_of(contract.invariants, instance), {"self": instance})

    def get(self: object, name: str) -> Any:
        found = object.__getattribute__(self, name)
        if type(found) is not MethodType:
            return found

        def method(*given: Any, **named: Any) -> Any:
            validate(self)
            result = found(*given, **named)
            validate(self)
            return result

        return method

    def put(self: object, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        validate(self)

    return get, put


def with_gap(reason: str, function: Function) -> Function:
    def call(*given: Any, **named: Any) -> Any:
        leave_out(reason)
        return function(*given, **named)

    return call
