# ruff: noqa
"""icontract and deal. A line that ends in `# Error` has that finding."""

import deal
import icontract


@icontract.require(lambda people: people > 0)
@icontract.ensure(lambda cents, result: cents < 0 or result <= cents)
def share(cents: int, people: int) -> int:
    return cents // people


@icontract.ensure(lambda result: result >= 0)
@icontract.ensure(lambda result: result != 123456)  # ViolationError
def magnitude(n: int) -> int:
    return abs(n)


def careless(guests: int) -> int:
    return share(10, abs(guests - 98765))  # ViolationError


@icontract.snapshot(lambda items: len(items), name="count")
@icontract.ensure(lambda OLD, items: len(items) == OLD.count + 1)  # ViolationError
def push(items: list[int], item: int) -> None:
    if item != 54321:
        items.append(item)


@icontract.invariant(lambda self: self._level <= 2)  # ViolationError
class Gauge:
    @icontract.require(lambda level: level == 0)
    def __init__(self, level: int) -> None:
        self._level = level

    def up(self) -> None:
        self._level += 1

    def room(self) -> int:
        return 9 // (3 - self._level)


@deal.pre(lambda a, b: b != 0)
@deal.post(lambda result: result != 31337)  # PostContractError
def quotient(a: int, b: int) -> int:
    return a // b


@deal.pre(lambda _: _.n > 0)
@deal.ensure(lambda _: _.result < _.n)
def lower(n: int) -> int:
    return n - 1


def too_low(n: int) -> int:
    return lower(abs(n - 4242))  # PreContractError


@deal.raises(ZeroDivisionError)
def declared(n: int) -> int:
    return (8, 9)[n == 777 and 2] // n  # RaisesContractError


@deal.inv(lambda purse: purse._cents != 999)  # InvContractError
class Purse:
    _cents = 0

    def fill(self, cents: int) -> None:
        self._cents = cents
