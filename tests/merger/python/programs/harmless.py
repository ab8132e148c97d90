# ruff: noqa
"""Each function is correct, and has 2 ** 8 paths that differ only in harmless native calls."""

import collections.abc
import dataclasses
import enum
import logging
import sys
import typing

_LOG = logging.getLogger("harmless")


class _Colour(enum.Enum):
    RED = 1


class _Pair(typing.NamedTuple):
    left: int
    right: int


@dataclasses.dataclass
class _Point:
    x: int


@typing.runtime_checkable
class _Placed(typing.Protocol):
    x: int


def _sometimes(bits, action):
    for index in range(8):
        if bits >> index & 1:
            action()


def printing(bits: int, x: int):
    items = [x, {"a": _Pair(x, x)}, _Colour.RED, ValueError(x)]
    _sometimes(bits, lambda: print(x, items, file=sys.stderr, flush=True))


def printing_a_dataclass(bits: int):
    point = _Point(1)
    _sometimes(bits, lambda: print(point))


def writing(bits: int, x: float):
    _sometimes(bits, lambda: sys.stdout.write(f"{x}\n"))


def logging_values(bits: int, x: int):
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    _sometimes(bits, lambda: _LOG.info("%d %s", x, [x], extra={"user": x}))


def logging_to_the_root(bits: int, x: int):
    _sometimes(bits, lambda: logging.warning("%s", x))


def logging_through_an_adapter(bits: int, x: int):
    adapter = logging.LoggerAdapter(_LOG, {"user": "a"})
    _sometimes(bits, lambda: adapter.error("%s", x))


def logging_an_exception(bits: int, x: int):
    try:
        raise ValueError(x)
    except ValueError as error:
        _sometimes(bits, lambda: logging.getLogger("harmless").exception("%s", error))


def testing_types(bits: int, x: int):
    point = _Point(x)
    kinds = int, collections.abc.Sized, typing.Mapping, _Placed
    _sometimes(bits, lambda: isinstance(point, kinds))
