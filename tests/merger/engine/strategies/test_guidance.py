"""The order that a specification's distances set."""

from collections import Counter
from random import Random

import pytest

from merger import Options
from merger.checking.c import checking as c_checking
from merger.checking.python import checking as python_checking
from merger.engine.strategies.guidance import Guided
from merger.engine.strategies.orders import Priority
from merger.engine.tree import Fork, Hints, Node


def visited(order, distances, count):
    """The first nodes that `order` picks."""
    for number, distance in enumerate(distances):
        order.add(Node(None, Fork(location=number % 7), depth=number, hints=Hints(0, distance)))
    nodes = []
    for _ in range(count):
        nodes.append(order.pick().node)
        order.remove(nodes[-1])
    return nodes


def guided(seed):
    random = Random(seed)
    return Guided(random, Priority(random))


def test_the_nearest_come_first_and_chance_has_a_share():
    firsts = Counter(
        visited(guided(seed), [9] * 20 + [2], 1)[0].hints.distance for seed in range(200)
    )
    assert 160 < firsts[2] < 195


def test_a_distance_that_leads_nowhere_starves_no_other():
    picked = Counter(node.hints.distance for node in visited(guided(0), [1] * 5000 + [3] * 50, 140))
    assert picked[3] > 40


def test_without_distances_the_plain_order_is_unchanged():
    alone = visited(Priority(Random(3)), [None] * 50, 50)
    assert [n.depth for n in visited(guided(3), [None] * 50, 50)] == [n.depth for n in alone]


PROGRAMS = {
    "main.c": """int rand(void); static void step(void) {}
int main(void) { for (int i = 0; i < 3; i++) if (rand() & 1) step(); }""",
    "main.py": """import random
def _step(): pass
def main():
    for _ in range(3):
        if random.getrandbits(1): _step()
""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_monitors_give_each_node_its_distance(tmp_path, name):
    (path := tmp_path / name).write_text(PROGRAMS[name])
    function = "step" if name == "main.c" else "_step"
    (spec := tmp_path / "s").write_text(
        f'version 1 event s = call {function}() rule "r" forbid s{{5}}'
    )
    options = Options(spec=str(spec), coverage="path")
    if name == "main.c":
        explored = c_checking.explore([str(path)], options, None, keep_tree=True)
    else:
        explored = python_checking.explore(str(path), options, None, keep_tree=True)

    def leaves(node):
        return [each for child in node.children for each in leaves(child)] or [node.hints.distance]

    assert sorted(leaves(explored.search.tree.root)) == [2, 3, 3, 3, 4, 4, 4, 5]
