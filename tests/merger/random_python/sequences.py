"""Pieces of state that joining describes whole. Lengths, items and types differ between paths.

The templates are those of `states`.
"""

from tests.merger.random_python.states import State

SEQUENCES = (
    State(
        "xs = [2, 0]\nalias = xs",
        (
            "xs.append({v})",
            "alias.insert({v}, {k})",
            "xs = xs[{v}:]",
            "alias = xs[::-1]",
            "xs += alias[:{v}]",
            "xs = [x + 1 for x in xs if x != {v}]",
            "del alias[:1]",
            "xs.reverse()",
            "alias = xs",
        ),
        ("len(xs)", "sum(alias)", "xs.count(2)", "int(m in alias)", "max(xs, default=7)"),
        ("xs.pop()", "alias[m]", "xs[-1 - n] = 3", "alias.pop(m)", "xs.index(0)", "one, two = xs"),
    ),
    State(
        "text = 'ab'",
        (
            "text += 'abc'[{v}]",
            "text = text[1:]",
            "text = text[::-1]",
            "text = 'b' * {v} + text[:2]",
            "text = text.replace('a', 'cc')",
            "text = text[-{v}:]",
            "text = f'{text}-'",
        ),
        ("len(text)", "text.count('b')", "text.find('c')", "int(text == 'ab')", "int(text < 'b')"),
        ("text[m]", "text.index('a')", "first, second = text"),
    ),
    State(
        "best = (0, 'x')",
        (
            "best = ({v}, 'y')",
            "best = max(best, ({v}, 'z'))",
            "best = best[0] + 1, best[1] * 2",
            "best = (*best[:2], {k})",
        ),
        ("best[0]", "len(best)", "len(best[1])", "int(best == (1, 'y'))", "int(best > (1,))"),
        ("best[2]", "score, name = best", "6 // best[0]"),
    ),
    State(
        "counts = {1: 1}",
        (
            "counts[{v}] = counts.get({v}, 0) + 1",
            "counts.pop({v}, None)",
            "counts.setdefault({v}, 2)",
            "counts = {key + 1: count for key, count in counts.items()}",
        ),
        ("len(counts)", "sum(counts)", "sum(counts.values())", "next(iter(counts), -1)"),
        ("counts[m]", "del counts[n]"),
    ),
    State(
        "seen = {1}",
        ("seen.add({v})", "seen.discard({v})", "seen.add(({v}, 'a'))"),
        ("len(seen)", "int(m in seen)", "int((n, 'a') in seen)"),
    ),
    State(
        "found = None",
        ("found = {v}", "found = None", "found = found or {k}", "found = [{v}]", "found = a"),
        ("int(found is None)", "int(found == 1)", "int(isinstance(found, int))", "int(not found)"),
        ("assert found != 2",),
    ),
    State(
        "stack, other = Stack(), Stack()\ntop = stack",
        ("top.push({v})", "top = other", "top = stack", "Stack.limit = {k}", "top.drain(other)"),
        ("stack.depth", "len(other)", "top.total(lambda item: item + m)"),
        ("top.items.pop()", "assert other.depth < 2"),
        """\
class Stack:
    limit = 2

    def __init__(self):
        self.items = []

    def __len__(self):
        return len(self.items)

    def push(self, item):
        if self.depth <= self.limit:
            self.items.append(item)

    def drain(self, into):
        for index, item in enumerate(self.items[:]):
            into.push(item + index)
            self.items.pop()

    def total(self, weigh):
        return sum(weigh(item) for item in self.items)

    @property
    def depth(self):
        return len(self)""",
    ),
    State(
        "data = [1, 0, 2]\nfeed, other = pieces(data), pieces([2, 2])",
        (
            "data.append({v})",
            "data[{v} % 3] = {k}",
            "next(feed, None)",
            "feed = pieces(data[{v}:])",
            "feed, other = other, feed",
            "feed = (p + q for p in data[:2] for q in range({v}))",
        ),
        ("next(feed, 5)", "sum(other)", "first_over(pieces(data), m)", "len([*pieces(data)])"),
        ("next(other)", "6 // next(feed, 1)"),
        """\
def pieces(items):
    total = 0
    for item in items:
        if item == 0:
            continue
        while total < item:
            total += 2
            yield total
        if total > 4:
            return
    else:
        yield from items[:1]

def first_over(items, least):
    for item in items:
        if item == 1:
            continue
        if item > least:
            return item
        if item == 0:
            break
    return 0""",
    ),
    State(
        "grid = [[0, 1], [2]]\nlevel = 0.5",
        ("grid[n].append({v})", "grid[n][0] += {k}", "grid.reverse()", "level = level * 2 - {k}"),
        ("grid[0][-1]", "len(grid[1])", "int(level)", "sum(p * q for p, q in zip(*grid))"),
        ("grid[n][m]", "grid[m]", "1 / level"),
    ),
    State(
        "mode, ranks = Mode.IDLE, [1, 0]",
        (
            "mode = NEXT[mode]",
            "mode = Mode.BUSY",
            "ranks.append({v})",
            "ranks = sorted(ranks)[-3:]",
        ),
        ("mode.value", "int(mode is Mode.DONE)", "ranks[0]", "depth(ranks[-1])"),
        ("assert any(rank > 1 for rank in ranks)",),
        """\
import enum

class Mode(enum.Enum):
    IDLE, BUSY, DONE = range(3)

NEXT = {Mode.IDLE: Mode.BUSY, Mode.BUSY: Mode.DONE, Mode.DONE: Mode.IDLE}

def depth(number):
    return 1 + depth(number - 1) if number > 0 else 0""",
    ),
)
