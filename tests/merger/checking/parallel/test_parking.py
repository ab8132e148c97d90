"""Searches that pass every leaf on after each visit still take each path once."""

import math
from collections import Counter
from contextlib import ExitStack
from itertools import cycle

import pytest

import merger
from merger.c.building.project import Sources
from merger.checking.options import Options
from merger.checking.parallel.c import CProject
from merger.checking.parallel.python import PythonProject
from merger.checking.parallel.relocation import Relocation
from merger.checking.running import deep_recursion
from merger.engine.parallel.leaves import packed, unpacked
from merger.engine.parallel.sharing import SharingSearch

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


def relayed(project, options):
    with deep_recursion(), ExitStack() as stack:
        targets = [stack.enter_context(project.open(options, HERE))(0) for _ in range(2)]
        searches = [SharingSearch(t, options, math.inf, HERE, lambda _: None) for t in targets]
        searches[0]._parked.clear()
        searches[0]._begin(())
        waiting, giver = [], searches[0]
        for taker in cycle(reversed(searches)):
            waiting += (packed([leaf], HERE) for leaf in giver._give(giver.spare))
            if not waiting:
                break
            taker._take(unpacked(waiting.pop(), HERE))
            while taker._taken:
                taker._reach(taker._taken.pop())
            taker._open_reached()
            if taker._open:
                taker._step()
            giver = taker
    assert not any(search.incomplete_because() for search in searches)
    found = {(f.line, f.kind) for target in targets for f in target.findings.values()}
    return sum((search.paths for search in searches), Counter())["completed"], found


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


def test_a_leaf_that_comes_back_is_not_pruned_uncounted_at_branch_coverage(tmp_path, monkeypatch):
    (path := tmp_path / "hidden.py").write_text(HIDDEN)
    monkeypatch.setattr(SharingSearch, "_may_prune", True)
    options = Options(coverage="branch", search="dfs")
    with PythonProject(str(path), (), ()).open(options, HERE) as target_of:
        search = SharingSearch(target_of(0), options, math.inf, HERE, lambda _: None)
        search._parked.clear()
        search._begin(())
        search._step()
        search._step()
        (last,) = search._give(1)
        assert search.paths == {"completed": 3}
        search._held_up += (node.parent for node in search._parked)
        search._settle_parked()
        search._reach(last)
        search._open_reached()
        while search._open:
            search._step()
    assert search.ended == 4 and search.incomplete_because()
