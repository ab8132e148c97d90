"""Symbolic models of the operations on Python's immutable values, by name."""

from __future__ import annotations

from functools import wraps

from merger.python.models import (
    comparisons,
    conversions,
    formatting,
    letters,
    mathematics,
    numbers,
    parsing,
    patterns,
    searching,
    sequences,
    splitting,
)
from merger.python.models.comparisons import equal, truth
from merger.python.models.operands import alike, text
from merger.python.pure import Model, Path, Pure, Text, Unmodelled

__all__ = ["MODELS", "equal", "truth"]


def _add(path: Path, a: Pure, b: Pure, /) -> Pure:
    return Text(a.chars + alike(a, b), a.binary) if isinstance(a, Text) else numbers.add(path, a, b)


def _mul(path: Path, a: Pure, b: Pure, /) -> Pure:
    if isinstance(b, Text):
        a, b = b, a
    return sequences.repeated(path, a, b) if isinstance(a, Text) else numbers.mul(path, a, b)


def _mod(path: Path, a: Pure, b: Pure, /) -> Pure:
    return formatting.interpolated(path, a, b) if isinstance(a, Text) else numbers.mod(path, a, b)


def _method(kind: type, model: Model) -> Model:
    @wraps(model)
    def checked(path: Path, self: Pure, /, *args: Pure, **kwargs: Pure) -> Pure:
        if text(self).binary != (kind is bytes):
            raise Unmodelled
        return model(path, self, *args, **kwargs)

    return checked


MODELS: dict[str, Model] = {
    "add": _add,
    "mul": _mul,
    "mod": _mod,
    **comparisons.MODELS,
    **conversions.MODELS,
    **formatting.MODELS,
    **mathematics.MODELS,
    **numbers.MODELS,
    **parsing.MODELS,
    **patterns.MODELS,
    **searching.MODELS,
    **sequences.MODELS,
    **{
        f"{kind.__name__}.{name}": _method(kind, model)
        for module in (conversions, formatting, letters, searching, sequences, splitting)
        for name, model in module.METHODS.items()
        for kind in (str, bytes)
        if hasattr(kind, name)
    },
    **{f"bytes.{name}": _method(bytes, model) for name, model in conversions.BYTES_METHODS.items()},
}
