"""Pieces of state that library code reads or changes: callbacks, streams, replaced methods, caches.

The templates are those of `states`. The oracle runs every input in one process, so a setup resets
what the library keeps between runs.
"""

from tests.merger.random_python.states import State

LIBRARY = (
    State(
        "screen, console = io.StringIO(), sys.stdout",
        (
            "sys.stdout = screen",
            "sys.stdout = screen",
            "sys.stdout = console",
            "print({v})",
            "print([{k}])",
            "sys.stdout.write('ab')",
            "with redirect_stdout(screen):\n    print({k})",
        ),
        ("screen.tell()", "len(screen.getvalue())"),
        ("screen.getvalue()[2]",),
        "import io, sys\nfrom contextlib import redirect_stdout",
    ),
    State(
        "log, sheet = logging.getLogger('program'), io.StringIO()\n"
        "log.handlers[:] = [logging.NullHandler()]\nlog.propagate = False\nlog.setLevel(30)\n"
        "listener = logging.StreamHandler(sheet)",
        (
            "log.addHandler(listener)",
            "log.removeHandler(listener)",
            "log.setLevel(10 + 10 * {k})",
            "log.info('%d', {k})",
            "log.error('%s', {v})",
            "log.error('down')",
        ),
        ("sheet.tell()", "int(log.isEnabledFor(20)) + sheet.tell()"),
        ("sheet.getvalue()[1]",),
        "import io, logging",
    ),
    State(
        "fields = defaultdict(int)",
        (
            "print('%(k{k})s' % fields)",
            "print('{0[k{k}]}'.format(fields))",
            "print(fields)",
            "fields['k{k}'] += 1",
            "fields.pop('k{k}', None)",
        ),
        ("len(fields)", "int('k1' in fields)", "fields.get('k0', 5)"),
        ("fields.popitem()", "del fields['k2']"),
        "from collections import defaultdict",
    ),
    State(
        "jobs = [Job(1), Job(0), Job(2)]",
        (
            "Job.__lt__ = later",
            "Job.__lt__ = sooner",
            "Job.__len__ = lambda job: job.cost",
            "Job.weight = property(lambda job: {k})",
            "heapq.heapify(jobs)",
            "jobs.sort()",
            "bisect.insort(jobs, Job({k}))",
        ),
        ("jobs[0].cost", "min(jobs).cost", "int(bool(jobs[1]))", "jobs[0].weight"),
        ("len(jobs[0])", "jobs[0].weight = 3"),
        """\
import bisect, heapq

def sooner(job, other):
    return job.cost < other.cost

def later(job, other):
    return job.cost > other.cost

class Job:
    weight = 5
    __lt__ = sooner

    def __init__(self, cost):
        self.cost = cost""",
    ),
    State(
        "parcel = Parcel()",
        (
            "parcel.tag = {v}",
            "parcel = Parcel()",
            "Parcel.tag = {k}",
            "Stock.register(Parcel)",
            "parcel.tag = 0\ndel parcel.tag",
        ),
        ("int(isinstance(parcel, Tagged))", "int(isinstance(parcel, (Stock, Tagged)))"),
        ("assert not isinstance(parcel, Tagged)", "assert not isinstance(parcel, Stock)"),
        """\
import abc, typing

@typing.runtime_checkable
class Tagged(typing.Protocol):
    tag: int

class Stock(abc.ABC):
    pass

class Parcel:
    pass""",
    ),
    State(
        "plan, ran = [0, 0], []",
        ("plan[0] = {k}", "plan[1] = {v}", "plan.reverse()", "ran.append(outcome(plan, b))"),
        ("outcome(plan, c)", "outcome(plan, a)", "sum(ran)"),
        ("1 // (outcome(plan, c) - 2)",),
        """\
from contextlib import ExitStack

def outcome(plan, loud):
    def close():
        if loud:
            print("closing")

    def check():
        if plan[0] == 1:
            raise KeyError
        if plan[0] == 2:
            raise TimeoutError

    try:
        with ExitStack() as stack:
            stack.callback(close)
            stack.callback(check)
    except KeyError:
        return 1
    except TimeoutError:
        return 2
    return 0""",
    ),
    State(
        "",
        ("square({v})", "square({k})", "square.cache_clear()", "SHIFT[0] = {k}"),
        ("len(MISSES)", "square.cache_info().currsize", "sum(MISSES)"),
        ("1 // square(0)", "MISSES[1]"),
        """\
from functools import lru_cache

MISSES, SHIFT = [], [1]

@lru_cache(maxsize=2)
def square(number):
    MISSES.append(number)
    return number * number + SHIFT[0]""",
    ),
    State(
        "shown = [Badge(0)]",
        ("print(shown)", "shown.append(Badge({k}))", "shown[0].rank = {v}", "repr(shown[-1])"),
        ("len(SHOWN)", "sum(SHOWN)"),
        ("assert len(SHOWN) != 2",),
        """\
SHOWN = []

class Badge:
    def __init__(self, rank):
        self.rank = rank

    def __repr__(self):
        if self.rank:
            SHOWN.append(self.rank)
        return 'badge'""",
    ),
    State(
        "warnings.simplefilter('ignore')",
        (
            "DEPTH.set({v})",
            "decimal.getcontext().prec = 1 + {k}",
            "warnings.simplefilter('error')",
            "warnings.simplefilter('ignore')",
        ),
        ("DEPTH.get()", "int(decimal.Decimal(1000) / 3)"),
        ("warnings.warn('old')",),
        "import contextvars, decimal, warnings\n\n"
        "DEPTH = contextvars.ContextVar('depth', default=0)",
    ),
    State(
        "inner = {'x': 0}\nlayers, copied = ChainMap({}, inner), [inner]",
        (
            "inner['x'] = {v}",
            "layers['x'] = {k}",
            "layers = layers.new_child()",
            "copied = copy.deepcopy(copied)",
            "copied = copy.copy([inner])",
            "copied[0]['y'] = {k}",
        ),
        ("layers['x']", "len(json.dumps(copied))", "int(copied[0] is inner)", "len(layers)"),
        ("layers['y']", "del layers['x']"),
        "import copy, json\nfrom collections import ChainMap",
    ),
    State(
        "drawn, floor = [], [0]\n"
        "ticks = itertools.groupby(itertools.count(), sorter(drawn, floor))",
        ("next(ticks)", "floor[0] = {k}", "drawn.clear()", "Counter(x for x in floor if x)"),
        ("len(drawn)", "sum(drawn)"),
        ("drawn[1]", "1 // (next(ticks)[0] - 1)"),
        """\
import itertools
from collections import Counter

def sorter(drawn, floor):
    def group(number):
        drawn.append(number)
        return number // 2 if floor[0] else number

    return group""",
    ),
)
