"""Pieces of state that an earlier branch can change without any input flowing into them.

In a template, `{k}` is a small constant and `{v}` is a constant or a small input. Every reading is
an int that changes nothing and cannot fail. Unmodelled objects get constants alone, since an input
that went into one would be fixed and the search incomplete.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class State:
    setup: str
    changes: tuple[str, ...]
    readings: tuple[str, ...]
    hazards: tuple[str, ...] = ()
    """Single statements that raise in some states."""
    module: str = ""
    """What it needs at the top of the file."""
    parameter: str = ""
    """The annotation of two more parameters, `first` and `second`, which may be one object."""


STATES = (
    State(
        "x = y = 0",
        ("x += {v}", "y = {k}", "x, y = y, x", "y = x + 1", "x = {k} if y else x"),
        ("x", "y", "x - y"),
        ("6 // (x - 1)", "(1, 2, 3)[y]"),
    ),
    State(
        "xs, ys = [1], [2, 0]\nzs = xs",
        (
            "zs = ys",
            "zs = xs",
            "zs = xs[:]",
            "zs.append({v})",
            "ys += [{k}]",
            "xs = xs + [{k}]",
            "del zs[:1]",
            "ys.reverse()",
            "zs[:1] = [{k}]",
            "grow(zs)",
        ),
        ("len(xs)", "len(ys)", "sum(zs)", "int(zs is xs)", "int(2 in xs)"),
        ("xs.pop()", "zs[1]", "ys.remove(0)", "head, tail = ys"),
        "def grow(items):\n    items.append(len(items))",
    ),
    State(
        "row = [0]\ngrid = [row, row, [0]]",
        ("grid[{v}][0] += 1", "grid[{k}] = [{k}]", "grid[{k}] = row", "row[0] = {v}"),
        ("row[0]", "grid[1][0]", "grid[2][0]", "int(grid[0] is grid[1])"),
    ),
    State(
        "table = {0: 1}\nview, keys = table, table.keys()",
        (
            "view[{v}] = {k}",
            "view.pop({k}, None)",
            "view = dict(table)",
            "view = table",
            "table.setdefault({k}, 2)",
            "view[0] = view.pop(0, 1)",
        ),
        ("len(keys)", "table.get(1, -1)", "sum(view.values())", "next(iter(table), -1)"),
        ("table[0]", "del view[0]"),
    ),
    State(
        "marks = {0}\nsame = marks",
        ("same.add({v})", "marks.discard({k})", "same |= {{k}}", "same = same | {{k}}"),
        ("len(marks)", "int(1 in marks)", "len(same)"),
        ("same.remove(0)",),
    ),
    State(
        "p, q = Box(), Box()\nr = p",
        (
            "r = q",
            "r = p",
            "r.bump()",
            "r.size = {v}",
            "Box.step = {k}",
            "r.step = {k}",
            "p.link = q",
            "p.link = None",
            "r.extra = 1",
            "r.shared.append({k})",
        ),
        ("p.size", "q.twice", "q.step", "len(Box.shared)", "int(hasattr(p, 'extra'))"),
        ("p.link.bump()", "q.extra"),
        """\
class Box:
    step = 1
    shared = []

    def __init__(self):
        self.size = 0
        self.link = self

    def bump(self):
        self.size += self.step

    @property
    def twice(self):
        return 2 * self.size""",
    ),
    State(
        "",
        ("advance({v})", "advance(1)", "LOG.append({k})", "remember({k})"),
        ("LEVEL", "len(LOG)", "remember(None)"),
        ("LOG[-1]", "1 % (LEVEL - 2)"),
        """\
LEVEL = 0
LOG = []

def advance(by):
    global LEVEL
    LEVEL += by

def remember(item, memory=[]):
    if item is not None:
        memory.append(item)
    return len(memory)""",
    ),
    State(
        "add, peek = counter()\nadd_other, peek_other = counter()\nact = add",
        ("act({v})", "act(1)", "act = add_other", "act = add", "act = lambda by: add(2 * by)"),
        ("peek()", "peek_other()"),
        module="""\
def counter():
    total = 0

    def add(by):
        nonlocal total
        total += by

    return add, lambda: total""",
    ),
    State(
        "told = []\nsource = numbers(told)",
        ("next(source, None)", "next(source, None)", "source.close()", "source = numbers(told)"),
        ("len(told)", "sum(told)"),
        ("next(source)", "assert next(source, 0) != 2"),
        """\
def numbers(told):
    for number in (1, 2):
        told.append(number)
        yield number
    told.append(5)""",
    ),
    State(
        "base = [3, 4]\ncursor, last = iter(base), 0",
        ("next(cursor, 0)", "last = next(cursor, 0)", "base.append({k})", "cursor = iter(base)"),
        ("last", "len(base)"),
        ("next(cursor)", "assert next(cursor, 0) != 4", "[only] = cursor"),
    ),
    State(
        "queue = deque([1, 2], 3)",
        ("queue.append({k})", "queue.rotate()", "queue.clear()", "queue.appendleft({k})"),
        ("len(queue)", "sum(queue)", "queue.count(1)"),
        ("queue.popleft()", "queue[1]"),
        "from collections import deque",
    ),
    State(
        "page = io.StringIO()\nwrite = page.write",
        ("write('{k}')", "page.seek(0)", "page.truncate(0)", "print({k}, file=page)"),
        ("page.tell()", "len(page.getvalue())"),
        ("page.getvalue()[0]",),
        "import io",
    ),
    State(
        "thing = 1",
        tuple(f"thing = {text}" for text in ("True", "1.0", "'1'", "None", "[1]", "(1,)", "{v}")),
        ("int(isinstance(thing, int))", "int(thing == 1)", "int(type(thing) is bool)"),
        ("thing + 1", "thing << 1", "hash(thing)"),
    ),
    State(
        "first.count = second.count = 0\nheld = first",
        ("first.count += 1", "second.count = {v}", "held = second", "move(held, second)"),
        ("first.count", "second.count", "held.count", "int(held is first)"),
        ("4 // (first.count - 1)",),
        """\
class Cell:
    def __init__(self):
        self.count = 0

def move(source, sink):
    sink.count += source.count + 1
    source.count = 0""",
        "Cell",
    ),
    State(
        "early = 0",
        ("late = {v}", "late = early = {k}", "late = 0\ndel late", "for late in range({k}): pass"),
        ("early",),
        ("early = late", "del late"),
    ),
)

COUNTERS = (
    State(
        "total = 0",
        ("total += 1", "total += {v}", "total -= {k}", "total = total * 2 + 1"),
        ("total", "total", "5 - total"),
        ("6 // (total - 3)", "(1, 2, 3, 4)[total]"),
    ),
    State(
        "up, down = 0, 5",
        ("up += {k}", "down -= 1", "up, down = up + 1, down - 1", "up += down", "down = 2 * up"),
        ("up", "up + down", "3 * up - down"),
        ("1 % down",),
    ),
    State(
        "byte = 253",
        ("byte = (byte + 1) & 255", "byte = (byte + {k}) % 256", "byte = byte * 3 & 255"),
        ("byte", "(byte ^ 128) - 128", "byte >> 7"),
        ("1 // byte",),
    ),
    State(
        "tally = [0, 0, 0]\nat = 0",
        ("tally[at] += 1", "at = (at + 1) % 3", "tally[{k}] += 2", "at = {k}"),
        ("tally[0]", "sum(tally)", "tally[2] - tally[1]", "at"),
    ),
    State(
        "meter = Meter()",
        ("meter.add({k})", "meter.add(1)", "meter.level = min(meter.level + 1, 3)"),
        ("meter.level", "abs(meter.level - 2)"),
        module="""\
class Meter:
    level = 6

    def add(self, by):
        self.level = (self.level + by) % 8""",
    ),
)
"""What wraps round stays concrete: remainders of an input, nested by a loop, are slow to solve."""
