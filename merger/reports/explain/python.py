"""Describes a Python target: the functions that a search of it had to do with."""

from __future__ import annotations

import ast
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial

import networkx as nx

from merger.checking.cpython import deep_recursion
from merger.engine.tree import Node
from merger.frontend.python.lower import graphs
from merger.frontend.python.sites import Graph, Site
from merger.python.source import SourceFile
from merger.python.target import PythonTarget
from merger.reports.explain.description import Branch, Function, Line, Program, Role, Step, line_of
from merger.reports.explain.python_terms import GLOSSARY, notation
from merger.reports.explain.snapshot import preorder

_UNTRACED = ("cover", "cover_loop", "restart", "jump", "join", "enter")
_DECISIONS = ("test", "loop", "cover", "cover_loop")
_STORES = ("store_global", "store_cell", "set_attribute", "set_item")
_CHECKS = (
    *("binary", "unary", "within", "item", "set_item", "delete_item", "attribute", "call"),
    *("set_attribute", "delete_attribute", "spread", "unpack", "iterator", "formatted", "raising"),
)


def describe(target: PythonTarget, root: Node, file: str, entry: str) -> Program:
    """`file` and `entry` are as the user wrote them."""
    names = [file if name == os.path.abspath(file) else name for name in target.session.files]
    met: dict[str, set[int]] = defaultdict(set, {file: set()})
    places = {line_of(node.fork.where) for node in preorder(root)}
    frames = (frame for finding in target.findings.values() for frame in finding.stack)
    for name, line in sorted({*filter(None, places), *((f.file, f.line) for f in frames)}):
        met[name].add(line)

    functions, start = [], (file, 1)
    with deep_recursion():
        sources = {name: SourceFile(name) for name in met}
        [program] = _programs([target], names, sources)
        for name, source in sources.items():
            wanted = entry.rpartition(".")[2] if name == file else None
            by_line = {graph.line: graph for graph in graphs(source.tree)}
            for node in _chosen(source.tree, met[name], wanted):
                functions.append(_function(name, node, by_line[node.lineno], source, program))
                start = (file, node.lineno) if node.name == wanted else start
    shown = {(function.file, line) for function in functions for line in function.lines}
    marks = {line: roles for line, roles in program.breakpoints.items() if line in shown}
    unlisted = partial(_unlisted, start)
    return replace(program, functions=functions, breakpoints=marks, unlisted=unlisted)


def outlines(targets: Sequence[PythonTarget]) -> list[Program]:
    """For the entries of one check: every file under its absolute path, and no functions."""
    session = targets[0].session
    lowered = dict.fromkeys(session.files[site.file] for site in session.sites.values())
    return _programs(targets, session.files, {name: SourceFile(name) for name in lowered})


def _programs(
    targets: Sequence[PythonTarget], names: Sequence[str], sources: Mapping[str, SourceFile]
) -> list[Program]:
    """`names` are those of the session's files, and `sources` are the ones to show."""
    sites = targets[0].session.sites
    breakpoints = _roles((site for site in sites.values() if names[site.file] in sources), names)
    branches: dict[Hashable, Branch] = {}
    for file, source in sources.items():
        own = {n: s for n, s in sites.items() if s.hook in _DECISIONS and names[s.file] == file}
        for number, sides in source.decisions_of(own).items():
            for taken in True, False:
                (condition, begins), other = sides[taken], sides[not taken]
                lines = (file, own[number].line), (file, begins)
                branches[2 * number + taken] = Branch(*lines, condition, other.condition)
    words = {word for source in sources.values() for word in _words(source.tree)}
    stored = {site.detail for site in sites.values() if site.hook == "store_global"}
    return [
        Program(
            functions=(),
            breakpoints=breakpoints,
            branches=branches,
            notation=notation(target.heap, words, stored),
            branch_goals=target.branch_goals,
            findings=target.findings,
            glossary=GLOSSARY,
            unlisted=partial(_unlisted, ("", 0)),
        )
        for target in targets
    ]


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


def _roles(sites: Iterable[Site], files: Sequence[str]) -> dict[Line, set[Role]]:
    """Every site assigns a temporary, so that counts only where nothing else does."""
    lines: dict[Line, set[Role]] = defaultdict(set)
    for site in sites:
        if site.hook not in _UNTRACED:
            applies: dict[Role, bool] = {
                "decision": site.hook in _DECISIONS,
                "check": site.hook in _CHECKS,
                "assignment": site.hook in _STORES
                or (site.hook == "move" and isinstance(site.detail, str)),
            }
            lines[files[site.file], site.line].update(role for role in applies if applies[role])
    return {line: roles or {"assignment"} for line, roles in lines.items()}


def _function(
    file: str, node: ast.FunctionDef, graph: Graph, source: SourceFile, program: Program
) -> Function:
    cfg: nx.DiGraph[int] = nx.DiGraph()
    end = len(graph.statements)
    headers = source.headers(node)
    for number, statement in enumerate(graph.statements):
        header, successors = headers[statement.line].pop(0), statement.successors
        here = {role for line in header.lines for role in program.breakpoints.get((file, line), ())}
        cfg.add_node(number, steps=[Step(header.lines.start, header.text, bool(here))])
        if header.decides:
            # The body is linked first. The other side has no node if the function ends there.
            for taken, successor in zip((True, False), (*successors, end), strict=False):
                cfg.add_edge(number, successor, taken=taken, watched="decision" in here)
        else:
            cfg.add_edges_from((number, successor) for successor in successors)
    if end in cfg:
        cfg.add_node(end, steps=[Step(_span(node)[-1], "end", False)])
    return Function(node.name, file, _span(node), cfg)
