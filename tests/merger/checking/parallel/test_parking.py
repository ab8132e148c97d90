"""Searches that pass every leaf on after each visit still take each path once."""

from collections import Counter
from contextlib import ExitStack
from itertools import cycle

import pytest

import merger
from merger.c.building.project import Sources
from merger.checking.c.shared import CProject
from merger.checking.cpython import deep_recursion
from merger.checking.options import Options
from merger.checking.parallel.relocation import Relocation
from merger.checking.python.shared import PythonProject
from merger.checking.subject import search_settings
from merger.engine.parallel.leaves import packed, unpacked
from merger.engine.parallel.sharing import Share
from merger.engine.search import Search
from merger.engine.statistics import ended
from merger.engine.strategies.stopping import Stopping

HERE = Relocation()

# Their forks are no branches, or depend on the values of a run, or on which bugs are closed.
PROGRAMS = {
    "forks.c": """
#include <stdio.h>
#include <stdlib.h>
int a = 1, b, c = 3, *table[] = {&a, &b, &c};
int main(void) {
    int n = 0, *p = table[rand() % 3], *q = table[rand() % 2 * 2];
    int share = 6 / *p + *q;
    if (scanf("%d", &n) == 1 && n > 4)
        share += 9 / (n - 7);
    if (getchar() == ',')
        return 1 / (share - 9);
}
""",
    "forks.py": """
def target(n: int, m: int, text: str):
    if not (0 <= n < 3 and 0 <= m < 3):
        return
    rows = [0] * n + [1] * m
    share = 6 // (n + m - 3)
    if text.strip() == "a":
        return rows[1] + share
""",
}


def shared(target, options):
    search = Search(target, search_settings(options), Stopping())
    return search, Share(search, target, HERE)


def relayed(project, options):
    with deep_recursion(), ExitStack() as stack:
        targets = [stack.enter_context(project.open(options, HERE))(0) for _ in range(2)]
        searches, shares = zip(*(shared(target, options) for target in targets), strict=True)
        waiting, giver = [], shares[0].parking
        giver.parked.clear()
        searches[0].start()
        for search, share in cycle(zip(searches[::-1], shares[::-1], strict=True)):
            waiting += (packed([leaf], HERE) for leaf in giver.give(giver.spare))
            if not waiting:
                break
            giver = taker = share.parking
            taker.take(unpacked(waiting.pop(), HERE))
            while taker.taken:
                taker.reach(taker.taken.pop())
            taker.open_reached()
            if search.frontier:
                search.visit(search.next_pick())
    assert not any(search.incomplete_because() for search in searches)
    found = {(f.line, f.kind) for target in targets for f in target.findings.values()}
    return sum((search.statistics.paths for search in searches), Counter())["completed"], found


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.slow
def test_each_path_is_taken_once_although_the_trees_differ(tmp_path, name):
    (path := tmp_path / name).write_text(PROGRAMS[name])
    options = Options(coverage="path", search="dfs", time_limit=300, max_length=1)
    if name.endswith(".c"):
        project = CProject(Sources({str(path): []}, "main"))
    else:
        project = PythonProject(str(path), (), ())
    alone = merger.check(path, options)
    assert alone.complete and len(alone.findings) > 1
    expected = alone.paths.completed, {(f.line, f.kind) for f in alone.findings}
    assert relayed(project, options) == expected


HIDDEN = """
def target(a: bool, b: bool):
    n = 1 if a else 2
    if b:
        return 1 // (n - 1)
    if n == 1:
        assert False
"""


def test_a_leaf_that_comes_back_is_not_pruned_uncounted_at_branch_coverage(tmp_path):
    (path := tmp_path / "hidden.py").write_text(HIDDEN)
    options = Options(coverage="branch", search="dfs")
    with PythonProject(str(path), (), ()).open(options, HERE) as target_of:
        search, share = shared(target_of(0), options)
        search.has_peers, parking = True, share.parking
        parking.parked.clear()
        search.start()
        search.visit(search.next_pick())
        search.visit(search.next_pick())
        (last,) = parking.give(1)
        assert search.statistics.paths == {"completed": 3}
        share.held_up += (node.parent for node in parking.parked)
        share.settle_parked()
        parking.reach(last)
        parking.open_reached()
        while search.frontier:
            search.visit(search.next_pick())
    assert ended(search.statistics.paths) == 4 and search.incomplete_because()
