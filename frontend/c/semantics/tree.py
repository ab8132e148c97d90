"""The typed tree. Expressions nest; the statements of a function form one flat list."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field
from typing import NamedTuple

from merger.frontend.c.ir import Assembly
from merger.frontend.c.semantics.floats import Real
from merger.frontend.c.semantics.types import Field, Node, Type, is_scalar, size_of
from merger.frontend.c.syntax.tokens import Span, UnsupportedError
from merger.frontend.source import InputError
from merger.frontend.toolchain import is_in_libc


class Local(Node):
    """A parameter or an automatic variable.

    `hidden` marks one that the user did not declare. `skippable` marks one that can be read
    before control has passed its declaration.
    """

    name: str
    type: Type
    span: Span
    alignment: int = 0
    hidden: bool = False
    used: bool = False
    address_taken: bool = False
    skippable: bool = False

    @property
    def in_memory(self) -> bool:
        return self.address_taken or self.type.volatile or not is_scalar(self.type)


class Static(Node):
    """A function, or an object with static storage, as one translation unit knows it.

    `name` is its name to the linker. `definition` is an error where the unit defines it in a way
    that is not supported, and a callable where the work is put off until it is needed. `exported`
    is false for an inline definition, which other units cannot link to. `priorities` has its turn
    as a `constructor` and as a `destructor`, if it is one. `alias_of` is the definition that it is
    another name for. A function that stands for inline `assembly` has no definition.
    """

    name: str
    type: Type
    span: Span
    internal: bool
    definition: Body | list[Entry] | InputError | Callable[[], Body] | None = None
    alignment: int = 0
    attributes: set[str] = field(default_factory=set)
    priorities: dict[str, int] = field(default_factory=dict)
    exported: bool = False
    tentative: bool = False
    implicit: bool = False
    address_taken: bool = False
    alias_of: Static | None = None
    assembly: Assembly | None = None

    @property
    def may_be_absent(self) -> bool:
        """A weak reference has the address 0 if no other unit defines it."""
        is_reference = self.definition is None and not self.internal
        return is_reference and "weak" in self.attributes and not is_in_libc(self.name)


class Frame(Node):
    """The locals that begin and end together: those of a block, or those from a variable-length
    array to the end of its block. A frame also begins after a local that has a `cleanup`, which
    runs as control leaves."""

    parent: Frame | None
    locals: list[Local] = field(default_factory=list)
    cleanup: Expression | None = None

    def __post_init__(self) -> None:
        self.depth: int = self.parent.depth + 1 if self.parent else 0

    def outwards(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent


class Label(Node):
    """`frame` is None until the label is defined."""

    frame: Frame | None
    first_use: Span | None = None


class Body(Node):
    """`passed` has the types in which the parameters arrive; in an old-style definition they are
    the promoted ones. `extra` points at the further arguments of a variadic function.
    `addressed` has the number that stands for each label whose address is taken.
    `wraps` says that signed arithmetic wraps around, as under -fwrapv."""

    name: str
    result: Type
    span: Span
    frame: Frame
    wraps: bool = False
    parameters: list[Local] = field(default_factory=list)
    passed: list[Type] = field(default_factory=list)
    extra: Local | None = None
    addressed: dict[Label, int] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)


class Entry(NamedTuple):
    """One part of an initialiser. A string that fills an array has the type of what it fills."""

    offset: int
    value: Expression
    bits: Field | None = None

    @property
    def end(self) -> int:
        if self.bits and self.bits.width:
            return self.offset + (self.bits.bit + self.bits.width + 7) // 8
        return self.offset + size_of(self.value.type)


class Expression(Node):
    type: Type
    span: Span


class Number(Expression):
    """An integer, a float, or a pointer made from an integer."""

    value: int | Real


class Name(Expression):
    symbol: Local | Static


class String(Expression):
    """`data` includes the terminator."""

    data: bytes


class Dereference(Expression):
    pointer: Expression


class Member(Expression):
    record: Expression
    field: Field


class AddressOf(Expression):
    """`decayed` marks an array that stands for its first element."""

    operand: Expression
    decayed: bool = False


class Convert(Expression):
    """`implicit` marks one that C makes of the user's value, other than a promotion."""

    operand: Expression
    implicit: bool = False


class Unary(Expression):
    """`-` or `~`."""

    operator: str
    operand: Expression


class Binary(Expression):
    """Arithmetic, a comparison, `&&` or `||`, on operands that are already converted.

    `written` marks an operator of the user's.
    """

    operator: str
    left: Expression
    right: Expression
    written: bool = False


class Advance(Expression):
    """`pointer` moved by `index * scale` bytes, where `index` is a long."""

    pointer: Expression
    index: Expression
    scale: int


class Distance(Expression):
    """In bytes."""

    left: Expression
    right: Expression


class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


class Comma(Expression):
    effects: list[Expression]
    value: Expression


class Slot(Expression):
    """A value that the `Let` or `Update` around it computes once. If that is a variable's, it must
    be `copied` to outlast an assignment to the variable."""

    copied: bool = False


class Let(Expression):
    slot: Slot
    bound: Expression
    value: Expression


class Assign(Expression):
    target: Expression
    value: Expression


class Update(Expression):
    """Reads `target` into `old`, then stores `value`."""

    target: Expression
    old: Slot
    value: Expression
    postfix: bool


class Call(Expression):
    """`callee` is a pointer to a function."""

    callee: Expression
    arguments: list[Expression]


class Literal(Expression):
    """A compound literal in a function."""

    initialize: Initialize


class Statements(Expression):
    """`({ ... })`. `value` is computed after `statements`, before `leave`."""

    statements: list[Statement]
    value: Expression | None
    leave: Leave


class Unreachable(Expression):
    """With a `refusal` it can be reached, but what follows is not supported."""

    refusal: UnsupportedError | None = None


class Pair(Expression):
    """A complex number."""

    real: Expression
    imag: Expression


class Evaluate(NamedTuple):
    span: Span
    expression: Expression


class Initialize(NamedTuple):
    """Control passes a declaration. `entries` is None without an initialiser."""

    span: Span
    local: Local
    entries: list[Entry] | None


class Enter(NamedTuple):
    span: Span
    frame: Frame


class Leave(NamedTuple):
    """Leaves `frame` and the frames inside it."""

    span: Span
    frame: Frame


class Mark(NamedTuple):
    span: Span
    label: Label
    starts_loop: bool = False


class Goto(NamedTuple):
    """`written` tells the user's jumps from those that loops and `if` are made of."""

    span: Span
    label: Label
    written: bool = False


class Test(NamedTuple):
    """Both labels are in the frame of the test."""

    span: Span
    condition: Expression
    then: Label
    otherwise: Label


class Case(NamedTuple):
    span: Span
    low: int
    high: int
    label: Label


class Switch(NamedTuple):
    span: Span
    value: Expression
    cases: list[Case]
    default: Label


class Return(NamedTuple):
    span: Span
    value: Expression | None


class ComputedGoto(NamedTuple):
    span: Span
    target: Expression


_Jump = Goto | ComputedGoto | Test | Switch | Return
Statement = Evaluate | Initialize | Enter | Leave | Mark | _Jump

COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})


class Bindings:
    """Values that are evaluated once and in order, however often an expression uses them."""

    def __init__(self) -> None:
        self._pending: list[tuple[Span, Slot, Expression]] = []

    def bind(self, value: Expression, span: Span, *, copied: bool = False) -> Expression:
        if isinstance(value, Number):
            return value
        self._pending.append((span, slot := Slot(value.type, value.span, copied), value))
        return slot

    def around(self, value: Expression) -> Expression:
        while self._pending:
            value = Let(value.type, *self._pending.pop(), value)
        return value


def has_effects(expression: Expression) -> bool:
    pending = [expression]
    while pending:
        node = pending.pop()
        if isinstance(node, (Assign, Update, Call, Statements, Literal)):
            return True
        if isinstance(node, Comma):
            pending += node.effects
        pending += [child for child in vars(node).values() if isinstance(child, Expression)]
    return False
