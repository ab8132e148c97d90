"""Runs the unmodified program with wrappers around some functions, which log their calls.

The user's files are compiled as they are. Only symbols change: the definition of a watched function
becomes weak and gets a second name, and references to it lead to a wrapper. So the wrappers also
see static functions and calls through pointers, and not what the C library calls for itself.
"""

from __future__ import annotations

import os
import struct
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from merger.debugger.c.given import Given
from merger.debugger.c.printing.syntax import string, type_of
from merger.debugger.c.unmodified.objects import places_of
from merger.debugger.c.unmodified.original import OPTIONS, Original
from merger.debugger.tools import RunLimits, gcc, require, run_target
from merger.frontend.c import ir
from merger.frontend.source import InputError

_LOGGER = Path(__file__).with_name("observer.h")
_LOG_BYTES, _TEXT_BYTES = 32 << 20, 256
_END = 2**64 - 1
_SPARE = [*(("long", f"i{n}") for n in range(24)), *(("double", f"d{n}") for n in range(8))]
"""Passing these on passes on every register of a variadic call, and the top of its stack."""
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long", 16: "__int128"}


@dataclass(frozen=True)
class Watched:
    """`name` is the linker's. `texts` are the arguments, and -1 for the result, whose strings are
    wanted."""

    name: str
    parameters: tuple[ir.Shape, ...]
    result: ir.Shape | None
    variadic: bool
    aliases: frozenset[str]
    """All its names. Headers can rename a function for some files and not for others."""
    texts: frozenset[int] = frozenset()

    def shape_at(self, place: int) -> ir.Shape | None:
        return self.result if place < 0 else self.parameters[place]


class Pointed(NamedTuple):
    address: int
    text: bytes | None


class Logged(NamedTuple):
    """`values` are the named arguments, then any result. A value that is no scalar is `...`."""

    function: int
    returning: bool
    caller: int
    values: tuple[Any, ...]


class Observed:
    """The program is built when it first runs. Stand-ins take the place of `replaced` functions."""

    def __init__(
        self, original: Original, functions: Sequence[Watched], replaced: Collection[str]
    ) -> None:
        self._original, self._functions, self._replaced = original, functions, replaced
        self._scratch = original.scratch

    def run(self, given: Given, limits: RunLimits, see: Callable[[Logged | None], bool]) -> str:
        """`see` gets each record, with None for a normal exit, until it returns True. Gives the
        program's output, unless it was stopped."""
        binary, offset, words = self._binary, 8, list(map(os.fsdecode, given.argv))

        def is_enough() -> bool:
            nonlocal offset
            end = min(int.from_bytes(os.pread(log.fileno(), 8, 0), "little") + 8, _LOG_BYTES)
            data, offset = os.pread(log.fileno(), max(end - offset, 0), offset), end
            with suppress(struct.error, IndexError):  # the program can write over its log
                return any(map(see, self._records(data)))
            return False

        with open(self._scratch / "calls", "w+b") as log:
            log.truncate(_LOG_BYTES)
            return run_target(binary, words, given.stage(self._scratch), OPTIONS, limits, is_enough)

    def places(self, callers: Sequence[int]) -> list[tuple[str, int]]:
        """The line is 0 for a call from a library or a harness."""
        return places_of(self._binary, [hex(caller - 1) for caller in callers])

    def _records(self, data: bytes) -> Iterator[Logged | None]:
        offset = 0

        def take(form: str) -> Any:
            nonlocal offset
            (value,) = struct.unpack_from(form, data, offset)
            offset += struct.calcsize(form)
            return value

        def value(shape: ir.Shape | None, with_text: bool) -> Any:
            if not _is_logged(shape):
                return ...
            assert isinstance(shape, ir.Scalar)
            if shape.kind != "pointer":
                return take("d" if shape.kind == "float" else "q" if shape.signed else "Q")
            address = take("Q")
            text = take(f"{_TEXT_BYTES}s").partition(b"\0")[0] if with_text else None
            return Pointed(address, text) if address else None

        while offset < len(data):
            if (code := take("Q")) == _END:
                yield None
                continue
            function, returning, caller = self._functions[code // 2], bool(code % 2), take("Q")
            shapes = [*enumerate(function.parameters), *[(-1, function.result)] * returning]
            values = tuple(value(shape, place in function.texts) for place, shape in shapes)
            yield Logged(code // 2, returning, caller, values)

    @cached_property
    def _binary(self) -> Path:
        binary, wrappers = self._scratch / "observed", dict[str, str]()
        # In the original's own objects, gcc may have replaced a call or inlined a function.
        objects = {p: self._original.compile_variant(binary, p, "") for p in self._original.sources}
        files = {path: _symbols(made) for path, made in objects.items()}
        for symbols in files.values():
            symbols |= {name: "U" for name in self._replaced if name in symbols}
        exported = {name for symbols in files.values() for name in symbols if symbols[name] in "TW"}
        for file, (path, symbols) in enumerate(files.items()):
            prologue, renamed = "", {}
            for number, function in enumerate(self._functions):
                name = wrapper = real = function.name
                if (binding := symbols.get(name, "-")) in "tTW":
                    real = f"__merger_real_{number}_{file}"
                    prologue += f'__asm__(".weak {name}; .globl {real}; .set {real}, {name}");\n'
                elif name in exported or binding not in "Uw":
                    continue
                if binding not in "TW":
                    wrapper = renamed[name] = f"__merger_seen_{number}_{file}"
                if wrapper not in wrappers or binding == "T":
                    wrappers[wrapper] = _wrapper(number, function, wrapper, real)
            if prologue:
                objects[path] = self._original.compile_variant(binary, path, prologue)
            _rename(objects[path], renamed)
        source = self._scratch / "wrappers.c"
        source.write_text("".join(wrappers.values()))
        flags = [f"-DLOG_BYTES={_LOG_BYTES}", f"-DTEXT_BYTES={_TEXT_BYTES}", "-include", _LOGGER]
        target = source.with_suffix(".o")
        flags += ["-fno-pie", "-fno-builtin", "-c", source, "-o", target]
        if errors := gcc(list(map(str, flags)), self._scratch):
            raise RuntimeError(f"the wrappers do not compile:\n{errors[:2000]}")
        self._original.link_variant(binary, [*objects.values(), str(target)])
        return binary


def _binutil(program: str, *arguments: str) -> str:
    done = subprocess.run([require(program), *arguments], capture_output=True)
    if done.returncode:
        raise InputError(f"{program} failed: {os.fsdecode(done.stderr).strip()[:200]}")
    return os.fsdecode(done.stdout)


def _symbols(path: str) -> dict[str, str]:
    """A function is `t` if static, `T` or `W` if exported, and `U` or `w` if defined elsewhere."""
    rows = (line.split() for line in _binutil("nm", "--format=posix", path).splitlines())
    return {row[0]: row[1] for row in rows}


def _rename(path: str, names: Mapping[str, str]) -> None:
    if names:
        _binutil("objcopy", *(f"--redefine-sym={old}={new}" for old, new in names.items()), path)


def _is_logged(shape: ir.Shape | None) -> bool:
    return isinstance(shape, ir.Scalar) and shape.size <= 8


def type_name(shape: ir.Shape | None) -> str:
    """A C type that is passed in the same way. A union is taken to hold integers."""
    match shape:
        case ir.Scalar(kind="int"):
            return f"{'signed' if shape.signed else 'unsigned'} {_INTEGERS[shape.size]}"
        case ir.Scalar():
            return "void *" if shape.kind == "pointer" else type_of(shape)
        case ir.Array():
            return f"struct {{ {type_name(shape.element)} items[{shape.count or 0}]; }}"
        case ir.Record(members=members) if members and shape.size <= 32:
            fields = "".join(f"{type_name(m.shape)} m{i}; " for i, m in enumerate(members))
            return f"struct {{ {fields}}}"
        case ir.Record():
            return f"struct {{ char bytes[{shape.size}]; }}"
    return "void"


def _wrapper(number: int, function: Watched, name: str, real: str) -> str:
    stem = f"w_{name}"
    shapes = dict(enumerate(function.parameters)) | {-1: function.result}
    text = "".join(f"typedef {type_name(s)} {stem}_{place + 1};\n" for place, s in shapes.items())
    named = [(f"{stem}_{place + 1}", f"v{place + 1}") for place in range(len(shapes) - 1)]
    passed = named + _SPARE * function.variadic
    types = [type_ for type_, _ in named] + ["..."] * (function.variadic and bool(named))
    heading = f"{stem}_0 {stem}({', '.join(map(' '.join, passed)) or 'void'})"

    def log(returning: bool) -> str:
        steps = [f"put({2 * number + returning})", "put((long)__builtin_return_address(0))"]
        for place, shape in shapes.items():
            if isinstance(shape, ir.Scalar) and _is_logged(shape) and (returning or place >= 0):
                value = f"v{place + 1}"
                steps += [f"put_real({value})" if shape.kind == "float" else f"put((long){value})"]
                steps += [f"put_text({value})"] * (place in function.texts)
        return f"{', '.join(steps)}, commit();"

    call = f"{stem}_real({', '.join(value for _, value in passed)});"
    if function.result:
        call = f"{stem}_0 v0 = {call}"
    return f"""{text}{stem}_0 {stem}_real({", ".join(types)}) __asm__({string(real.encode())});
{heading} __asm__({string(name.encode())});
{heading} {{ {log(False)} {call} {log(True)} return{" v0" * bool(function.result)}; }}
"""
