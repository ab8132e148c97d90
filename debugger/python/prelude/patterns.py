"""The `re` module, on top of `primitives.spans`, which finds where the groups of matches lie."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import as_index, replaces
from merger.debugger.python.tracer.primitives import natively, spans


class Match:
    """`marks` holds the number of the last group, then each group's start and end. It is the match
    number `nth` that `mode` gives."""

    __class__: Any = re.Match  # for `isinstance`

    def __init__(self, pattern: Any, text: Any, marks: list[int], mode: str, nth: int) -> None:
        self.re, self.string, self._marks = pattern, text, marks
        self._mode, self._nth = mode, nth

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

    def __getattr__(self, name: str) -> Any:
        """The rest comes from the real match."""
        if not hasattr(re.Match, name):
            raise AttributeError(name)
        if self._mode == "all":
            every = list(natively(re.Pattern.finditer, self.re, self.string))
            return getattr(every[self._nth], name)
        return getattr(natively(getattr(re.Pattern, self._mode), self.re, self.string), name)


def _matches(pattern: Any, mode: str, text: Any) -> list[Match]:
    marks, size = spans(pattern.pattern, pattern.flags, mode, text), 2 * pattern.groups + 3
    starts = range(0, len(marks), size)
    return [Match(pattern, text, marks[at : at + size], mode, at // size) for at in starts]


def _replacing(name: str, count: int = 1) -> Callable[[Any], None]:
    """Registers a model of the method and the function `name`, which take a pattern and `count`
    more arguments. Positions, limits on the number of matches, and buffers go to the real ones."""
    real_method, real_function = getattr(re.Pattern, name), getattr(re, name)
    takes_flags_next = name not in ("sub", "split")

    def register(model: Any) -> None:
        @replaces(real_method)
        def method(pattern: Any, *given: Any, **named: Any) -> Any:
            if len(given) == count and not named and type(given[-1]) is type(pattern.pattern):
                return model(pattern, *given)
            return natively(real_method, pattern, *given, **named)

        @replaces(real_function)
        def function(*given: Any, **named: Any) -> Any:
            if len(given) == count + 2 and takes_flags_next and not named:
                return method(re.compile(given[0], given[-1]), *given[1:-1])
            if len(given) == count + 1 and len(named) == ("flags" in named):
                return method(re.compile(given[0], named.get("flags", 0)), *given[1:])
            return natively(real_function, *given, **named)

    return register


def _first(mode: str) -> Callable[..., Any]:
    return lambda pattern, text: found[0] if (found := _matches(pattern, mode, text)) else None


for _mode in "match", "fullmatch", "search":
    _replacing(_mode)(_first(_mode))


@_replacing("finditer")
def _finditer(pattern: Any, text: Any) -> Any:
    return iter(_matches(pattern, "all", text))


@_replacing("findall")
def _findall(pattern: Any, text: Any) -> list[Any]:
    count, found = pattern.groups, _matches(pattern, "all", text)
    return [each.groups(text[:0]) if count > 1 else each._text(count, text[:0]) for each in found]


@_replacing("split")
def _split(pattern: Any, text: Any) -> list[Any]:
    parts, done = [], 0
    for found in _matches(pattern, "all", text):
        parts.append(text[done : found.start()])
        parts.extend(found.groups())
        done = found.end()
    parts.append(text[done:])
    return parts


@_replacing("sub", 2)
def _sub(pattern: Any, new: Any, text: Any) -> Any:
    escape = "\\" if type(text) is str else b"\\"
    if not callable(new) and (type(new) is not type(text) or escape in new):
        return natively(re.Pattern.sub, pattern, new, text)
    result, done = text[:0], 0
    for found in _matches(pattern, "all", text):
        piece = new(found) if callable(new) else new
        result += text[done : found.start()] + (text[:0] if piece is None else piece)
        done = found.end()
    return result + text[done:]
