"""Each case is run for real, and its exception is judged as a finding."""

import textwrap
import traceback
from pathlib import Path

import pytest

from merger.findings.finding import Frame, Witness
from merger.python.triage.documented import mentions
from merger.python.triage.judging import Triage
from tests.merger.reports.samples import finding

LIBRARY = '''\
import argparse, datetime, itertools, re
RATES = {"eu": 7}

def lookup(key):
    """Gives a rate.

    :raises LookupError: if there is none
    """
    return RATES[key]

def rate(key):
    return lookup(key)

def upper_rate(key):
    return lookup(key.upper())

def tested(text):
    return text[0]

def untested(text):
    return text[0]

def number(text):
    """The number in a text."""
    return int(text)

def digits(text):
    """The number in a text, or 0."""
    if not text.isdigit():
        return 0
    return int(text)

def year(text):
    """The year in a text."""
    return int(text[:4])

def lenient(value):
    """A number, or 0."""
    try:
        return int(value)
    except ValueError:
        return 0

def shown(value, form="%d"):
    return form % value

def warning(text):
    return ("bad: " + text + " %d") % 1

def find(text, pattern):
    return re.search(pattern, text)

def read(path):
    return open(path).read()

def tenth(value):
    return round(value / 10)

def days(text):
    return datetime.timedelta(int(text[1:]))

def half(count):
    """Half of a count."""
    assert count >= 0
    count //= 2
    assert count != 3
    return count

def share(total, people):
    """What each one pays."""
    return total // people

def price(cents, region="eu", *, digits=2):
    return f"{cents * RATES[region.lower()]:.{digits}f}"

def step(tokens):
    return tokens[0]

def parse(text):
    return step(text.split())

class Stack:
    """Last in, first out."""

    def __init__(self):
        self.items = []

    def pop(self):
        return self.items.pop()

    def top(self):
        return self.items[-1]

    def at(self, index):
        return self.items[index]

def start(text, width=2):
    return text[:width]

class Parser: pass

class Reader(Parser):
    def handle_tag(self, parts):
        return parts[0]

class Cart(dict):
    def do_add(self, parts):
        return parts[0]

    def __setstate__(self, state):
        self.total = state[0]

def accented(text):
    return text.encode("no such thing")

def first(items, count):
    """The first few."""
    return list(itertools.islice(items, count * 2))

def command(arguments):
    return arguments.name

def total(order):
    """Of an order with a price."""
    return order["price"]

def made(parts):
    return share(*parts)

def fields(text, mark=","):
    return text.split(mark)

def noon(year, month, day):
    """Of that day."""
    hour = 12
    return datetime.datetime(year, month, day, hour)

class SizeMixin:
    def size(self):
        return len(self.items)
'''
TESTS = """\
def test_empty():
    with pytest.raises((IndexError, TypeError)):
        shop.tested("")
    with pytest.raises(KeyError):
        shop.untested("")
"""
CASES = {
    "lookup('x')": "the documentation of lookup",
    "rate('x')": "the documentation of lookup",
    "upper_rate('eu')": "",
    "tested('')": "the test at tests/test_shop.py:2 expects IndexError",
    "untested('')": "",
    "number('x')": "int rejects what the caller has passed for text",
    "digits('²')": "",
    "year('x')": "",
    "lenient(float('inf'))": "",
    "shown(1, '')": "the caller's `form`",
    "warning('%')": "",
    "find('', '(')": "the caller's `pattern`",
    "read('gone')": "it reports on the surroundings",
    "tenth(float('nan'))": "it needs a NaN",
    "tenth(10 ** 400 + 10000)": "it needs a NaN",
    "days('P9999999999')": "",
    "half(-1)": "the assertion checks",
    "half(6)": "",
    "share(1, 0)": "",
    "price(1, 'X')": "'X' is no choice for `region`",
    "price(1, digits=-1)": "it needs a negative `digits`",
    "step([])": "step is neither documented nor exported",
    "parse('')": "",
    "Stack().pop()": "Python's own `pop`",
    "Stack().top()": "",
    "Stack().at(0)": "there is no item for `index`",
    "start('a', 1.5)": "start has no annotations",
    "Reader().handle_tag([])": "handle_tag is for its base class",
    "Cart().do_add([])": "",
    "Cart().__setstate__(())": "__setstate__ is for pickle",
    "accented('')": "",
    "first([], -1)": "it needs a size",
    "command(argparse.Namespace())": "the caller's `arguments` lacks",
    "total({})": "the caller's `order` lacks",
    "made([])": "the caller's `parts` does not fit",
    "fields('a', '')": "it needs an empty `mark`",
    "noon(0, 0, 0)": "datetime rejects what the caller has passed for year, month, day",
    "SizeMixin().size()": "SizeMixin is meant to be subclassed",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "src/shop", "tests":
        Path(folder).mkdir(parents=True)
    Path("src/shop/__init__.py").write_text("from shop.parts import Stack, parse, rate\n")
    Path("src/shop/parts.py").write_text(LIBRARY)
    Path("tests/test_shop.py").write_text(TESTS)


def doubt(code, file="src/shop/parts.py", is_named=False):
    space = {}
    exec(compile(Path(file).read_text(), file, "exec"), space)
    with pytest.raises(Exception) as raised:
        exec(code, space)
    frames = [it for it in traceback.extract_tb(raised.tb) if it.filename == file][::-1]
    found = finding(
        kind=raised.type.__name__,
        message=str(raised.value),
        file=file,
        line=frames[0].lineno,
        column=frames[0].colno + 1,
        stack=tuple(Frame(it.name, file, it.lineno) for it in frames),
        input=Witness(code=code),
    )
    return Triage(is_named).judged(found).doubt


@pytest.mark.parametrize(("code", "start"), CASES.items())
def test_in_a_package(code, start):
    said = doubt(code)
    assert said.startswith(start) and bool(said) == bool(start), said


def test_a_lone_module_has_only_its_documentation_and_its_tests():
    Path("lone.py").write_text(LIBRARY)
    doubtful = [code for code in CASES if doubt(code, "lone.py")]
    assert doubtful == ["lookup('x')", "rate('x')", "tested('')"]


def test_an_entry_that_is_named_counts_as_public():
    assert not doubt("step([])", is_named=True)


def test_emitted_tests_excuse_nothing():
    Path("tests/test_shop.py").write_text(f"# Written by merger (format 1)\n{TESTS}")
    assert not doubt("tested('')")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Raises KeyError if it is missing.", True),
        ("If it is not there, a KeyError is raised.", True),
        ("If it is not found raise :exc:`KeyError`.", True),
        ("Raises:\n    ValueError: if it is odd.\n    KeyError: if it is missing.", True),
        ("Raises\n------\nKeyError\n    If it is missing.", True),
        (">>> f(1)\nTraceback (most recent call last):\n  ...\nKeyError: 1", True),
        (":raises: ValueError, KeyError", True),
        ("Never raises KeyError.", False),
        ("Returns None instead of raising a KeyError.", False),
        ("It does not raise `KeyError`.", False),
        ("A KeyError is never raised.", False),
        ("Raises ValueError. A KeyError means a bug.", False),
        ("Raises MonkeyKeyError.", False),
    ],
)
def test_what_a_docstring_says(text, expected):
    assert mentions(textwrap.dedent(text), {"KeyError"}) == expected
