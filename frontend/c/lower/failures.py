"""Lets calls on streams and descriptors fail, where the program can tell that they have.

Such a call is put in a function of the same name, between hooks from the library's failures.c,
transfers.c and buffers.c. The calls of a program that looks at no failure stay as they are.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import steps_in
from merger.frontend.c.lower import hooks

Action = Literal["write", "fwrite", "fflush", "fclose", "read", "line", "seek", "other"]
Stream = int | Literal["stdin", "stdout"] | None
"""The position of an argument, a standard stream, or none for a descriptor."""

_LAST = -1
_GROUPS: list[tuple[str, Action, Stream]] = [
    ("printf vprintf wprintf vwprintf puts putchar putwchar", "write", "stdout"),
    ("fprintf vfprintf fwprintf vfwprintf", "write", 0),
    ("fputs fputws putc fputc putwc fputwc", "write", _LAST),
    ("dprintf vdprintf", "write", None),
    ("fwrite", "fwrite", _LAST),
    ("fflush", "fflush", 0),
    ("fclose", "fclose", 0),
    ("scanf vscanf getchar getwchar", "read", "stdin"),
    ("fscanf vfscanf getc fgetc getwc fgetwc", "read", 0),
    ("fread getline getdelim", "read", _LAST),
    ("gets", "line", "stdin"),
    ("fgets fgetws", "line", _LAST),
    ("fseek fseeko fsetpos rewind", "seek", 0),
    ("feof ferror clearerr", "other", 0),
]
_STREAM_CALLS = {name: (how, on) for names, how, on in _GROUPS for name in names.split()}
_DESCRIPTOR_CALLS = "write", "close", "fsync"
_BUFFER_HOOKS = {
    **dict.fromkeys(("write", "fwrite"), "buffer_written"),
    **dict.fromkeys(("read", "line"), "buffer_read"),
    **dict.fromkeys(("fflush", "seek"), "buffer_flushed"),
    "fclose": "buffer_closed",
}
_ALIAS = re.compile(r"(?:__isoc\d\d_|_IO_|__)?(\w+?)(?:64|_unlocked|_chk)?")


def _plain_name(symbol: ir.External | ir.Function) -> str:
    plain = _ALIAS.fullmatch(symbol.name)
    return plain[1] if plain else ""


@dataclass
class _Site:
    call: ir.Call
    symbol: ir.External | ir.Function
    is_checked: bool
    """Its result is used."""
    standard: str | None
    """The standard stream that is plainly its first argument."""

    @property
    def name(self) -> str:
        return _plain_name(self.symbol)

    @property
    def action(self) -> Action | None:
        known = _STREAM_CALLS.get(self.name)
        return known[0] if known and (self.call.arguments or known[1] not in (0, _LAST)) else None


def add_failures(program: ir.Program, find: Callable[[str], ir.Function]) -> None:
    """`find` gives a function of the library by its name."""
    _call_directly(program)
    sites = [site for each in program.functions if not each.library for site in _sites(each)]
    names = {site.name for site in sites}
    asks = any(site.name == "ferror" and site.standard != "stdin" for site in sites)
    has_stdout = any(item.name == "stdout" for item in program.externals)

    def can_fail(site: _Site) -> bool:
        if site.action not in ("write", "fwrite", "fflush", "fclose"):
            return False
        stream = _STREAM_CALLS[site.name][1]
        is_flagged = site.action != "fclose" and (
            has_stdout if stream == "stdout" else stream is not None
        )
        return site.is_checked or (asks and is_flagged)

    def reads_stdin(site: _Site) -> bool:
        is_named = any(item.name == "stdin" for item in program.externals)
        return site.action in ("read", "line") and (is_named or "stdin" in _STREAM_CALLS[site.name])

    output_fails = any(map(can_fail, sites))
    input_fails = bool(names & {"feof", "ferror", "errno_location"}) and any(
        map(reads_stdin, sites)
    )
    lends = any(map(_lends_buffer, sites))
    for site in sites:
        wrapper = _Wrapper(site, find)
        if site.symbol.name in _DESCRIPTOR_CALLS and isinstance(site.symbol, ir.Function):
            if site.is_checked:
                wrapper.redirect(f"checked_{site.name}")
        elif action := site.action:
            if lends and action in _BUFFER_HOOKS:
                wrapper.before(_BUFFER_HOOKS[action])
            if can_fail(site):
                wrapper.fail(action)
            elif output_fails and action in ("write", "fwrite", "fflush", "fclose"):
                wrapper.before("output_passed")
            elif input_fails and action in ("read", "line"):
                wrapper.after(f"after_{action}")
            elif (input_fails or output_fails) and site.name in ("feof", "ferror"):
                wrapper.after(f"after_{site.name}")
            elif output_fails and site.name == "clearerr":
                wrapper.before("before_clearerr")
        wrapper.install()
    if input_fails:
        hooks.call_first(program.start, [find("__merger_start_stdin")])
    for function in program.functions if lends else ():
        hooks.call_before_exit(function, find("__merger_buffers_at_exit"))


def _call_directly(program: ir.Program) -> None:
    """Makes a function of the library whose address is taken into one that calls it, as the linker
    does for an external one. That call can then fail like any other."""
    calls, taken = [], [to for item in program.globals for to in item.pointers.values()]
    for function in program.functions:
        for step in steps_in(function):
            operands = step.arguments if isinstance(step, ir.Call) else ir.operands(step)
            taken += (item for item in operands if isinstance(item, ir.Address))
            if isinstance(step, ir.Call):
                calls.append(step)
    for outer in dict.fromkeys(address.symbol for address in taken):
        if not (isinstance(outer, ir.Function) and outer.library):
            continue
        if _plain_name(outer) not in (*_STREAM_CALLS, *_DESCRIPTOR_CALLS):
            continue
        inner = ir.Address(replace(outer))
        for call in calls:
            if call.callee == ir.Address(outer):
                call.callee = inner
        outer.library, outer.parameters = False, [replace(item) for item in outer.parameters]
        result = ir.Variable(f"{outer.name}()", outer.result, True) if outer.result else None
        outer.blocks = [ir.Block([ir.Call(outer.at, result, inner, tuple(outer.parameters))])]
        outer.blocks[0].terminator = ir.Return(outer.at, result)


def _sites(function: ir.Function) -> Iterator[_Site]:
    steps = list(steps_in(function))
    used = {operand for step in steps for operand in ir.operands(step)}
    loaded: dict[ir.Operand, str] = {}
    for step in steps:
        match step:
            case ir.Load(pointer=ir.Address(symbol=ir.External(name=name))) if (
                step.result.temporary
            ):
                loaded[step.result] = name
            case ir.Call(
                callee=ir.Address(symbol=ir.External() | ir.Function(library=True) as symbol)
            ):
                standard = loaded.get(step.arguments[0]) if step.arguments else None
                yield _Site(step, symbol, step.result in used, standard)


def _lends_buffer(site: _Site) -> bool:
    if site.name not in ("setvbuf", "setbuf", "setbuffer"):
        return False
    return not all(isinstance(buffer, ir.Constant) for buffer in site.call.arguments[1:2])


class _Wrapper:
    """The function that takes the place of one call. Constant arguments stay constants in it."""

    def __init__(self, site: _Site, find: Callable[[str], ir.Function]) -> None:
        self._site, self._find, self._at = site, find, site.call.at
        given = site.call.arguments
        self._own = [self._variable(item.type, getattr(item, "name", "")) for item in given]
        result = self._variable(site.symbol.result) if site.symbol.result else None
        arguments = (
            own if isinstance(item, ir.Variable) else item
            for item, own in zip(given, self._own, strict=True)
        )
        self._call = ir.Call(self._at, None, site.call.callee, tuple(arguments))
        self._result = result
        self._first: list[ir.Instruction] = []
        self._last: list[ir.Instruction] = []

    def redirect(self, hook: str) -> None:
        self._call.callee = ir.Address(self._find(f"__merger_{hook}"))

    def before(self, hook: str) -> ir.Variable | None:
        return self._hook(self._first, hook)

    def after(self, hook: str) -> None:
        """The hook is given the result, and returns what the program gets."""
        if self._result and (changed := self._hook(self._last, hook, self._result)):
            self._call.result = self._result
            self._last.append(ir.Move(self._at, self._result, changed))

    def fail(self, action: Action) -> None:
        """What a flush can do depends on the buffer as it was, and a closed stream is gone."""
        if action in ("write", "fwrite"):
            self.after(f"after_{action}")
        elif (failure := self.before(f"before_{action}")) and (result := self._result):
            same = self._variable(result.type)
            self._last += [
                ir.Move(self._at, same, failure),
                ir.Binary(self._at, result, "|", result, same),
            ]

    def install(self) -> None:
        call = self._site.call
        if not (self._first or self._last or self._call.callee != call.callee):
            return
        if call.result or self._last:
            self._call.result = self._result
        block = ir.Block([*self._first, self._call, *self._last])
        block.terminator = ir.Return(self._at, self._call.result)
        scalar = self._call.result.type if self._call.result else None
        name = self._site.symbol.name
        wrapper = ir.Function(name, self._at, scalar, self._own, [block], True, library=True)
        call.callee = ir.Address(wrapper)

    def _variable(self, scalar: ir.Scalar, name: str = "") -> ir.Variable:
        return ir.Variable(name or f"{self._site.symbol.name}()", scalar, temporary=True)

    def _hook(
        self, steps: list[ir.Instruction], name: str, *given: ir.Operand
    ) -> ir.Variable | None:
        """The stream is its last argument, if it takes one more than is `given`."""
        hook = self._find(f"__merger_{name}")
        if len(hook.parameters) > len(given):
            given = *given, self._stream(steps)
        arguments = [self._variable(parameter.type) for parameter in hook.parameters]
        steps += (ir.Move(self._at, *pair) for pair in zip(arguments, given, strict=True))
        result = self._variable(hook.result) if hook.result else None
        steps.append(ir.Call(self._at, result, ir.Address(hook), tuple(arguments)))
        return result

    def _stream(self, steps: list[ir.Instruction]) -> ir.Operand:
        match _STREAM_CALLS[self._site.name][1]:
            case int(position):
                return self._call.arguments[position]
            case str(name):
                return self._hook(steps, name) or ir.Constant(0, ir.POINTER)
        return ir.Constant(0, ir.POINTER)
