"""Digraph gives networkx's answers, in networkx's order."""

import random

import networkx as nx

from merger.frontend.graph import Digraph


def pairs(acyclic=False):
    chance = random.Random(5)
    for _ in range(300):
        nodes = chance.sample(range(12), chance.randint(1, 12))
        edges = [tuple(chance.choices(nodes, k=2)) for _ in range(chance.randint(0, 20))]
        edges = [(a, b) for a, b in edges if a < b or not acyclic]
        reference = nx.DiGraph()
        reference.add_nodes_from(nodes)
        reference.add_edges_from(edges)
        yield Digraph(nodes, edges), reference


def test_edges_and_reach():
    for graph, reference in pairs():
        assert graph.edges == list(reference.edges)
        for node in graph:
            assert list(graph.predecessors(node)) == list(reference.predecessors(node))
            assert graph.reached_from([node]) == nx.descendants(reference, node) | {node}
            assert graph.reaching([node]) == nx.ancestors(reference, node) | {node}


def test_components_and_cycles():
    for graph, reference in pairs():
        parts = list(nx.strongly_connected_components(reference))
        assert list(map(set, graph.components())) == parts
        round_trips = {node for cycle in nx.simple_cycles(reference) for node in cycle}
        assert {node for part in graph.cycles() for node in part} == round_trips


def test_orders():
    for graph, reference in pairs():
        assert graph.postorder() == list(nx.dfs_postorder_nodes(reference))
    for graph, reference in pairs(acyclic=True):
        assert graph.in_order() == list(nx.topological_sort(reference))


def test_a_long_cycle_needs_no_recursion():
    ring = Digraph((), ((n, (n + 1) % 5000) for n in range(5000)))
    assert [len(part) for part in ring.cycles()] == [5000]
