# ruff: noqa
"""What a value does not show: how a table came to be, and how long a number is in decimal."""


def _meet(x):
    if x > 0:
        pass


def key_added_again(again: bool, x: int):
    table = {"a": 1}
    keys = iter(table)
    next(keys)
    if again:
        del table["a"]
    table["a"] = 1
    _meet(x)
    return next(keys, None)  # ends: RuntimeError gap


def keys_renamed(table: dict[int, int]):
    for key in table:  # ends: RuntimeError gap
        table[key] = table.pop(key)


def element_replaced(again: bool):
    items = {1}
    for each in items:  # ends: gap
        if again and each == 1:
            items.remove(1)
            items.add(2)


def key_replaced_backwards(again: bool):
    table = {1: 1, 2: 2}
    for key in reversed(table):  # ends: gap
        if again and key == 2:
            table[3] = table.pop(1)


def layout_of_a_set(wide: bool, x: int):
    items = set()
    items.add(1)
    items.add(8)
    for each in (2, 3, 4) if wide else (2, 2, 2):
        items.add(each)
        if not wide:
            items.remove(each)
    items -= {2, 3, 4}
    _meet(x)
    assert items.pop() == 8  # ends: AssertionError


class _Bare:
    pass


def order_of_attributes(forwards: bool, x: int):
    made = _Bare()
    for name in "ab" if forwards else "ba":
        setattr(made, name, 1)
    _meet(x)
    assert list(made.__getstate__()) == ["b", "a"]  # ends: AssertionError


def values_replaced(table: dict[int, int], extra: bool):
    if extra:
        table[7] = table.pop(7, 0)
    for key in table:
        table[key] += 1
    for key in list(table):
        table[key] = table.pop(key)


def long_power(n: int):
    if 0 <= n <= 5000:
        return str(10**n)  # ends: ValueError gap


def long_constant(large: bool, x: int):
    number = 10**4300 if large else 1
    _meet(x)
    print(number)  # ends: ValueError


def long_product(n: int):
    return f"{n * 10**4290:>9}"  # ends: ValueError


def long_item(n: int):
    return repr({"a": [n * 10**4290]})  # ends: ValueError


def short_enough(n: int, m: int):
    print(n * m, n ^ m, n**3, [n // 7])
    if 0 <= m <= 100:
        print(2**m, "%d" % 10**m, hex(n * 10**4290))
