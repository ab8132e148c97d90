# ruff: noqa
"""Types that no annotation gives. `# Error` marks a finding, and `# doubt` a doubtful failure."""

import re

_WORD = re.compile("a")


def initials(name):
    return name and name.split(" ")[-1][0]  # IndexError


def sphinx(count):
    """:param float count: how many"""
    return [1, 2][count > 0] << count  # TypeError


def google(rows):
    """Args:
    rows (list of int): the rows
    """
    return len(rows) and 1 // sum(rows)  # ZeroDivisionError


def numpy_style(mode):
    """Parameters
    ----------
    mode : {'r', 'w'}
    """
    return {"r": 0, "w": 1}[mode]


def commented(data):
    # type: (bytes) -> int
    return max(data)  # ValueError


def doctested(value):
    """
    >>> doctested(b"x")
    120
    >>> doctested(None)
    Traceback (most recent call last):
    """
    return min(value)  # ValueError


def settings(config):
    return 60 // config["requests_per_minute"]  # ZeroDivisionError


def point(pair):
    return pair[0] + pair[1]


def no_match(text):
    return _WORD.match(text).end()  # AttributeError


def own_fault(name):
    return name.strip() and "length " + len(name)  # TypeError


def mapped(function):
    return 1 // function(2)  # ZeroDivisionError


def looked_up(table, key):
    return table[key.lower()]  # doubt


def unknown_object(thing):
    return 1 // thing.weight_of(3)  # doubt


def anything(code):
    return {"a": 1}[code] if code else int(code, 2)  # doubt


def checked_type(value):
    assert isinstance(value, str) or value + 1 < 0  # doubt


def forwards(*args):
    return point(*args[:0])  # doubt


class SizeMixin:
    def half(self):
        return self.size // 2  # doubt
