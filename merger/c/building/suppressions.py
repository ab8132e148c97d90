"""Tells the findings whose line has a comment like `merger: ignore[kind, kind]`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from merger.findings.finding import Finding
from merger.frontend import limits

# Literals are matched so that a comment cannot seem to start in one.
_COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//(?:\\\n|[^\n])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_REQUEST = re.compile(r"\bmerger:[ \t]*ignore(?:[ \t]*\[([^\]\n]*)\]|(?![\w-]|[ \t]*\[))")


def ignoring_at() -> Callable[[str, str, int], bool]:
    """A test of whether a kind is ignored at a file's line, which reads each file once."""
    requests = cache(_requests)
    return lambda kind, file, line: not requests(file).isdisjoint({(line, None), (line, kind)})


def ignoring() -> Callable[[Finding], bool]:
    is_ignored = ignoring_at()
    return lambda finding: is_ignored(finding.kind, finding.file, finding.line)


def _requests(path: str) -> set[tuple[int, str | None]]:
    """Lines and kinds, with None for any kind."""
    # Latin-1 reads any byte, and gcc ends a line in any of three ways.
    text = re.sub(r"\r\n?", "\n", limits.read_source(path).decode("latin-1"))
    return {
        (text.count("\n", 0, request.start()) + 1, kind)
        for token in _COMMENT_OR_LITERAL.finditer(text)
        if token[0].startswith("/")
        for request in _REQUEST.finditer(text, token.start(), token.end())
        for kind in ([None] if request[1] is None else request[1].replace(",", " ").split())
    }
