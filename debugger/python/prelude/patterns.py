"""The `re` module, on top of `primitives.spans`, which finds where the groups of matches lie."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import StandIn, as_index, as_size, replaces
from merger.debugger.python.prelude.formats import pieces_of
from merger.debugger.python.tracer.primitives import natively, spans

_TEMPLATE = r"\\(?:g<(\w+)>|([1-9][0-9]?)(?![0-9])|([nrt\\]))|\\"
_SPECIAL = "".join(char for char in map(chr, range(128)) if re.escape(char) != char)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\"}


class Match(StandIn):
    """`marks` holds the number of the last group, then each group's start and end. It is the match
    number `nth` that `mode` gives from the position `pos`."""

    __class__: Any = re.Match  # for `isinstance`

    def __init__(
        self, pattern: Any, text: Any, marks: list[int], mode: str, nth: int, pos: int
    ) -> None:
        self.re, self.string, self._marks = pattern, text, marks
        self._mode, self._nth, self._pos = mode, nth, pos

    def span(self, group: Any = 0, /) -> tuple[int, int]:
        if type(group) is int:
            number = group
        elif hasattr(group, "__index__"):
            number = as_index(group)
        else:
            number = self.re.groupindex.get(group, -1) if self.re.groupindex else -1
        if not 0 <= 2 * number < len(self._marks) - 1:
            raise IndexError("no such group")
        return self._marks[2 * number + 1], self._marks[2 * number + 2]

    def start(self, group: Any = 0, /) -> int:
        return self.span(group)[0]

    def end(self, group: Any = 0, /) -> int:
        return self.span(group)[1]

    def _text(self, group: Any, default: Any) -> Any:
        start, end = self.span(group)
        return default if start < 0 else self.string[start:end]

    def __getitem__(self, group: Any) -> Any:
        return self._text(group, None)

    def group(self, first: Any = 0, /, *others: Any) -> Any:
        return tuple([self[each] for each in (first, *others)]) if others else self[first]

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return tuple([self._text(each, default) for each in range(1, len(self._marks) // 2)])

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        return {name: self._text(name, default) for name in self.re.groupindex}

    @property
    def lastindex(self) -> int | None:
        return None if self._marks[0] < 0 else self._marks[0]

    @property
    def lastgroup(self) -> str | None:
        numbers = self.re.groupindex
        return next((name for name in numbers if numbers[name] == self._marks[0]), None)

    def __getattr__(self, name: str) -> Any:
        """The rest comes from the real match."""
        if not hasattr(re.Match, name):
            raise AttributeError(name)
        given = self.re, self.string, self._pos
        if self._mode == "all":
            return getattr(list(natively(re.Pattern.finditer, *given))[self._nth], name)
        return getattr(natively(getattr(re.Pattern, self._mode), *given), name)


def _matches(pattern: Any, mode: str, text: Any, pos: int = 0) -> list[Match]:
    source, flags, size = pattern.pattern, pattern.flags, 2 * pattern.groups + 3
    # A query can stand only for a search of the whole text.
    marks = spans(source, flags, mode, text, pos) if pos else spans(source, flags, mode, text)
    starts = range(0, len(marks), size)
    return [Match(pattern, text, marks[at : at + size], mode, at // size, pos) for at in starts]


def _replacing(name: str, count: int = 1, option: str = "pos") -> Callable[[Any], None]:
    """Registers a model of the method and the function `name`. After a pattern it takes `count`
    arguments, the last of which is the text, and an int for `option`. An end position, a buffer
    and keywords for the others go to the real ones."""
    real_method, real_function = getattr(re.Pattern, name), getattr(re, name)
    options = ("flags",) if option == "pos" else (option, "flags")

    def register(model: Any) -> None:
        @replaces(real_method)
        def method(pattern: Any, *given: Any, **named: Any) -> Any:
            listed = (*given, named[option]) if option in named else given
            if len(given) >= count and len(listed) <= count + 1 and len(named) == (option in named):
                text, number = listed[count - 1], listed[count] if len(listed) > count else 0
                if type(text) is not str and isinstance(text, str):
                    text = str.__str__(text)
                if type(text) is type(pattern.pattern) and type(number) is int:
                    return model(pattern, *given[: count - 1], text, as_size(number))
            return natively(real_method, pattern, *given, **named)

        @replaces(real_function)
        def function(*given: Any, **named: Any) -> Any:
            more = given[count + 1 :]
            settings = {options[at]: more[at] for at in range(min(len(more), len(options)))}
            fits = len(given) > count and len(more) <= len(options)
            for key in named:
                fits = fits and key in options and key not in settings
                settings[key] = named[key]
            if not fits:
                return natively(real_function, *given, **named)
            pattern = re.compile(given[0], settings.pop("flags", 0))
            return method(pattern, *given[1 : count + 1], **settings)

    return register


def _first(mode: str) -> Callable[..., Any]:
    return lambda pattern, text, pos: (
        found[0] if (found := _matches(pattern, mode, text, pos)) else None
    )


for _mode in "match", "fullmatch", "search":
    _replacing(_mode)(_first(_mode))


@_replacing("finditer")
def _finditer(pattern: Any, text: Any, pos: int) -> Any:
    return iter(_matches(pattern, "all", text, pos))


@_replacing("findall")
def _findall(pattern: Any, text: Any, pos: int) -> list[Any]:
    count, found = pattern.groups, _matches(pattern, "all", text, pos)
    return [each.groups(text[:0]) if count > 1 else each._text(count, text[:0]) for each in found]


def _at_most(pattern: Any, text: Any, limit: int) -> list[Match]:
    """A limit of zero is none."""
    if limit < 0:
        return []
    found = _matches(pattern, "search" if limit == 1 else "all", text)
    return found[:limit] if limit else found


@_replacing("split", option="maxsplit")
def _split(pattern: Any, text: Any, limit: int) -> list[Any]:
    parts, done = [], 0
    for found in _at_most(pattern, text, limit):
        parts.append(text[done : found.start()])
        parts.extend(found.groups())
        done = found.end()
    parts.append(text[done:])
    return parts


def _parts_of(pattern: Any, template: str) -> list[Any] | None:
    """Its texts and its groups' numbers. None if it has any but the usual escapes, or is wrong."""
    pieces, rest = pieces_of(_TEMPLATE, 3, template)
    parts = []
    for before, _, name, digits, escaped in pieces:
        if escaped:
            parts.append(before + _ESCAPED[escaped])
            continue
        group = digits or name or ""
        number = int(group) if group.isdigit() else pattern.groupindex.get(group, -1)
        if not 0 <= number <= pattern.groups:
            return None
        parts += before, number
    return [*parts, rest]


def _substituted(pattern: Any, new: Any, text: Any, limit: int) -> tuple[Any, int]:
    parts: Any = [new]
    if not callable(new) and type(new) is not type(text):
        parts = None
    elif not callable(new) and ("\\" if type(text) is str else b"\\") in new:
        parts = _parts_of(pattern, new) if type(text) is str else None
    if parts is None:
        return natively(re.Pattern.subn, pattern, new, text, limit)  # type: ignore[no-any-return]
    result, done, matches = text[:0], 0, _at_most(pattern, text, limit)
    for found in matches:
        result += text[done : found.start()]
        for part in parts:
            piece = part(found) if callable(part) else found[part] if type(part) is int else part
            result += text[:0] if piece is None else piece
        done = found.end()
    return result + text[done:], len(matches)


_replacing("subn", 2, "count")(_substituted)
_replacing("sub", 2, "count")(
    lambda pattern, new, text, limit: _substituted(pattern, new, text, limit)[0]
)


@replaces(re.escape)
def _escape(pattern: Any) -> Any:
    if type(pattern) is not str:
        return natively(re.escape, pattern)
    return "".join(["\\" + char if char in _SPECIAL else char for char in pattern])
