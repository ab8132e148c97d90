"""Each strategy has its own order, and all find the same."""

from random import Random

import pytest

from merger.engine import tuning
from merger.engine.strategies.orders import ORDERS
from merger.engine.tree import Fork, Node
from tests.merger.engine.test_search import BUG, DETOUR, FLAG
from tests.merger.engine.toy import every_run, explore, random_program


@pytest.mark.parametrize("strategy", ORDERS)
@pytest.mark.parametrize("seed", range(100, 112))
def test_every_strategy_agrees_with_running_every_input(strategy, seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(tuning, "FIRST_BOUND", 1)
    program = random_program(Random(seed))
    runs = list(every_run(program))
    toy, search = explore(program, strategy=strategy, random_seed=seed)
    assert toy.covered(search) == {side for run in runs for side in run.sides}
    assert toy.found.keys() == {run.failure for run in runs} - {None}
    assert search.incomplete_because() == []


@pytest.mark.parametrize("strategy", ORDERS)
def test_merging_is_on_and_no_path_is_taken_twice(strategy):
    merged, unmerged = (explore(DETOUR * 7, c, strategy=strategy)[1] for c in ("error", "path"))
    assert unmerged.statistics.runs == 128
    assert merged.statistics.paths["merged"] > 0
    assert merged.statistics.runs < 128


@pytest.mark.parametrize("strategy", ORDERS)
@pytest.mark.slow
def test_an_order_that_spreads_out_still_comes_to_merge(strategy, monkeypatch):
    monkeypatch.setattr(tuning, "TURN", 500)
    toy, search = explore([*FLAG, *DETOUR * 30, BUG], strategy=strategy)
    assert ([*toy.found], search.incomplete_because()) == (["bug"], [])
    assert search.statistics.runs < 1000


def opened(order, depth=0, **fields):
    order.add(node := Node(None, Fork(**fields), depth=depth))
    return node


def visits(order, count):
    nodes = []
    for _ in range(count):
        nodes.append(order.pick().node)
        order.remove(nodes[-1])
    return nodes


def test_breadth_first_takes_the_shallowest_and_then_the_oldest():
    order = ORDERS["bfs"](Random(0))
    deep, first, gone, second = (opened(order, depth=depth) for depth in (3, 1, 1, 1))
    order.remove(gone)
    assert visits(order, 3) == [first, second, deep]


def test_priority_takes_the_branch_that_was_tried_least():
    order = ORDERS["priority"](Random(0))
    known, *new = (opened(order, location=name) for name in "abbc")
    order.entered(known, chosen=False)
    assert {node.fork.location for node in visits(order, 2)} == {"b", "c"}
    assert {*visits(order, 2)} - {*new} == {known}


@pytest.mark.parametrize("strategy", ["random", "priority"])
def test_the_seed_decides_the_order(strategy):
    def depths(seed):
        order = ORDERS[strategy](Random(seed))
        for depth in range(20):
            opened(order, depth=depth)
        return [node.depth for node in visits(order, 20)]

    assert depths(1) == depths(1) != depths(2)
    assert sorted(depths(1)) == list(range(20))


def test_a_generation_is_finished_before_the_best_scored_one_begins():
    order = ORDERS["generational"](Random(0))
    first = [opened(order) for _ in range(3)]
    order.ran(9)
    later = []
    for node, score in zip(first, (0, 5, 2), strict=True):
        assert visits(order, 1) == [node]
        later.append(opened(order))
        order.ran(score)
    assert visits(order, 3) == [later[1], later[2], later[0]]
