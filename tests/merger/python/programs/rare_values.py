# ruff: noqa
"""Legal inputs that are easily left out. A line that ends in `# Error` has that finding."""

import decimal
import enum
import io
from collections import deque
from collections.abc import Generator
from datetime import timezone
from typing import Annotated

import pydantic
from annotated_types import Gt, MinLen

decimal.getcontext().prec = 3


def unrounded(price: decimal.Decimal) -> None:
    if price.is_finite():
        assert price != decimal.Decimal("123.45")  # AssertionError


def long_queue(queue: deque[bool]) -> None:
    assert queue.maxlen != 100  # AssertionError


def used_stream(stream: io.StringIO) -> None:  # gap: only some values of StringIO
    assert stream.tell() == 0


def named_zone(zone: timezone) -> None:  # gap: only some values of timezone
    assert zone.tzname


def delegating(parts: Generator[bool, None, int]) -> Generator[bool, None, int]:
    total = yield from parts
    return 1 // (total - 7)  # ZeroDivisionError


class _Code(enum.Enum):
    pass


class _Failure(_Code):
    pass


class _Refusal(_Failure):
    FORBIDDEN = 403


class _Success(_Code):
    FINE = 200


def deep_member(code: _Code) -> None:
    assert code.value != 403  # AssertionError


def unfit_default(people: Annotated[int, Gt(0)] = 0) -> int:
    return 1 // people  # ZeroDivisionError


def two_least_lengths(word: Annotated[str, MinLen(5), MinLen(1)] | None) -> None:
    assert word is None  # AssertionError


class _Order(pydantic.BaseModel):  # gap: the defaults of _Order
    units: int = pydantic.Field(default=0, gt=0)  # gap: _Order has no model


def unvalidated_default(order: _Order) -> int:
    return 1 // order.units  # ZeroDivisionError


class _Open(pydantic.BaseModel, extra="allow"):  # gap: _Open was not given extra fields
    size: int


def extra_fields(model: _Open) -> int:
    return model.size


def prose(key: int) -> int:
    """
    raises: ValueError at most, and never a LookupError
    """
    return {1: 2}[key]  # KeyError
