"""Values of the library's types, and functions and objects whose results are inputs."""

import contextlib
import random

import pytest

from merger.debugger.python.prelude import function_makers
from merger.debugger.python.tracer import literals, primitives
from tests.debugger.python.drawing import replay, start

IMPORTS = """
from __future__ import annotations
import abc, collections, datetime, decimal, fractions, io, ipaddress, numbers, os, pathlib, re, uuid
from typing import *
"""


def drawn(module, seeds=25):
    """Each result of the entry on random draws, with what its code gives. That comes last, since
    it may define subclasses."""
    found = []
    for seed in range(seeds):
        entry = start(module, random.Random(seed).choices([0, 1, 1, 2, 11], k=60))
        with contextlib.suppress(primitives.Rejected):
            found.append((entry.run(), entry.code()))
    assert len(found) > 1
    return [(result, replay(module, code)) for result, code in found]


@pytest.mark.parametrize(
    "name",
    [
        *("datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta"),
        *("datetime.tzinfo", "decimal.Decimal", "fractions.Fraction", "numbers.Real", "complex"),
        *("pathlib.Path", "pathlib.PureWindowsPath", "os.PathLike", "uuid.UUID", "re.Pattern"),
        *("bytearray", "range", "slice", "ipaddress.IPv4Address", "OSError", "type"),
        *("collections.deque[str]", "collections.Counter[int]", "collections.OrderedDict"),
        "collections.defaultdict[int, list[int]]",
    ],
)
def test_a_value_has_its_type_and_its_code_makes_it_again(load, name):
    module = load(f"def target(value: {name}): return value", IMPORTS)
    cls = eval(name.partition("[")[0], vars(module))
    for value, again in drawn(module):
        assert isinstance(value, cls)
        assert repr(again) == repr(value)
        described = literals.describe(value, {})
        writer = literals.Writer(vars(module), [described])
        source = writer.expression(described)
        assert repr(replay(module, "\n".join([*writer.imports, source]))) == repr(value)


@pytest.mark.parametrize(
    ("annotation", "draws", "written"),
    [
        ("datetime.date", [24, 2, 29], "datetime.date(2024, 2, 29)"),
        ("datetime.datetime", [0, 1, 2, 22, 0, 0, 0], "datetime.datetime(2000, 1, 2, 22)"),
        ("datetime.timedelta", [3, 0, 0], "datetime.timedelta(days=3)"),
        ("decimal.Decimal", [1, 0, -5], "decimal.Decimal('-0.05')"),
        ("TextIO", [1, 0, 120], "io.StringIO('x')"),
        ("IO[bytes]", [], "io.BytesIO(b'')"),
        ("Iterator[int]", [1, 7], "iter([7])"),
    ],
)
def test_values_are_written_as_people_write_them(load, annotation, draws, written):
    entry = start(load(f"def target(value: {annotation}): pass", IMPORTS), draws)
    entry.run()
    assert entry.code() == f"target({written})"


def test_a_class_whose_module_is_shadowed_is_imported_by_name(load):
    source = "def target(moment: datetime): return moment"
    module = load(source, "from datetime import datetime\n")
    entry = start(module, [0, 1, 1, 0, 0, 0, 0, 1, 60])
    assert entry.run() == replay(module, entry.code())
    assert "from datetime import timezone" in entry.code()


@pytest.mark.parametrize(
    ("annotation", "body", "written"),
    [
        ("Callable[[int], int]", "f(1), f(2), f(1)", "lambda x: 6 if x == 2 else 5"),
        ("Callable[[], int]", "f(), f()", "lambda: 5"),
        (
            "Callable[..., int]",
            "f(1, 'a'), f(2, 'a')",
            "lambda x, y: 5 if (x, y) == (1, 'a') else 6",
        ),
        ("Callable[..., int]", "f([1]), f(k=2), f([1])", "lambda *args, **kwargs: next(results)"),
    ],
)
def test_a_function_gives_one_result_for_equal_arguments(load, annotation, body, written):
    module = load(f"def target(f: {annotation}): return {body}", IMPORTS)
    entry = start(module, [5, 6, 7])
    results = entry.run()
    assert 7 not in results
    assert entry.code().endswith(f"target({written})")
    assert replay(module, entry.code()) == results


def test_a_repeated_call_is_a_gap_if_state_could_change_its_result(load, monkeypatch):
    monkeypatch.setattr(function_makers, "leave_out", (gaps := []).append)
    for arguments, count in ("1", 0), ("(1, 'a')", 0), ("", 1), ("[1]", 2):
        source = f"def target(f: Callable[..., int]): f({arguments}), f({arguments})"
        start(load(source, IMPORTS)).run()
        assert len(gaps) == count


def test_each_result_is_a_new_container(load):
    source = """
        def target(rows: Callable[[], list[int]], items: Callable[[], Iterator[int]]):
            rows().append(9)
            return rows(), list(items()), list(items())
    """
    for (rows, first, second), again in drawn(load(source, IMPORTS)):
        assert (9 in rows, first, again) == (False, second, (rows, first, second))


def test_stand_ins_for_a_protocol_and_an_abstract_class(load):
    source = """
        T = TypeVar("T")
        class Shelf(Protocol[T]):
            def get(self, at: int) -> T: ...
            def __len__(self) -> int: ...
        class Base(abc.ABC):
            @property
            @abc.abstractmethod
            def size(self) -> int: ...
            def twice(self): return 2 * self.size
        def target(a: Shelf[str], b: Shelf[str], base: Base):
            return a.get(0), b.get(0), a.get(1), len(b), base.twice(), isinstance(base, Base)
    """
    for result, again in drawn(load(source, IMPORTS)):
        assert [*map(type, result)] == [str, str, str, int, int, bool]
        assert again == result
        assert result[-1]


def test_an_abstract_class_whose_subclass_has_no_name_gets_a_stand_in(load):
    source = """
        class Base(abc.ABC):
            @abc.abstractmethod
            def size(self) -> int: ...
        hidden = [type("Hidden", (Base,), {"size": len, "__module__": __name__})]
        def target(base: Base): return base.size()
    """
    module = load(source, IMPORTS)
    entry = start(module, [0, 7])
    assert entry.run() == replay(module, entry.code()) == 7


def test_a_generator_that_never_ends_is_stopped(load):
    module = load("def target():\n    while True: yield 1")
    entry = start(module)
    assert entry.run() == replay(module, entry.code()) == [1] * 1000
