"""Describes a Python target: the functions that a search of it had to do with."""

from __future__ import annotations

import ast
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial

import networkx as nx

from merger.checking.running import deep_recursion
from merger.engine.tree import Node
from merger.frontend.python.lower import graphs
from merger.frontend.python.sites import Graph, Site
from merger.python.source import Header, SourceFile, Spot
from merger.python.target import PythonTarget
from merger.reports.explain.description import Branch, Function, Line, Program, Role, Step, line_of
from merger.reports.explain.exploration import from_the_top
from merger.reports.explain.python_terms import GLOSSARY, notation

_UNTRACED = ("cover", "cover_loop", "restart", "jump", "join", "enter")
_DECISIONS = ("test", "loop", "cover", "cover_loop")
_STORES = ("store_global", "store_cell", "set_attribute", "set_item")
_CHECKS = (
    *("binary", "unary", "within", "item", "set_item", "delete_item", "attribute", "call"),
    *("set_attribute", "delete_attribute", "spread", "unpack", "iterator", "formatted", "raising"),
)


def describe(target: PythonTarget, root: Node, file: str, entry: str) -> Program:
    """`file` and `entry` are as the user wrote them."""
    session, path = target.session, os.path.abspath(file)
    names = [file if name == path else name for name in session.files]
    sites = _by_file(session.sites, names)

    met: dict[str, set[int]] = defaultdict(set, {file: set()})
    places = {line_of(node.where) for node in from_the_top(root)}
    frames = (frame for finding in target.findings.values() for frame in finding.stack)
    for name, line in sorted({*filter(None, places), *((f.file, f.line) for f in frames)}):
        met[name].add(line)

    functions: list[Function] = []
    breakpoints: dict[Line, set[Role]] = {}
    branches: dict[Hashable, Branch] = {}
    words: set[str] = set()
    start = file, 1
    with deep_recursion():
        for name, lines in met.items():
            source, roles = SourceFile(name), _roles(sites[name].values())
            wanted = entry.rpartition(".")[2] if name == file else None
            by_line = {graph.line: graph for graph in graphs(source.tree)}
            for node in _chosen(source.tree, lines, wanted):
                functions.append(_function(name, node, by_line[node.lineno], source, roles))
                breakpoints |= {(name, n): roles[n] for n in functions[-1].lines if n in roles}
                start = (file, node.lineno) if node.name == wanted else start
            branches |= _branches(name, source, sites[name])
            words |= _words(source.tree)
    return replace(_program(target, breakpoints, branches, words, start), functions=functions)


def outlines(targets: Sequence[PythonTarget]) -> list[Program]:
    """For the entries of one check: every file under its absolute path, and no functions."""
    session = targets[0].session
    breakpoints: dict[Line, set[Role]] = {}
    branches: dict[Hashable, Branch] = {}
    words: set[str] = set()
    with deep_recursion():
        for name, sites in _by_file(session.sites, session.files).items():
            source = SourceFile(name)
            breakpoints |= {(name, line): roles for line, roles in _roles(sites.values()).items()}
            branches |= _branches(name, source, sites)
            words |= _words(source.tree)
    return [_program(target, breakpoints, branches, words, ("", 0)) for target in targets]


def _by_file(sites: Mapping[int, Site], names: Sequence[str]) -> dict[str, dict[int, Site]]:
    files: dict[str, dict[int, Site]] = defaultdict(dict)
    for number, site in sites.items():
        files[names[site.file]][number] = site
    return files


def _program(
    target: PythonTarget,
    breakpoints: Mapping[Line, Set[Role]],
    branches: Mapping[Hashable, Branch],
    words: set[str],
    start: Line,
) -> Program:
    stored = {site.detail for site in target.session.sites.values() if site.hook == "store_global"}
    return Program(
        functions=(),
        breakpoints=breakpoints,
        branches=branches,
        notation=notation(target.heap, words, stored),
        branch_goals=target.branch_goals,
        findings=target.findings,
        glossary=GLOSSARY,
        unlisted=partial(_unlisted, start),
    )


def _unlisted(start: Line, where: str) -> Branch:
    line = line_of(where)
    text = "inside a builtin or an input" if line else "making the inputs"
    return Branch(line or start, line or start, text, text)


def _words(tree: ast.AST) -> set[str]:
    """The names of variables and attributes in it."""
    fields = "id", "attr", "arg"
    return {word for node in ast.walk(tree) for name in fields if (word := getattr(node, name, ""))}


def _span(node: ast.FunctionDef) -> range:
    first = node.decorator_list[0] if node.decorator_list else node
    return range(first.lineno, (node.end_lineno or node.lineno) + 1)


def _chosen(tree: ast.Module, lines: Set[int], entry: str | None) -> list[ast.FunctionDef]:
    """The entry, the functions around `lines`, and those of this file that any of them names."""
    every = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    pending = [node for node in every if node.name == entry or not lines.isdisjoint(_span(node))]
    chosen = set(pending)
    while pending:
        words = _words(pending.pop())
        pending += (named := [node for node in every if node.name in words and node not in chosen])
        chosen.update(named)
    return sorted(chosen, key=lambda node: node.lineno)


def _roles(sites: Iterable[Site]) -> dict[int, set[Role]]:
    """Every site assigns a temporary, so that counts only where nothing else does."""
    lines: dict[int, set[Role]] = defaultdict(set)
    for site in sites:
        if site.hook not in _UNTRACED:
            applies: dict[Role, bool] = {
                "decision": site.hook in _DECISIONS,
                "check": site.hook in _CHECKS,
                "assignment": site.hook in _STORES
                or (site.hook == "move" and isinstance(site.detail, str)),
            }
            lines[site.line].update(role for role, holds in applies.items() if holds)
    return {line: roles or {"assignment"} for line, roles in lines.items()}


def _branches(file: str, source: SourceFile, sites: Mapping[int, Site]) -> dict[Hashable, Branch]:
    numbers: dict[Spot, list[int]] = defaultdict(list)
    for number, site in sites.items():
        if site.hook in _DECISIONS:
            numbers[site.line, site.column].append(number)
    branches: dict[Hashable, Branch] = {}
    for spot, here in numbers.items():
        for number, sides in zip(here, source.decisions.get(spot, ()), strict=False):
            for taken in True, False:
                (condition, begins), other = sides[taken], sides[not taken]
                branch = Branch((file, spot[0]), (file, begins), condition, other.condition)
                branches[2 * number + taken] = branch
    return branches


def _function(
    file: str,
    node: ast.FunctionDef,
    graph: Graph,
    source: SourceFile,
    roles: Mapping[int, Set[Role]],
) -> Function:
    cfg: nx.DiGraph[int] = nx.DiGraph()
    end = len(graph.statements)
    for number, header in enumerate(_headers(graph, source.headers(node))):
        here = {role for line in header.lines for role in roles.get(line, ())}
        cfg.add_node(number, steps=[Step(header.lines.start, header.text, bool(here))])
        successors = graph.statements[number].successors
        if header.decides:
            # The body is linked first. The other side has no node if the function ends there.
            for taken, successor in zip((True, False), (*successors, end), strict=False):
                cfg.add_edge(number, successor, taken=taken, watched="decision" in here)
        else:
            cfg.add_edges_from((number, successor) for successor in successors)
    if end in cfg:
        cfg.add_node(end, steps=[Step(_span(node)[-1], "end", False)])
    return Function(node.name, file, _span(node), cfg)


def _headers(graph: Graph, by_line: Mapping[int, Sequence[Header]]) -> Iterator[Header]:
    remaining = {line: iter(headers) for line, headers in by_line.items()}
    return (next(remaining[statement.line]) for statement in graph.statements)
