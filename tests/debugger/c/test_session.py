"""A lowered program under a real gdb, in journal mode and stepping."""

from contextlib import closing
from itertools import takewhile

import pytest

from merger.debugger.c.build import build
from merger.debugger.c.given import Given
from merger.debugger.c.records import Covered, Ended, Event, Fault, Hung, Prefix, Strayed
from merger.debugger.c.session import Session, extend
from merger.debugger.gdb import Gdb
from merger.debugger.tools import working_folder
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.library import Library
from tests.frontend.programs.loading import load

PROGRAM = """int rand(void), getchar(void);
int main(void) {
    int rounds = rand();
    if (rounds == 1000000) for (;;);
    for (int i = 0; i < rounds; i++) {
        if (i & 1) continue;
    }
    if (getchar() == 'x') return *(int *)0;
}
"""


@pytest.fixture
def gdb(tmp_path):
    with closing(Gdb(working_folder(tmp_path))) as gdb:
        yield gdb


@pytest.fixture
def plan(tmp_path):
    return Plan(load(tmp_path, PROGRAM), Library())


@pytest.fixture(params=[False, True], ids=["journal", "step"])
def stepping(request):
    return request.param


@pytest.fixture
def session(gdb, plan, tmp_path, stepping):
    session = Session(gdb, build(plan, tmp_path, labels=stepping), plan.sites)
    session.timeout = 30
    with closing(session.journal):
        yield session


def run(session, stdin, values, prefix=None):
    """A run's events, and the record that ends it."""
    session.start(Given(stdin, values), prefix or Prefix())
    events = []
    while isinstance(record := session.next(), Event | Covered):
        events += [record] * isinstance(record, Event)
    return events, record


def is_decision(event):
    return isinstance(event.site.step, ir.Branch)


def decisions(events):
    return [(event.site.step.at.line, event.second) for event in events if is_decision(event)]


def test_inputs_are_forced_anew_in_each_run(session, stepping):
    events, end = run(session, b"", [1])
    assert (decisions(events), end) == ([(4, False), (5, True), (5, False), (8, False)], Ended())
    assert session.stops == 1 + len(events) * stepping

    events, end = run(session, b"x", [])
    assert decisions(events) == [(4, False), (5, False), (8, True)]
    assert isinstance(end, Fault)
    assert (end.kind, end.stack[0].step.at.line) == ("null-dereference", 8)


def test_a_prefix_is_skipped_and_checked(session, stepping):
    last = run(session, b"", [3])[0][-1]
    flipped, stops = extend(last.before, last.site, True), session.stops
    events, end = run(session, b"x", [3], flipped)
    assert (events, type(end), session.stops - stops <= 1) == ([], Fault, True)
    for stdin, rounds in (b"y", 3), (b"x", 2), (b"x", 9):
        assert run(session, stdin, [rounds], flipped) == ([], Strayed())


def test_a_long_run_fills_the_journal(session, stepping):
    rounds = 40 if stepping else 5000
    events, end = run(session, b"", [rounds])
    assert (decisions(events).count((5, True)), end) == (rounds, Ended())
    assert session.stops > 1


def test_a_hang_leaves_gdb_usable(session):
    session.timeout = 0.5
    assert run(session, b"", [1000000])[1] == Hung()
    session.timeout = 30
    assert run(session, b"", [0])[1] == Ended()


def test_a_merge_location_gets_its_breakpoint_only_once_it_exists(session, gdb, plan, stepping):
    def breakpoints():
        [table] = gdb.commands(["-break-list"])
        return int(table["BreakpointTable"]["nr_rows"])

    def visits():
        session.start(Given(b"", [2]), Prefix())
        records = takewhile(lambda record: record != Ended(), iter(session.next, None))
        return [
            session.reaches_merge_location(plan.goals.side(event.site.step, event.second))
            for event in records
            if isinstance(event, Event) and is_decision(event)
        ]

    before = breakpoints()
    assert visits() == [False] * 5
    stops = session.stops
    loop = next(s for s in plan.site_of if isinstance(s, ir.Branch) and s.at.line == 5)
    session.add_merge_location(plan.goals.side(loop, True))
    assert visits() == [False, True, True, False, False]
    assert (breakpoints() - before, session.stops - 2 * stops) == (stepping, 2 * stepping)
