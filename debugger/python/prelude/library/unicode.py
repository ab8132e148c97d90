"""`unicodedata.normalize`, for the texts that it leaves as they are."""

from __future__ import annotations

import unicodedata
from typing import Any

from merger.debugger.python.prelude.common import models
from merger.debugger.python.tracer.primitives import decline


@models(unicodedata.normalize)
def _normal(form: Any, text: Any, /) -> Any:
    if form not in ("NFC", "NFD", "NFKC", "NFKD") or type(text) is not str or not text.isascii():
        decline()
    return text
