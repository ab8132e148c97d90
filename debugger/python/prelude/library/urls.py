"""`urllib.parse` is followed. This only spares the search some work."""

from __future__ import annotations

from typing import Any
from urllib.parse import unquote, urlsplit

from merger.debugger.python.prelude.common import replaces, twin_of
from merger.debugger.python.tracer.primitives import seldom

_real_split = getattr(urlsplit, "__wrapped__", urlsplit)
_twin = twin_of(_real_split)
unquote("%20")  # it makes a table on first use, at length


@replaces(_real_split)
def _split(url: Any, *given: Any, **named: Any) -> Any:
    """It drops some blanks and controls, each of which is a path at each place."""
    if type(url) is str and not (url.isprintable() & url.isascii() & (url[:1] != " ")):
        seldom()
    return _twin(url, *given, **named)
