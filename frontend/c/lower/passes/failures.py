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
from merger.frontend.c.lower import startup
from merger.frontend.c.lower.code import Code, forwarder, new_block
from merger.frontend.c.lower.passes.linked import Linked

Action = Literal["write", "fwrite", "fflush", "fclose", "read", "line", "seek", "other"]
Stream = int | Literal["stdin", "stdout"] | None
"""The position of an argument, a standard stream, or none for a descriptor."""

_LAST = -1
_OUTPUT = "write", "fwrite", "fflush", "fclose"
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
    externals = {item.name for item in program.externals}

    def can_fail(site: _Site) -> bool:
        if site.action not in _OUTPUT:
            return False
        stream = _STREAM_CALLS[site.name][1]
        has_flag = stream in externals if stream == "stdout" else stream is not None
        return site.is_checked or (asks and has_flag and site.action != "fclose")

    output_fails = any(map(can_fail, sites))
    read = {_STREAM_CALLS[site.name][1] for site in sites if site.action in ("read", "line")}
    reads_stdin = "stdin" in read or (bool(read) and "stdin" in externals)
    input_fails = reads_stdin and not names.isdisjoint(("feof", "ferror", "errno_location"))
    buffered = (site.call for site in sites if site.name in ("setvbuf", "setbuf", "setbuffer"))
    lends = not all(isinstance(x, ir.Constant) for call in buffered for x in call.arguments[1:2])
    for site in sites:
        wrapper = _Wrapper(site, find)
        if site.symbol.name in _DESCRIPTOR_CALLS and isinstance(site.symbol, ir.Function):
            if site.is_checked:
                wrapper.call.callee = ir.Address(find(f"__merger_checked_{site.name}"))
        elif action := site.action:
            if lends and action in _BUFFER_HOOKS:
                wrapper.before(_BUFFER_HOOKS[action])
            if can_fail(site):
                wrapper.fail(action)
            elif output_fails and action in _OUTPUT:
                wrapper.before("output_passed")
            elif input_fails and action in ("read", "line"):
                wrapper.after(f"after_{action}")
            elif (input_fails or output_fails) and site.name in ("feof", "ferror"):
                wrapper.after(f"after_{site.name}")
            elif output_fails and site.name == "clearerr":
                wrapper.before("before_clearerr")
        wrapper.install()
    if input_fails:
        startup.call_first(program.start, [find("__merger_start_stdin")])
    for function in program.functions if lends else ():
        startup.call_before_exit(function, find("__merger_buffers_at_exit"))
    for function in program.functions if "fmemopen" in names else ():
        startup.call_before_exit(function, find("__merger_memory_at_exit"))


def _call_directly(program: ir.Program) -> None:
    """Makes a function of the library whose address is taken into one that calls it, as the linker
    does for an external one. That call can then fail like any other."""
    linked = Linked(program)
    for outer in linked.addresses_taken():
        if not (isinstance(outer, ir.Function) and outer.library):
            continue
        if _plain_name(outer) not in (*_STREAM_CALLS, *_DESCRIPTOR_CALLS):
            continue
        inner = replace(outer)
        for call in linked.calls:
            if call.callee == ir.Address(outer):
                call.callee = ir.Address(inner)
        outer.library, outer.parameters = False, [replace(item) for item in outer.parameters]
        outer.blocks = [forwarder(inner, outer.parameters, outer.at)]


def _sites(function: ir.Function) -> Iterator[_Site]:
    steps = list(steps_in(function))
    used = {operand for step in steps for operand in ir.operands(step)}
    loaded: dict[ir.Operand, str] = {}
    for step in steps:
        match step:
            case ir.Load(result=ir.Variable(temporary=True), pointer=ir.Address(ir.External(name))):
                loaded[step.result] = name
            case ir.Call(callee=ir.Address(ir.External() | ir.Function(library=True) as symbol)):
                standard = loaded.get(step.arguments[0]) if step.arguments else None
                yield _Site(step, symbol, step.result in used, standard)


class _Wrapper:
    """The function that takes the place of one call. Constant arguments stay constants in it."""

    def __init__(self, site: _Site, find: Callable[[str], ir.Function]) -> None:
        self._site, self._find = site, find
        at, name, given = site.call.at, f"{site.symbol.name}()", site.call.arguments
        self._first, self._last = Code([], at, name), Code([], at, name)
        self._own = [ir.Variable(getattr(x, "name", "") or name, x.type, True) for x in given]
        pairs = zip(given, self._own, strict=True)
        arguments = tuple(own if isinstance(item, ir.Variable) else item for item, own in pairs)
        self.call = ir.Call(at, None, site.call.callee, arguments)
        self._result = self._last.temporary(site.symbol.result) if site.symbol.result else None

    def before(self, hook: str) -> ir.Variable | None:
        return self._hook(self._first, hook)

    def after(self, hook: str) -> None:
        """The hook is given the result, and returns what the program gets."""
        if self._result and (changed := self._hook(self._last, hook, self._result)):
            self._last.move(self._result, changed)

    def fail(self, action: Action) -> None:
        """What a flush can do depends on the buffer as it was, and a closed stream is gone."""
        if action in ("write", "fwrite"):
            self.after(f"after_{action}")
        elif (failure := self.before(f"before_{action}")) and (result := self._result):
            same = self._last.move(self._last.temporary(result.type), failure)
            self._last.steps.append(ir.Binary(self.call.at, result, "|", result, same))

    def install(self) -> None:
        call, first, last = self._site.call, self._first.steps, self._last.steps
        if not (first or last or self.call.callee != call.callee):
            return
        self.call.result = result = self._result if call.result or last else None
        block = new_block([*first, self.call, *last], ir.Return(call.at, result))
        name, scalar = self._site.symbol.name, result.type if result else None
        wrapper = ir.Function(name, call.at, scalar, self._own, [block], True, library=True)
        call.callee = ir.Address(wrapper)

    def _hook(self, code: Code, name: str, *given: ir.Operand) -> ir.Variable | None:
        """The stream is its last argument, if it takes one more than is `given`."""
        hook = self._find(f"__merger_{name}")
        if len(hook.parameters) > len(given):
            given = *given, self._stream(code) or ir.Constant(0, ir.POINTER)
        pairs = zip(hook.parameters, given, strict=True)
        return code.call(hook, *(code.move(code.temporary(to.type), x) for to, x in pairs))

    def _stream(self, code: Code) -> ir.Operand | None:
        if isinstance(stream := _STREAM_CALLS[self._site.name][1], int):
            return self.call.arguments[stream]
        return self._hook(code, stream) if stream else None
