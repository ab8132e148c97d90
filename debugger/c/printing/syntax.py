"""Types, bytes and faults in the text of a lowered program."""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.analysis.faults import ends_path
from merger.frontend.c.analysis.plan import Site

_FLOATS = {4: "float", 8: "double", 16: "long double"}
_BYTES = [chr(b) if bytes([b]).isalnum() else f"\\{b:03o}" for b in range(256)]


def type_of(scalar: ir.Scalar | None) -> str:
    if scalar is None:
        return "void"
    if scalar.kind == "int":
        return f"{'s' if scalar.signed else 'u'}{scalar.bits}"
    return "ptr" if scalar.kind == "pointer" else _FLOATS[scalar.size]


def string(data: bytes) -> str:
    return f'"{data.decode("latin-1").translate(_BYTES)}"'


def fault(kind: str, site: Site, first: str = "0", second: str = "0", pointer: str = "0") -> str:
    report = "m_fault" if ends_path(kind, site.step) else "m_warn"
    return f'{report}("{kind}", {site.number}, {pointer}, {first}, {second});'
