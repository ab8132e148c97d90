"""What is known at a point in a translation unit."""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import field

from merger.frontend.c.semantics import constants, operators, tree
from merger.frontend.c.semantics.types import Node, Type
from merger.frontend.c.syntax import directives
from merger.frontend.c.syntax.nodes import Range, ast
from merger.frontend.c.syntax.preprocess import Target
from merger.frontend.c.syntax.tokens import Span, UnsupportedError

PRELUDE = "<built-in>"
"""The file of what gcc knows without a header."""

Symbol = tree.Local | tree.Static | tree.Number | Type
"""What an ordinary name means. A number is an enumerator, a type a typedef."""


class Flow(Node):
    """The function that is being read, up to the current statement.

    `undeclared` is the first refusal that kept a name from being declared.
    """

    body: tree.Body
    frame: tree.Frame
    statements: list[tree.Statement]
    labels: dict[str, tree.Label] = field(default_factory=dict)
    breaks: list[tree.Label] = field(default_factory=list)
    continues: list[tree.Label] = field(default_factory=list)
    switches: list[tree.Switch] = field(default_factory=list)
    computed_goto: Span | None = None
    undeclared: UnsupportedError | None = None

    def enter(self, span: Span) -> tree.Frame:
        self.frame = tree.Frame(self.frame)
        self.statements.append(tree.Enter(span, self.frame))
        return self.frame


class Scope:
    """`lengths` collects the assignments that fix the sizes of variable-length array types, until
    the declaration or expression that contains the type takes them."""

    def __init__(self, unit: FileScope, parent: Scope | None, flow: Flow | None) -> None:
        self.unit, self.parent, self.flow = unit, parent, flow
        self.names: dict[str, Symbol] = {}
        self.tags: dict[str, Type] = {}
        self.labels: dict[str, tree.Label] = {}
        self.lengths: list[tree.Expression] = []

    def nested(self) -> Scope:
        return Scope(self.unit, self, self.flow)

    def find(self, name: str) -> Symbol | None:
        return self.names.get(name) or (self.parent.find(name) if self.parent else None)

    def find_tag(self, name: str) -> Type | None:
        return self.tags.get(name) or (self.parent.find_tag(name) if self.parent else None)

    def check(self, node: ast.Node) -> tree.Expression:
        return self.unit.check_expression(self, node)

    def value(self, node: ast.Node) -> tree.Expression:
        return operators.rvalue(self.check(node))

    def integer(self, node: ast.Node) -> int:
        return constants.integer(self.value(node))

    def integer_range(self, node: Range) -> tuple[int, int]:
        low = self.integer(node.low)
        return low, self.integer(node.high) if node.high else low

    def call_builtin(self, name: str, given: list[tree.Expression], span: Span) -> tree.Expression:
        """`__builtin_NAME` of the prelude."""
        symbol = self.unit.find(f"__builtin_{name}")
        assert isinstance(symbol, tree.Static), "the prelude declares it"
        return operators.call(tree.Name(symbol.type, span, symbol), given, span)

    def in_function(self, span: Span) -> Flow:
        if self.flow is None:
            raise span.error("this is only allowed inside a function")
        return self.flow

    def take_lengths(self, since: int = 0) -> list[tree.Expression]:
        taken = self.lengths[since:]
        del self.lengths[since:]
        return taken


class FileScope(Scope):
    """Types, initialisers and statements hold expressions, which hold all three again. They get
    theirs through `check_expression`, so that imports go one way.

    `linked` has the functions and objects with linkage, by their names in the source. Each gets
    `marks` as attributes. An error in a function's body is kept as its definition. The file is
    `doubtful` if gcc might share that error, in which case it is bad even if nothing calls it.
    """

    check_expression: Callable[[Scope, ast.Node], tree.Expression]

    def __init__(self, text: str, target: Target, marks: Set[str]) -> None:
        super().__init__(self, None, None)
        self.target, self.marks, self.doubtful = target, marks, False
        self.linked: dict[str, tree.Static] = {}
        self.defined_types: dict[ast.Node, Type] = {}
        self.weak_names: dict[str, str] = dict(directives.WEAK.findall(text))
        self.linker_names: dict[str, str] = dict(directives.RENAME.findall(text))
        self.aliases = {name: other for name, other in self.weak_names.items() if other}
