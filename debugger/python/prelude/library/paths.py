"""What `os.path` has in C."""

from __future__ import annotations

import os
import posixpath
from types import BuiltinFunctionType
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.primitives import natively

_real_normpath = posixpath.normpath
_STOPS_AT_NUL = _real_normpath("a\0b") == "a"


def _split_root(path: Any) -> tuple[Any, Any, Any]:
    """Exactly two slashes are a root of their own."""
    path = os.fspath(path)
    slash = b"/" if isinstance(path, bytes) else "/"
    size = 0 if path[:1] != slash else 2 if path[1:2] == slash and path[2:3] != slash else 1
    return path[:0], path[:size], path[size:]


if (
    type(_splitroot := getattr(posixpath, "_path_splitroot_ex", vars(posixpath).get("splitroot")))
    is BuiltinFunctionType
):
    replaces(_splitroot)(_split_root)


@replaces(_real_normpath)
def _normal(path: Any) -> Any:
    path = os.fspath(path)
    if type(path) is not str or ("\0" in path and _STOPS_AT_NUL):
        return natively(_real_normpath, path)
    _, root, rest = _split_root(path)
    parts: list[str] = []
    for part in rest.split("/"):
        if part != "..":
            if part not in ("", "."):
                parts.append(part)
        elif parts and parts[-1] != "..":
            parts.pop()
        elif not root:
            parts.append(part)
    return root + "/".join(parts) or "."
