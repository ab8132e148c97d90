"""`datetime.strptime`, through the parser that CPython has in Python."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from importlib import import_module
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.primitives import natively

_parser = import_module("_strptime")


@replaces(datetime.strptime)
def _parsed(text: Any, format: Any, /) -> Any:
    """`%Z` depends on the machine's time zone."""
    if type(text) is not str or type(format) is not str or "%Z" in format:
        return natively(datetime.strptime, text, format)
    fields, fraction, offset_fraction = _parser._strptime(text, format)
    offset, zone = fields[-1], None
    if offset is not None:
        zone = timezone(timedelta(seconds=offset, microseconds=offset_fraction))
    year, month, day, hour, minute, second = fields[:6]
    return datetime(year, month, day, hour, minute, second, fraction, zone)
