"""Turns a seed into a program whose assertions few inputs break, or only just none."""

import functools
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import product
from random import Random

from tests.merger.random_python.library import LIBRARY
from tests.merger.random_python.oracle import reachable_failures, run_every_input, signature
from tests.merger.random_python.sequences import SEQUENCES
from tests.merger.random_python.states import COUNTERS, STATES, State

_MOST_LINES = 170
_CONDITIONS = ("a", "b", "c", "not a", "not b", "a and c", "b or c", "a != b", "n", "not n")
_CONDITIONS += ("m == 1", "m > 0", "m < 2", "m == n")
_PROBE = re.compile(r"probe\((\d+), \((.*)\), \((.*)\)\)$", re.MULTILINE)

# A word in capitals is drawn anew at each place: see `_Draft.fill`.
_SHAPES = (
    "if TEST:\n    BLOCK",
    "if TEST:\n    BLOCK",
    "if TEST:\n    BLOCK\nelse:\n    BLOCK",
    "if TEST:\n    BLOCK\nelif TEST:\n    BLOCK",
    "match m:\n    case 0:\n        BLOCK\n    case 1 if TEST:\n        BLOCK",
    "for _ in range(m):\n    BLOCK",
    "for turn in range(3):\n    if turn == m:\n        break\n    BLOCK",
    "for _ in range(2):\n    if TEST:\n        continue\n    BLOCK\n    if TEST:\n        break\n"
    "else:\n    BLOCK",
    "left = m\nwhile left:\n    left -= 1\n    CHANGE\n    if TEST:\n        break",
    "try:\n    HAZARD\n    BLOCK\nexcept Exception:\n    BLOCK",
    "try:\n    HAZARD\nexcept LookupError:\n    CHANGE\nelse:\n    CHANGE\nfinally:\n    BLOCK",
    "try:\n    if TEST:\n        raise Stop\n    BLOCK\nexcept Stop:\n    BLOCK",
    "for _ in range(2):\n    try:\n        if TEST:\n            break\n        CHANGE\n"
    "    finally:\n        BLOCK",
    "for _ in range(2):\n    try:\n        HAZARD\n    finally:\n        if TEST:\n"
    "            break",
    "try:\n    if TEST and TEST:\n        return 1\n    CHANGE\nfinally:\n    CHANGE\n    CHECK",
    "with Shield(TEST):\n    HAZARD\n    BLOCK",
    "with Shield(TEST):\n    if TEST:\n        raise Stop\n    BLOCK",
)
_COUNTING_SHAPES = (
    *_SHAPES[:4],
    "for _ in range(4):\n    if TEST:\n        CHANGE",
    "for _ in range(m + n):\n    BLOCK",
    "for _ in range(18):\n    CHANGE",
    "fuel = 15 + m\nwhile fuel > 0:\n    fuel -= 1\n    CHANGE",
    "phase = 0\nwhile True:\n    phase = (phase + 3) % 7\n    CHANGE\n    if phase == m:\n"
    "        break",
)
_DETOUR = "if INPUT:\n    print('detour')"
_SUPPORT = {
    "Stop": "class Stop(Exception):\n    pass",
    "Shield": """\
class Shield:
    def __init__(self, swallows):
        self.swallows = swallows

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        return self.swallows""",
}


@functools.cache
def generate(seed: int, family: str = "states") -> str:
    random, counts = Random(seed), family == "counters"
    fewest_bugs = random.choice([0, 2, 2, 3, 3, 3])
    while True:
        source = _Draft(random, *_material(random, family)).program()
        if source.count("\n") > _MOST_LINES:
            continue
        source = _fitted(random, source, bounds=counts)
        # If most inputs fail early, little is left to merge.
        runs = run_every_input(source)
        unharmed = sum(run.failure is None for run in runs)
        if unharmed >= len(runs) // 3 and len(reachable_failures(source)) >= fewest_bugs:
            return source


def _material(random: Random, family: str) -> tuple[list[State], Sequence[str]]:
    count = random.randint(2, 3)
    if family == "counters":
        return random.sample(COUNTERS, count), _COUNTING_SHAPES
    if family == "sequences":
        return random.sample(SEQUENCES, count), [shape for shape in _SHAPES if "with " not in shape]
    native = random.choice([0, 1, 1, 2])
    return [*random.sample(LIBRARY, native), *random.sample(STATES, count - native)], _SHAPES


class _Draft:
    """A program with a call of `probe` in the place of each assertion."""

    def __init__(self, random: Random, states: Sequence[State], shapes: Sequence[str]) -> None:
        self._random, self._shapes, self._checks = random, shapes, 0
        self._states = states
        self._nested = _SHAPES if shapes is _COUNTING_SHAPES else shapes

    def program(self) -> str:
        random = self._random
        parts = []
        for _ in range(random.randint(4, 6)):
            parts += [random.choice(self._shapes), *[_DETOUR] * (random.random() < 0.4)]
            parts += random.choice([[], [], ["CHANGE"], ["CHECK"]])
        parts += [_DETOUR, "CHECK", "CHECK", "HAZARD", "CHECK", "HAZARD"]
        setup = [state.setup for state in self._states if state.setup]
        body = "\n".join([*setup, *(self.fill(part, 0) for part in parts)])
        top = [state.module for state in self._states if state.module]
        top += [text for name, text in _SUPPORT.items() if name in body]
        heading = signature(max(state.parameter for state in self._states))
        return "\n\n".join([*top, f"{heading}\n{textwrap.indent(body, '    ')}\n"])

    def fill(self, shape: str, depth: int) -> str:
        def statement(match: re.Match[str]) -> str:
            return textwrap.indent(self._statement(match[2], depth), match[1])

        shape = re.sub("INPUT", lambda _: self._random.choice(_CONDITIONS), shape)
        shape = re.sub("TEST", lambda _: self._test(), shape)
        return re.sub(r"^( *)(BLOCK|CHANGE|HAZARD|CHECK)$", statement, shape, flags=re.MULTILINE)

    def _test(self) -> str:
        random = self._random
        if random.random() < 0.75:
            return random.choice(_CONDITIONS)
        return f"{self._reading()} {random.choice(['==', '>', '!='])} {random.randrange(3)}"

    def _reading(self) -> str:
        return self._random.choice(self._random.choice(self._states).readings)

    def _statement(self, word: str, depth: int) -> str:
        random = self._random
        state = random.choice(self._states)
        if word == "BLOCK":
            nested = depth == 0 and random.random() < 0.2
            simple = ["CHANGE", "CHANGE", "CHANGE", "CHANGE\nCHANGE", "CHANGE\nCHECK"]
            return self.fill(random.choice(self._nested if nested else simple), depth + 1)
        if word == "CHECK":
            self._checks += 1
            other = self._reading() if random.random() < 0.6 else random.choice("abcmn")
            return f"probe({self._checks}, ({self._reading()}), ({other}))"
        if word == "HAZARD" and state.hazards:
            return random.choice(state.hazards)
        values = {"{k}": "012", "{v}": "012mn"}
        change = random.choice(state.changes)
        return re.sub(r"\{[kv]\}", lambda match: random.choice(values[match[0]]), change)


def _fitted(random: Random, source: str, bounds: bool) -> str:
    """Each assertion forbids a pair of values: the rarest that occurs, or one that never does
    although each half does. They are fitted in order, since an earlier one ends some runs.
    With `bounds`, half of them instead limit a value to about its highest."""
    while probe := _PROBE.search(source):
        runs = run_every_input(source)
        seen = Counter(
            (int(first), int(second))
            for run in runs
            for number, first, second in run.probes
            if number == int(probe[1])
        )
        firsts, seconds = (sorted({pair[side] for pair in seen}) for side in (0, 1))
        unseen = [pair for pair in product(firsts, seconds) if pair not in seen]
        rarest = min(seen, key=seen.__getitem__, default=None)
        if rarest and seen[rarest] <= len(runs) // 6 and (not unseen or random.random() < 0.6):
            pair = rarest
        else:
            pair = random.choice(unseen or [(max(firsts, default=0) + 1, min(seconds, default=0))])
        check = f"assert {probe[2]} != {pair[0]} or {probe[3]} != {pair[1]}"
        if bounds and random.random() < 0.5:
            check = f"assert {probe[2]} {random.choice(['<', '<='])} {max(firsts, default=0)}"
        source = source[: probe.start()] + check + source[probe.end() :]
    return source
