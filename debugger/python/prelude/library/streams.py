"""`io.StringIO` and `BytesIO`. The real stream is kept in step, and the engine has its contents and
its position as fields. One that is closed, or that translates line ends, runs for real."""

from __future__ import annotations

from collections.abc import Callable
from io import BytesIO, StringIO
from typing import Any

from merger.debugger.python.prelude.common import as_size, replaces
from merger.debugger.python.tracer.primitives import assembled, field, natively, note, untraced

_KINDS = (StringIO, BytesIO)


def _real_contents(stream: Any) -> Any:
    return None if stream.closed else stream.getvalue()


def _real_position(stream: Any) -> Any:
    return stream.tell()


def _real_newline(stream: Any) -> Any:
    return "\n" if type(stream) is BytesIO or stream.closed else stream.__getstate__()[1]


def _contents(stream: Any) -> Any:
    return field(stream, "contents", _real_contents)


def _position(stream: Any) -> Any:
    return field(stream, "position", _real_position)


def _real_text_stream(contents: str, newline: str) -> StringIO:
    return StringIO(contents, newline)


def _real_binary_stream(contents: bytes) -> BytesIO:
    return BytesIO(contents)


@replaces(StringIO)
def _text_stream(initial_value: Any = "", newline: Any = "\n") -> Any:
    if type(initial_value) is not str or newline not in ("", "\n"):
        return natively(StringIO, initial_value, newline)
    return assembled(_real_text_stream, contents=initial_value, newline=newline)


@replaces(BytesIO)
def _binary_stream(initial_bytes: Any = b"") -> Any:
    if type(initial_bytes) not in (bytes, bytearray):
        return natively(BytesIO, initial_bytes)
    return assembled(_real_binary_stream, contents=bytes(initial_bytes))


def _method(name: str, *kinds: Any) -> Callable[[Any], Any]:
    """The model takes arguments of these kinds, all of which may be left out. `...` is the kind of
    the contents. Files share some of the real methods."""

    def register(model: Any) -> Any:
        for real in {getattr(kind, name) for kind in _KINDS}:
            replaces(real)(_or_natively(real, model, kinds))
        return model

    return register


def _or_natively(real: Any, model: Any, kinds: Any) -> Any:
    def method(self: Any, /, *given: Any, **named: Any) -> Any:
        fits = type(self) in _KINDS and not named and len(given) <= len(kinds)
        if (
            fits
            and _contents(self) is not None
            and field(self, "newline", _real_newline) in ("", "\n")
        ):
            for index, value in enumerate(given):
                fits &= type(value) is (type(_contents(self)) if kinds[index] is ... else int)
            if fits:
                return model(self, *given)
        return natively(real, self, *given, **named)

    return method


def _move(self: Any, position: int) -> int:
    untraced(type(self).seek, self, position)
    note(self, position=position)
    return position


_method("getvalue")(lambda self: _contents(self))
_method("tell")(lambda self: _position(self))
_method("__iter__")(lambda self: self)
_method("__enter__")(lambda self: self)
_method("flush")(lambda self: None)


@_method("close")
def _close(self: Any) -> None:
    untraced(type(self).close, self)
    note(self, contents=None)


for _real in {kind.__exit__ for kind in _KINDS}:
    replaces(_real)(lambda self, /, *error: self.close())


@_method("seek", int)
def _seek(self: Any, position: int) -> int:
    if as_size(position) < 0:
        raise ValueError("negative seek position")
    return _move(self, position)


@_method("read", int)
def _read(self: Any, size: int = -1) -> Any:
    rest = _contents(self)[_position(self) :]
    return _taken(self, rest if as_size(size) < 0 else rest[:size])


def _taken(self: Any, piece: Any) -> Any:
    _move(self, _position(self) + len(piece))
    return piece


@_method("readline")
def _read_line(self: Any) -> Any:
    rest, ends = _contents(self)[_position(self) :], b"\n" if type(self) is BytesIO else "\n"
    line, end, _ = rest.partition(ends)
    if field(self, "newline", _real_newline) == "" and "\r" in (line[:-1] if end else line):
        line, end, _ = rest.partition("\r")
    return _taken(self, line + end)


@_method("__next__")
def _next_line(self: Any) -> Any:
    if not (line := _read_line(self)):
        raise StopIteration
    return line


_method("readlines")(lambda self: list(self))


@_method("write", ...)
def _write(self: Any, piece: Any) -> int:
    contents, start = _contents(self), _position(self)
    if piece:
        before = contents[:start].ljust(start, b"\0" if type(self) is BytesIO else "\0")
        untraced(type(self).write, self, piece)
        note(
            self,
            contents=before + piece + contents[start + len(piece) :],
            position=start + len(piece),
        )
    return len(piece)
