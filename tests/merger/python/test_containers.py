"""The models of lists, tuples, dicts, sets and ranges against CPython.

Each function applies one operation to containers of symbolic numbers, at symbolic places. Running
every input natively gives the results that can occur; the search must reach exactly those.
"""

import itertools
import random

import pytest

from merger import Options, check

OPERATIONS = [
    "items[i]",
    "pair[i]",
    "['ab', 'cd', 'ef'][i] == 'cd'",
    "[None, x, 'a'][i] == y",
    "store(items, i, y)",
    "remove(items, i)",
    "items.pop(i) + 7 * len(items)",
    "items.pop()",
    "items.insert(i, y)",
    "items.append(y)",
    "items.clear()",
    "total(items[i:])",
    "total(items[:i:-1])",
    "total(items[::i])",
    "total(items + [y]) + total(pair + pair)",
    "total(items * i)",
    "total(tuple(items))",
    "y in items",
    "table[i]",
    "store(table, i, y)",
    "remove(table, i)",
    "i in table",
    "{(x, 1): 4, (y, 1): 5}[0, 1]",
    "len({x, y, i})",
    "keys.add(i)",
    "keys.discard(i)",
    "i in frozenset(keys)",
    "total(range(x, i))",
    "total(range(2, -2, i))",
    "bool(range(i, y))",
    "next(iter(range(i)), 9)",
]

HELPERS = """
def store(container, key, value):
    container[key] = value

def remove(container, key):
    del container[key]

def total(values):
    result = 0
    for value in values:
        result = 3 * result + value + 1
    return result
"""

BODY = """
def case_{number}(a: int, b: int, c: int):
    i, x, y = a % 7 - 3, b % 2, c % 2
    items, pair, table, keys = {items}, (y, 5), {table}, {{x, 2}}
    try:
        result = {operation}
    except IndexError:
        result = 50
    except KeyError:
        result = 60
    except ValueError:
        result = 70
    seen = (result or 0) + 100 * total(items) + 10**4 * total(table.values()) + 10**6 * len(keys)
"""


@pytest.mark.parametrize("part", range(4))
@pytest.mark.slow
def test_the_search_reaches_the_results_that_cpython_gives(part, tmp_path):
    chance = random.Random(part)
    source, expected = HELPERS.replace("def ", "def _"), set()
    for number, operation in list(enumerate(OPERATIONS))[part::4]:
        items = "[" + ", ".join(chance.sample(["x", "y", "2"], 3)) + "]"
        table = "{" + ", ".join(chance.sample(["x: 1", "2: y", "1: 3"], 3)) + "}"
        body = BODY.format(number=number, operation=operation, items=items, table=table)
        for name in ("store", "remove", "total"):
            body = body.replace(f"{name}(", f"_{name}(")
        space = {}
        exec(HELPERS.replace("def ", "def _") + body + "    return seen\n", space)
        inputs = itertools.product(range(7), range(2), range(2))
        results = sorted({space[f"case_{number}"](*each) for each in inputs})
        source += body
        for result in results:
            source += f"    assert seen != {result}\n"
            expected.add(source.count("\n"))
        source += "    assert False\n"
    (tmp_path / "cases.py").write_text(source)

    report = check(tmp_path / "cases.py", Options(time_limit=300, no_native=True))

    assert report.incomplete_because == ()
    assert {finding.line for finding in report.findings} == expected
