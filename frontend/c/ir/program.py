"""Instructions, and the blocks, functions and static objects that they make up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, ClassVar, Literal

from merger.frontend.c.ir.data import (
    FARTHEST,
    POINTER,
    SATURATED,
    Alignment,
    Constant,
    Entity,
    Scalar,
    Shape,
    Variable,
)
from merger.frontend.source import Position


class Global(Entity):
    """An object with static storage. Bytes past `data` are zero; `pointers` overlay it."""

    name: str
    shape: Shape
    size: int
    at: Position
    data: bytes = b""
    pointers: dict[int, Address] = field(default_factory=dict)
    read_only: bool = False
    alignment: int = 1
    windows: dict[int, Constant] = field(default_factory=dict)
    """For those of `pointers` that were made from a member array."""


@dataclass(frozen=True, slots=True)
class AssemblyOperand:
    """One with a `constant` may be an immediate."""

    constraint: str
    type: Scalar
    constant: int | None = None

    @property
    def is_passed(self) -> bool:
        return self.constant is None and not self.constraint.startswith("=")


@dataclass(frozen=True, slots=True)
class Assembly:
    """Instructions on integers, as a function. The first of its `operands` are its outputs.

    It takes the number of an output and then each operand that `is_passed`, and returns that
    output, all as SIZE. Only the call for output 0 runs the instructions.
    """

    template: str
    output_count: int
    operands: tuple[AssemblyOperand, ...]
    clobbers: tuple[str, ...]


class External(Entity):
    """A function or object that no source file defines. `name` is its name to the linker.

    For a function, `result` and `parameters` give its prototype. One that was declared without
    a prototype has no parameters, is not variadic, and takes whatever its calls pass.
    """

    name: str
    at: Position
    is_function: bool = True
    result: Scalar | None = None
    parameters: tuple[Scalar, ...] = ()
    variadic: bool = False
    boolean: bool = False
    """The result is a `_Bool`."""
    assembly: Assembly | None = None
    """It stands for this, and the linker does not know it."""


@dataclass(frozen=True, slots=True)
class Address:
    """A pointer constant."""

    symbol: Global | Function | External
    offset: int = 0

    def __reduce__(self) -> tuple[object, ...]:
        return Address, (self.symbol, self.offset)

    @property
    def type(self) -> Scalar:
        return POINTER


Operand = Variable | Constant | Address


class _Step(Entity):
    """A subclass names the fields that it `reads`, in the order of `operands`."""

    at: Position
    _operands: ClassVar[Any] = ()

    def __init_subclass__(cls, reads: str = "") -> None:
        super().__init_subclass__()
        if names := reads.split():
            get = attrgetter(*names)
            cls._operands = property(get if names[1:] else lambda step: (get(step),))
        if "result" not in cls.__match_args__:
            setattr(cls, "result", None)  # noqa: B010 (the type checker is not to know)


class Declare(_Step):
    """Control passes the declaration of a variable that has no initialiser."""

    result: Variable


class Move(_Step, reads="value"):
    """Copies `value`, converted as by a C cast if the types differ (but not to `_Bool`).

    `implicit` marks a conversion that C makes of a value that the user wrote, with no cast.
    """

    result: Variable
    value: Operand
    implicit: bool = False


class NoValue(Move):
    """Gives a result of zero to a function that ends without one."""


class Narrow(Move):
    """Marks a pointer to a member array of `size` bytes. With size 0, it marks one that may now
    reach all of its object again. Linking turns these into windows."""

    size: int = 0


class Unary(_Step, reads="value"):
    """`-` on a signed integer can overflow. `goes_on` is as for a `Binary`."""

    result: Variable
    operator: Literal["-", "~"]
    value: Operand
    goes_on: bool = False


class Binary(_Step, reads="left right"):
    """One of `+ - * / % & | ^ << >>`, on operands of the result's type: int or wider, or a float.

    Only a shift's count may have another type. The operation is undefined exactly where C's is,
    so arithmetic that lowering invents, as for bit-fields, is unsigned. `written` marks an operator
    that the user wrote. One that `goes_on` is only a check: its fault ends no path.
    """

    result: Variable
    operator: str
    left: Operand
    right: Operand
    written: bool = False
    goes_on: bool = False


class Compare(_Step, reads="left right"):
    """One of `== != < <= > >=` on two operands of one type. The result is an int, 0 or 1."""

    result: Variable
    operator: str
    left: Operand
    right: Operand


class Offset(_Step, reads="pointer index"):
    """`pointer` moved by `index * scale` bytes. `index` is a LONG; `scale` may be negative.

    A move that overflows is one of `SATURATED` bytes, so it never comes round into the object. A
    pointer that is `kept`, and not accessed at once, must not move by more than `FARTHEST`.
    """

    result: Variable
    pointer: Operand
    index: Operand
    scale: int
    kept: bool = False

    @property
    def farthest_index(self) -> int:
        """The largest, of either sign, that moves the pointer as it says."""
        return (FARTHEST if self.kept else SATURATED) // max(abs(self.scale), 1)


class Distance(_Step, reads="left right"):
    """`left - right` for two pointers, in bytes, as a LONG."""

    result: Variable
    left: Operand
    right: Operand


class Bound(_Step, reads="pointer index"):
    """The access that follows needs `0 <= index < count`, where `index` is a LONG.

    It guards an array that lies inside a larger object (a row, a member that is not the last),
    whose ends the object's own bounds do not show. `array` is the array's source text.
    """

    index: Operand
    count: int
    array: str
    write: bool
    pointer: Operand


class Window(_Step, reads="pointer"):
    """The window of the member array of `size` bytes at `pointer`, as a SIZE: its offset in its
    object, shifted left by `WINDOW_BITS`, plus its size. A window of 0 is the whole object."""

    result: Variable
    pointer: Operand
    size: int


class Within(_Step, reads="pointer window size"):
    """An access of `size` bytes (a SIZE) at `pointer` must lie inside `window`."""

    pointer: Operand
    window: Operand
    size: Operand
    write: bool


class Remember(_Step, reads="pointer value window"):
    """`value` has just been stored at `pointer`. Its window is kept beside it, and goes along with
    aligned copies. To the static passes, that is a part of the object's contents."""

    pointer: Operand
    value: Operand
    window: Operand


class Recall(_Step, reads="pointer value"):
    """`value` has just been loaded from `pointer`. This gives the window that was remembered
    there, or 0 if that was another pointer's."""

    result: Variable
    pointer: Operand
    value: Operand


class Reserve(_Step):
    """Adds the function's frame of `size` bytes to those of its callers. The result is their sum,
    a SIZE that is never above `most`."""

    result: Variable
    size: int
    most: int


class Check(_Step, reads="failing"):
    """A fault of this `kind` if the int `failing` is not zero. `message` words the finding.

    The check of a specification's `rule` is blamed on its own position, wherever it stands. A `cwe`
    replaces that of the kind. Its fault ends the path, unless it `goes_on`.
    """

    kind: str
    failing: Operand
    message: str
    rule: str = ""
    cwe: int = 0
    goes_on: bool = False


class Refuse(_Step):
    """Stands for what is not supported, such as "a nested function". It ends its path."""

    what: str


class Load(_Step, reads="pointer"):
    """`member` is true for a struct member or an element of one, reached through no union: such
    bytes were stored with the type that they are read with. As for a `Store` and a `Copy`, the
    pointer must have `alignment`."""

    result: Variable
    pointer: Operand
    member: bool = False
    alignment: Alignment = Alignment()


class Store(_Step, reads="pointer value"):
    pointer: Operand
    value: Operand
    alignment: Alignment = Alignment()


class Copy(_Step, reads="target source"):
    """Copies an aggregate."""

    target: Operand
    source: Operand
    size: int
    target_alignment: Alignment = Alignment()
    source_alignment: Alignment = Alignment()


class Clear(_Step, reads="target"):
    """Zeroes an aggregate, ahead of its initialiser's stores."""

    target: Operand
    size: int


class Allocate(_Step, reads="size"):
    """Begins the life of a local object of `size` bytes (a SIZE).

    It lives until a `Release`, or until its function returns. Every way into its scope, a jump
    included, passes an `Allocate` of the same `result`, which nothing else assigns. A `const`
    object may be written only by its function's `initialisers`.
    """

    result: Variable
    name: str
    shape: Shape
    size: Operand
    alignment: int = 1
    const: bool = False


class Release(_Step, reads="pointer"):
    """Control leaves the scope of the object that `pointer` was allocated for."""

    pointer: Variable


class Call(_Step):
    """Arguments already have their parameters' types, or the default promotions.

    `pointee` is what the program converts a `void *` result to point at, if it does so at once.
    If a variadic callee gets its further arguments packed, `unpacked` has them all as they were.
    """

    result: Variable | None
    callee: Operand
    arguments: tuple[Operand, ...]
    pointee: Shape | None = None
    unpacked: tuple[Operand, ...] = ()
    _operands = property(lambda call: (call.callee, *call.arguments))

    @property
    def as_written(self) -> tuple[Operand, ...]:
        return self.unpacked or self.arguments


Computed = Move | Unary | Binary | Compare | Offset | Distance
"""The instructions whose result follows from their operands alone."""
_OnMemory = Load | Store | Copy | Clear | Allocate | Release
_OnWindows = Window | Within | Remember | Recall
Instruction = Declare | Computed | _OnMemory | _OnWindows | Bound | Reserve | Check | Refuse | Call


class Jump(_Step):
    target: Block


class Branch(_Step, reads="condition"):
    """Goes to `then` if the integer `condition` is not zero. The two targets differ.

    `then_at` and `otherwise_at` are where a reader sees each side begin. A `hidden` branch is not
    one of the user's, and does not count towards coverage.
    """

    condition: Variable
    then: Block
    otherwise: Block
    then_at: Position
    otherwise_at: Position
    hidden: bool = False


class Return(_Step):
    """A function has at most one."""

    value: Operand | None
    _operands = property(lambda step: (step.value,) if step.value else ())


class Unreachable(_Step):
    """Follows a call that does not return, or stands for `__builtin_unreachable`."""


Terminator = Jump | Branch | Return | Unreachable


class Block(Entity):
    instructions: list[Instruction] = field(default_factory=list)
    terminator: Terminator = field(init=False, repr=False)

    @property
    def successors(self) -> tuple[Block, ...]:
        last = self.terminator
        if isinstance(last, Branch):
            return last.then, last.otherwise
        return (last.target,) if isinstance(last, Jump) else ()


class Function(Entity):
    """`blocks[0]` is the entry; nothing jumps to it, and every block can be reached from it.

    Only scalars are passed: an aggregate travels as a pointer to a copy. `synthetic` marks a
    function that the user did not write; its branches are hidden, and call stacks leave it out.
    A `library` function is one of those, written in C, of which each direct call gets a copy. The
    steps of a `placed` copy have the position of the user's call. `frame_size` is about what gcc
    gives it on the stack without optimisation.
    """

    name: str
    at: Position
    result: Scalar | None = None
    parameters: list[Variable] = field(default_factory=list, repr=False)
    blocks: list[Block] = field(default_factory=list, repr=False)
    synthetic: bool = False
    library: bool = False
    placed: bool = False
    frame_size: int = 0
    initialisers: set[Instruction] = field(default_factory=set, repr=False)


class Program(Entity):
    """Whatever `start` can reach, linked. Names of static functions and objects may repeat.

    `start` is synthetic: it calls the entry function and passes the result to `exit`. The
    address of an external function appears only as a callee, or if the function is variadic;
    elsewhere a synthetic function that calls it stands in.
    """

    start: Function
    functions: list[Function]
    globals: list[Global]
    externals: list[External]
    char_signed: bool


# Every pass asks both at every step, and a getter is faster than a function.
operands: Callable[[Instruction | Terminator], tuple[Operand, ...]] = attrgetter("_operands")
"""What a step reads, in a fixed order."""
result_of: Callable[[Instruction | Terminator], Variable | None] = attrgetter("result")
"""The variable that a step assigns."""
