"""`datetime.strptime`, through the parser that CPython has in Python."""

from __future__ import annotations

import _strptime
from datetime import datetime, timedelta, timezone
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.primitives import natively


@replaces(datetime.strptime)
def _parsed(text: Any, format: Any, /) -> Any:
    """`%Z` depends on the machine's time zone."""
    if type(text) is not str or type(format) is not str or "%Z" in format:
        return natively(datetime.strptime, text, format)
    fields, fraction, offset_fraction = _strptime._strptime(text, format)
    offset, zone = fields[-1], None
    if offset is not None:
        zone = timezone(timedelta(seconds=offset, microseconds=offset_fraction))
    return datetime(*fields[:6], fraction, zone)  # type: ignore[misc]
