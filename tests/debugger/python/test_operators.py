"""The tracer's choice among models, the prelude and native code never changes a result."""

import time

from merger import Options
from merger.checking.python.session import open_session
from merger.debugger.python.protocol import Event
from merger.debugger.python.session import Prefix

COMPARISON = """
import collections, operator

Pair = collections.namedtuple("Pair", "left right")
class Longer(list): pass
class Plain: pass

NAMES = "eq ne lt ge add mul and_ or_ sub xor iadd imul iand ior isub ixor".split()
MAKERS = [
    lambda: [1, 2], lambda: (1, 2), lambda: Pair(1, 3), lambda: {1: 2}, lambda: {1, 2},
    lambda: frozenset({2}), lambda: range(1, 3), lambda: 2, lambda: Longer([1, 2]), Plain,
    lambda: collections.UserList([1, 2]), lambda: collections.OrderedDict({1: 2}),
]

def outcome(name, left, right):
    a = left()
    try:
        result = getattr(operator, name)(a, right())
    except TypeError:
        return "TypeError"
    return repr((result, result is a))

CASES = [(name, left, right) for name in NAMES for left in MAKERS[:8] for right in MAKERS]
ROWS = [(case, outcome(*case)) for case in CASES]  # an import is not traced

def differences():
    wrong = [(case[0], real) for case, real in ROWS if outcome(*case) != real]
    return f"{wrong} of {len(ROWS)}"
"""


def test_operators_on_containers_give_what_cpythons_do(tmp_path):
    """No engine reads the journal, which makes it cheap to try every pair."""
    (tmp_path / "compared.py").write_text(COMPARISON)
    with open_session(f"{tmp_path}/compared.py:differences", Options()) as (session, _):
        (entry,) = session.wait_until_ready(time.monotonic() + 600)
        assert session.prepare(entry) is None
        session.timeout = 600
        session.start([], Prefix(), ())
        while isinstance(record := session.next(), Event) or record[0] == "cover":
            last = record if isinstance(record, Event) else None
        assert (record, last.seen) == (("ended",), ("[] of 1536",))
