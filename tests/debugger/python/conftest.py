import importlib.util
import sys
import textwrap

import pytest

from merger.debugger.python.tracer import primitives

PREAMBLE = """
import abc, collections, enum, functools
from dataclasses import InitVar, dataclass, field
from typing import *

class Plan(enum.Enum):
    FREE = 0
    PAID = 1

class Span(NamedTuple):
    start: int
    label: "str"

class Options(TypedDict):
    size: int
    name: "NotRequired[str]"

@dataclass
class Point:
    x: int
    y: float = 0.0

Id = NewType("Id", int)
T = TypeVar("T")
Json = Union[int, List["Json"]]
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(source, preamble=PREAMBLE):
        path = tmp_path / f"subject{len(list(tmp_path.glob('*.py')))}.py"
        path.write_text(preamble + textwrap.dedent(source))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        return module

    yield load
    primitives.forced.clear()
    primitives.lazy.clear()
