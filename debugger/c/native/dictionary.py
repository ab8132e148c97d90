"""The string literals of a program that may be words of its input."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

from merger.debugger.c.native.layout import LONGEST_TOKEN, MOST_TOKENS

_MOST_OF_A_FILE = 200
"""So that one table of names does not crowd out the keywords."""
_LITERAL = re.compile(r"""^#.*|'(?:[^'\\\n]|\\.)+'|"((?:[^"\\\n]|\\.)*)\"""", re.MULTILINE)
_SYSTEM_TEXT = re.compile(r'^# \d+ ".*"(?: [12])? 3(?: 4)?\n(?:(?!# \d).*\n)*', re.MULTILINE)
_MESSAGE = re.compile(rb"\w+ \w+ \w|%[-\d.]*[lzh]*[sdux]|\.[ch]$")


def own_part(text: str) -> str:
    """A preprocessed text without what came from the system's headers."""
    return _SYSTEM_TEXT.sub("", text)


def tokens_in(texts: Iterable[str]) -> list[bytes]:
    """`texts` are preprocessed."""
    tokens: dict[bytes, None] = {}
    for text in texts:
        found = list(dict.fromkeys(_words(own_part(text))))
        tokens |= dict.fromkeys(found[:: 1 + len(found) // (_MOST_OF_A_FILE + 1)])
    return list(tokens)[:MOST_TOKENS]


def _words(text: str) -> Iterator[bytes]:
    """Python's escapes are near enough to C's."""
    with warnings.catch_warnings(action="ignore"):
        for literal in filter(None, _LITERAL.findall(text)):
            with suppress(UnicodeError):
                word = literal.encode("latin-1").decode("unicode_escape").encode("latin-1")
                if len(word) <= LONGEST_TOKEN and not _MESSAGE.search(word):
                    yield word
