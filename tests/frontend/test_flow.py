"""Loops and joins in small graphs. An edge is written as two letters."""

import random
from collections import defaultdict

import pytest

from merger.frontend.flow import Flow, Joins, cycles, digraph, reached


def flow_of(edges):
    return Flow(digraph((), map(tuple, edges.split())))


def test_nested_loops_and_their_edges():
    flow = flow_of("sa ab bc cb cd da dz cz")
    outer, inner = flow.around["c"]
    assert (outer.nodes, outer.headers, outer.depth) == ({*"abcd"}, {"a"}, 0)
    assert (inner.nodes, inner.headers, inner.depth) == ({*"bc"}, {"b"}, 1)
    assert [flow.repeated(*edge) for edge in ("cb", "da", "ab", "sa")] == [inner, outer, None, None]
    assert [flow.left(*edge) for edge in ("cd", "cz", "cb")] == [[inner], [outer, inner], []]


def test_cycles_and_reach():
    graph = digraph("zs", map(tuple, ["sa", "ab", "ba", "bc", "cc", "cd"]))
    assert list(graph) == [*"zsabcd"]
    assert list(cycles(graph)) == [{"c"}, {"a", "b"}]
    assert [reached(graph, starts) for starts in ("", "z", "cz")] == [set(), {"z"}, {*"cdz"}]


def test_a_loop_with_two_ways_in():
    [loop] = flow_of("sa sb ab ba bz").loops
    assert loop.headers == {"a", "b"}


@pytest.mark.parametrize(
    ("edges", "joins"),
    [
        pytest.param("da db aj bj jz", {"j": "ab"}, id="a diamond"),
        pytest.param("da dx ab ac bj cj", {}, id="one side ends"),
        pytest.param("da db aj bj bk jk", {"j": "ab", "k": "abj"}, id="two joins"),
        pytest.param("sh hd hz da db aj bj jh", {"j": "ab"}, id="a diamond in a loop"),
        pytest.param("sh hd hz da db ah bh", {"h": "ab"}, id="two back edges"),
        pytest.param("sd da ad dz", {"z": "ad"}, id="a loop's exit"),
        pytest.param("sh hd hz da ah db bz", {"b": "adh", "z": "abdh"}, id="a break"),
        pytest.param("dh dz ha ah hz", {"z": "ah"}, id="a loop on one side"),
        pytest.param("da db ab ba bz", dict.fromkeys("abz", "abdz"), id="irreducible"),
    ],
)
def test_where_two_runs_meet_and_what_they_passed(edges, joins):
    flow = flow_of(edges)
    bit = {node: 1 << ord(node) for node in flow.graph}
    found = {
        join: "".join(sorted(node for node in bit if bits & bit[node]))
        for join, bits in Joins(flow, bit).after("d").items()
    }
    assert found == joins


@pytest.mark.parametrize("reach_back", [0, 2, 12])
def test_decisions_taken_together_give_what_each_gives_alone(reach_back):
    for chance in map(random.Random, range(60)):
        graph = {0: [1], 24: []}
        for node in range(1, 24):
            other = chance.randint(max(1, node - reach_back * (node % 4 == 0)), min(24, node + 9))
            graph[node] = list({node + 1, other} if node % 3 else {min(24, node + 2)})
        flow = Flow({node: graph[node] for node in sorted(reached(graph, [0]))})
        joins = Joins(flow, {node: 1 << node for node in graph})
        decisions, alone = [node for node in flow.graph if graph[node][1:]], defaultdict(int)
        for decision in decisions:
            for node, bits in joins.after([decision]).items():
                alone[node] |= bits
        assert alone and joins.after(decisions) == alone


def test_the_cases_of_a_switch_share_one_walk():
    class Counted(int):
        uses = 0

        def __ror__(self, other):
            Counted.uses += 1
            return int(self) | other

    graph = {("test", n): [("case", n), ("test", n + 1)] for n in range(200)}
    graph |= {("case", n): ["end"] for n in range(200)} | {("test", 200): ["end"], "end": []}
    changes = {node: Counted(1 << number) for number, node in enumerate(graph)}
    met = Joins(Flow(graph), changes).after(("test", n) for n in range(200))
    assert met == {"end": (1 << 401) - 2}
    assert 400 <= Counted.uses < 2000
