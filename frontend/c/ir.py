"""The typed three-address form of a C program.

All of C's implicit behaviour is spelled out by the time a program gets here: conversions, layout,
short-circuit operators, initialisers, scopes, and the order of evaluation. What remains is

* variables, which hold one scalar each and have no address, and
* objects, which are bytes in memory: every global, static, string literal, aggregate, volatile
  and local whose address is taken.

Instructions compare by identity, so they can key the tables of an analysis.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import gcd
from typing import Literal

from merger.frontend.source import Position


@dataclass(frozen=True, slots=True)
class Scalar:
    """A machine type. `_Bool` is an unsigned byte that lowering keeps at 0 or 1."""

    kind: Literal["int", "float", "pointer"]
    size: int
    signed: bool = False

    @property
    def bits(self) -> int:
        return 8 * self.size


BYTE = Scalar("int", 1)
INT = Scalar("int", 4, signed=True)
LONG = Scalar("int", 8, signed=True)
SIZE = Scalar("int", 8)
POINTER = Scalar("pointer", 8)

FARTHEST = 1 << 47
"""No object is as large, nor is a process's address space any larger."""
SATURATED = 1 << 62
MOST_ALIGNED = 16
"""Each object is taken to begin at a multiple of this."""
WINDOW_BITS = 28


@dataclass(frozen=True, slots=True)
class Array:
    """`count` is None where only the run knows it."""

    element: Shape
    count: int | None

    @property
    def size(self) -> int:
        return self.element.size * (self.count or 0)


@dataclass(frozen=True, slots=True)
class Member:
    """`name` is empty for an anonymous struct."""

    name: str
    offset: int
    shape: Shape


@dataclass(frozen=True, slots=True)
class Record:
    """A struct or union. `members` are sorted and disjoint: it omits bit-fields, and is empty
    for a union."""

    members: tuple[Member, ...]
    size: int


Shape = Scalar | Array | Record
"""How the program declared an object. Shapes name its parts; they never restrict an access."""


@dataclass(eq=False, slots=True)
class Variable:
    """A temporary has no declaration; its `name` is then the source text that it stands for."""

    name: str
    type: Scalar
    temporary: bool = False


@dataclass(frozen=True, slots=True)
class Constant:
    """An integer lies in its type's range. A float is its bytes, read as an unsigned integer."""

    value: int
    type: Scalar


@dataclass(eq=False, slots=True)
class Global:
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


@dataclass(eq=False, slots=True)
class External:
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


@dataclass(frozen=True, slots=True)
class Address:
    """A pointer constant."""

    symbol: Global | Function | External
    offset: int = 0

    @property
    def type(self) -> Scalar:
        return POINTER


Operand = Variable | Constant | Address


@dataclass(frozen=True, slots=True)
class Alignment:
    """An address leaves `remainder` when it is divided by `modulus`, a power of two."""

    modulus: int = 1
    remainder: int = 0

    def moved(self, distance: int) -> Alignment:
        return Alignment(self.modulus, (self.remainder + distance) % self.modulus)

    def indexed(self, index: Operand, scale: int) -> Alignment:
        if isinstance(index, Constant):
            return self.moved(index.value * scale)
        return self.joined(self.moved(scale))

    def joined(self, other: Alignment) -> Alignment:
        """What holds if either does."""
        modulus = gcd(self.modulus, other.modulus, self.remainder - other.remainder)
        return Alignment(modulus, self.remainder % modulus)


@dataclass(eq=False, slots=True)
class Declare:
    """Control passes the declaration of a variable that has no initialiser."""

    at: Position
    result: Variable


@dataclass(eq=False, slots=True)
class Move:
    """Copies `value`, converted as by a C cast if the types differ (but not to `_Bool`).

    `implicit` marks a conversion that C makes of a value that the user wrote, with no cast.
    """

    at: Position
    result: Variable
    value: Operand
    implicit: bool = False


@dataclass(eq=False, slots=True)
class NoValue(Move):
    """Gives a result of zero to a function that ends without one."""


@dataclass(eq=False, slots=True)
class Narrow(Move):
    """Marks a pointer to a member array of `size` bytes. With size 0, it marks one that may now
    reach all of its object again. Linking turns these into windows."""

    size: int = 0


@dataclass(eq=False, slots=True)
class Unary:
    """`-` on a signed integer can overflow. `goes_on` is as for a `Binary`."""

    at: Position
    result: Variable
    operator: Literal["-", "~"]
    value: Operand
    goes_on: bool = False


@dataclass(eq=False, slots=True)
class Binary:
    """One of `+ - * / % & | ^ << >>`, on operands of the result's type: int or wider, or a float.

    Only a shift's count may have another type. The operation is undefined exactly where C's is,
    so arithmetic that lowering invents, as for bit-fields, is unsigned. `written` marks an operator
    that the user wrote. One that `goes_on` is only a check: its fault ends no path.
    """

    at: Position
    result: Variable
    operator: str
    left: Operand
    right: Operand
    written: bool = False
    goes_on: bool = False


@dataclass(eq=False, slots=True)
class Compare:
    """One of `== != < <= > >=` on two operands of one type. The result is an int, 0 or 1."""

    at: Position
    result: Variable
    operator: str
    left: Operand
    right: Operand


@dataclass(eq=False, slots=True)
class Offset:
    """`pointer` moved by `index * scale` bytes. `index` is a LONG; `scale` may be negative.

    A move that overflows is one of `SATURATED` bytes, so it never comes round into the object. A
    pointer that is `kept`, and not accessed at once, must not move by more than `FARTHEST`.
    """

    at: Position
    result: Variable
    pointer: Operand
    index: Operand
    scale: int
    kept: bool = False

    @property
    def farthest_index(self) -> int:
        """The largest, of either sign, that moves the pointer as it says."""
        return (FARTHEST if self.kept else SATURATED) // max(abs(self.scale), 1)


@dataclass(eq=False, slots=True)
class Distance:
    """`left - right` for two pointers, in bytes, as a LONG."""

    at: Position
    result: Variable
    left: Operand
    right: Operand


@dataclass(eq=False, slots=True)
class Bound:
    """The access that follows needs `0 <= index < count`, where `index` is a LONG.

    It guards an array that lies inside a larger object (a row, a member that is not the last),
    whose ends the object's own bounds do not show. `array` is the array's source text.
    """

    at: Position
    index: Operand
    count: int
    array: str
    write: bool
    pointer: Operand


@dataclass(eq=False, slots=True)
class Window:
    """The window of the member array of `size` bytes at `pointer`, as a SIZE: its offset in its
    object, shifted left by `WINDOW_BITS`, plus its size. A window of 0 is the whole object."""

    at: Position
    result: Variable
    pointer: Operand
    size: int


@dataclass(eq=False, slots=True)
class Within:
    """An access of `size` bytes (a SIZE) at `pointer` must lie inside `window`."""

    at: Position
    pointer: Operand
    window: Operand
    size: Operand
    write: bool


@dataclass(eq=False, slots=True)
class Remember:
    """`value` has just been stored at `pointer`. Its window is kept beside it, and goes along with
    aligned copies. To the static passes, that is a part of the object's contents."""

    at: Position
    pointer: Operand
    value: Operand
    window: Operand


@dataclass(eq=False, slots=True)
class Recall:
    """`value` has just been loaded from `pointer`. This gives the window that was remembered
    there, or 0 if that was another pointer's."""

    at: Position
    result: Variable
    pointer: Operand
    value: Operand


@dataclass(eq=False, slots=True)
class Reserve:
    """Adds the function's frame of `size` bytes to those of its callers. The result is their sum,
    a SIZE that is never above `most`."""

    at: Position
    result: Variable
    size: int
    most: int


@dataclass(eq=False, slots=True)
class Check:
    """A fault of this `kind` if the int `failing` is not zero. `message` words the finding.

    The check of a specification's `rule` is blamed on its own position, wherever it stands. A `cwe`
    replaces that of the kind.
    """

    at: Position
    kind: str
    failing: Operand
    message: str
    rule: str = ""
    cwe: int = 0


@dataclass(eq=False, slots=True)
class Refuse:
    """Stands for a construct that is not supported, such as "inline assembly". It ends its path."""

    at: Position
    what: str


@dataclass(eq=False, slots=True)
class Load:
    """`member` is true for a struct member or an element of one, reached through no union: such
    bytes were stored with the type that they are read with. As for a `Store` and a `Copy`, the
    pointer must have `alignment`."""

    at: Position
    result: Variable
    pointer: Operand
    member: bool = False
    alignment: Alignment = Alignment()


@dataclass(eq=False, slots=True)
class Store:
    at: Position
    pointer: Operand
    value: Operand
    alignment: Alignment = Alignment()


@dataclass(eq=False, slots=True)
class Copy:
    """Copies an aggregate."""

    at: Position
    target: Operand
    source: Operand
    size: int
    target_alignment: Alignment = Alignment()
    source_alignment: Alignment = Alignment()


@dataclass(eq=False, slots=True)
class Clear:
    """Zeroes an aggregate, ahead of its initialiser's stores."""

    at: Position
    target: Operand
    size: int


@dataclass(eq=False, slots=True)
class Allocate:
    """Begins the life of a local object of `size` bytes (a SIZE).

    It lives until a `Release`, or until its function returns. Every way into its scope, a jump
    included, passes an `Allocate` of the same `result`, which nothing else assigns. A `const`
    object may be written only by its function's `initialisers`.
    """

    at: Position
    result: Variable
    name: str
    shape: Shape
    size: Operand
    alignment: int = 1
    const: bool = False


@dataclass(eq=False, slots=True)
class Release:
    """Control leaves the scope of the object that `pointer` was allocated for."""

    at: Position
    pointer: Variable


@dataclass(eq=False, slots=True)
class Call:
    """Arguments already have their parameters' types, or the default promotions.

    `pointee` is what the program converts a `void *` result to point at, if it does so at once.
    If a variadic callee gets its further arguments packed, `unpacked` has them all as they were.
    """

    at: Position
    result: Variable | None
    callee: Operand
    arguments: tuple[Operand, ...]
    pointee: Shape | None = None
    unpacked: tuple[Operand, ...] = ()

    @property
    def as_written(self) -> tuple[Operand, ...]:
        return self.unpacked or self.arguments


Instruction = (
    Declare
    | Move
    | Unary
    | Binary
    | Compare
    | Offset
    | Distance
    | Bound
    | Window
    | Within
    | Remember
    | Recall
    | Reserve
    | Check
    | Refuse
    | Load
    | Store
    | Copy
    | Clear
    | Allocate
    | Release
    | Call
)


@dataclass(eq=False, slots=True)
class Jump:
    at: Position
    target: Block


@dataclass(eq=False, slots=True)
class Branch:
    """Goes to `then` if the integer `condition` is not zero. The two targets differ.

    `then_at` and `otherwise_at` are where a reader sees each side begin. A `hidden` branch is not
    one of the user's, and does not count towards coverage.
    """

    at: Position
    condition: Variable
    then: Block
    otherwise: Block
    then_at: Position
    otherwise_at: Position
    hidden: bool = False


@dataclass(eq=False, slots=True)
class Return:
    """A function has at most one."""

    at: Position
    value: Operand | None


@dataclass(eq=False, slots=True)
class Unreachable:
    """Follows a call that does not return, or stands for `__builtin_unreachable`."""

    at: Position


Terminator = Jump | Branch | Return | Unreachable


@dataclass(eq=False, slots=True)
class Block:
    instructions: list[Instruction] = field(default_factory=list)
    terminator: Terminator = field(init=False, repr=False)

    @property
    def successors(self) -> tuple[Block, ...]:
        match self.terminator:
            case Jump(target=target):
                return (target,)
            case Branch(then=then, otherwise=otherwise):
                return then, otherwise
        return ()


@dataclass(eq=False, slots=True)
class Function:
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


@dataclass(eq=False, slots=True)
class Program:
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


def operands(step: Instruction | Terminator) -> tuple[Operand, ...]:
    """What `step` reads, in a fixed order."""
    match step:
        case Move() | Unary():
            return (step.value,)
        case Binary() | Compare() | Distance():
            return step.left, step.right
        case Offset() | Bound():
            return step.pointer, step.index
        case Check():
            return (step.failing,)
        case Load() | Release() | Window():
            return (step.pointer,)
        case Within():
            return step.pointer, step.window, step.size
        case Remember():
            return step.pointer, step.value, step.window
        case Store() | Recall():
            return step.pointer, step.value
        case Copy():
            return step.target, step.source
        case Clear():
            return (step.target,)
        case Allocate():
            return (step.size,)
        case Call():
            return step.callee, *step.arguments
        case Branch():
            return (step.condition,)
        case Return() if step.value is not None:
            return (step.value,)
    return ()


def alignments(step: Instruction | Terminator) -> tuple[Alignment, ...]:
    """What `step` asks of its first operands."""
    match step:
        case Load() | Store():
            return (step.alignment,)
        case Copy():
            return step.target_alignment, step.source_alignment
    return ()


def fits(call: Call, callee: Function) -> bool:
    """Whether the arguments and the result arrive whole, though the types may differ."""

    def arrives(given: Scalar | None, taken: Scalar) -> bool:
        if given is None or "float" in (given.kind, taken.kind):
            return given == taken
        return given.size >= taken.size

    pairs = zip(call.arguments, callee.parameters, strict=False)
    return (
        len(call.arguments) >= len(callee.parameters)
        and all(arrives(argument.type, parameter.type) for argument, parameter in pairs)
        and (call.result is None or arrives(callee.result, call.result.type))
    )


def result_of(step: Instruction | Terminator) -> Variable | None:
    """The variable that `step` assigns."""
    return getattr(step, "result", None)
