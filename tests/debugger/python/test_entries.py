"""Draws inputs without the tracer, then checks that the written code rebuilds them."""

import contextlib
import os
import random
import re
import sys
from collections.abc import Mapping

import pytest

from merger.debugger.python.inputs import entries
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.prelude import ambient, makers
from merger.debugger.python.tracer import frames, literals, primitives
from tests.debugger.python.drawing import read, replay, start

SHARED = random.randint.__self__


@pytest.mark.parametrize(
    ("annotation", "draws", "written"),
    [
        ("int", [-7], "-7"),
        ("int", [1 << 20000], hex(1 << 20000)),
        ("bool", [1], "True"),
        ("float", [-0.0], "-0.0"),
        ("float", ["nan"], "float('nan')"),
        ("float", ["-inf"], "float('-inf')"),
        ("str", [1, 1, 0, 10, 0xD800], r"'\n\ud800'"),
        ("bytes", [1, 1, 1, 1], "b'aaaa'"),
        ("None", [], "None"),
        ("list", [1, 0, 5, 1, 6], "[5, 6]"),
        ("Sequence[bool]", [1] * 20, "[True, True, True, True]"),
        ("tuple[int, ...]", [1, 3], "(3,)"),
        ("Tuple", [1, 0, 3, 1, 4], "(3, 4)"),
        ("tuple[int, str]", [2], "(2, '')"),
        ("tuple[()]", [1], "()"),
        ("set[int]", [], "set()"),
        ("frozenset[int]", [1, 2], "frozenset({2})"),
        ("Mapping[int, list[int]]", [1, 2, 1, 3], "{2: [3]}"),
        ("int | None", [], "None"),
        ("Optional['int']", [1, 4], "4"),
        ("int | str | bytes", [1, 0], "''"),
        ("Literal['r', 'w', Plan.FREE]", [1, 1], "Plan.FREE"),
        ("Plan", [1], "Plan.PAID"),
        ("tuple[Any, object, T, Id]", [0, 1, 2, 3, 4], "(1, 2, 3, 4)"),
        ("AnyStr", [1], "''"),
        ("Annotated[float, []]", [2], "2.0"),
        ("Span", [3], "Span(3, '')"),
        ("Options", [3], "{'size': 3}"),
        ("Options", [3, 1], "{'size': 3, 'name': ''}"),
        ("'Json'", [1, 1, 1, 1, 0, 9], "[[9]]"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_values(load, annotation, draws, written):
    module = load(f"def target(value: {annotation}): return value")
    entry = start(module, draws)
    drawn = entry.run()
    assert entry.code() == f"target({written})"
    rebuilt = replay(module, entry.code())
    assert type(rebuilt) is type(drawn)
    assert rebuilt == drawn or written == "float('nan')"


def test_inputs_are_written_as_they_were_before_a_failing_call(load):
    module = load("def target(rows: list[list[int]]): rows[0].clear(); rows[0][0]")
    entry = start(module, [1, 1, 5])
    with pytest.raises(IndexError):
        entry.run()
    assert entry.code() == "target([[5]])"


def test_a_repeated_key_is_rejected(load):
    entry = start(load("def target(items: set[int]): pass"), [1, 2, 1, 2])
    with pytest.raises(primitives.Rejected):
        entry.run()
    assert entry.code() == "target(set())"


def test_parameters(load):
    module = load("def target(a, /, b='x', key=len, c=1.5, *rest, d: bool, **more): yield a")
    entry = start(module, [0, 3])
    assert entry.run() == [3]
    assert entry.code() == "list(target(3, '', c=0.0, d=False))"


def test_names_that_the_module_shadows(load):
    module = load("""
        Real, Items = float, set[int]
        def target(x: Real, items: Items): yield x, items
        float = set = list = builtins = 0
    """)
    entry = start(module, ["inf"])
    assert entry.run() == replay(module, entry.code()) == [(float("inf"), set())]


def test_a_class_that_the_module_lacks(load):
    other = load("Alias = list[Plan]")
    module = load(f"from {other.__name__} import Alias\ndef target(x: Alias): return x", "")
    entry = start(module, [1, 1])
    assert entry.run() == replay(module, entry.code()) == [other.Plan.PAID]


def test_fields_are_drawn_when_read(load):
    module = load("def target(point: Point): return point")
    entry = start(module, [2.5])
    point = entry.run()
    assert read(point, "y") == 2.5
    point.y = 9.0
    assert entry.code() == "target(Point(0, 2.5))"


@pytest.mark.parametrize(
    "header",
    ["@dataclass(eq=False)", "@dataclass(kw_only=True)", ""],
)
def test_random_graphs_keep_their_cycles_and_aliases(load, header):
    module = load(f"""
        {header}
        class Node:
            value: int
            next: "Node | None"
            others: list["Node"]
        node = "taken"
        def target(a: Node, b: Node): return a, b
    """)

    def walk(roots, get):
        nodes, seen = [], []

        def number(node):
            if node is not None and not any(node is each for each in nodes):
                nodes.append(node)
            return [node is each for each in nodes]

        seen += map(number, roots)
        for node in nodes:
            seen += get(node, "value"), number(get(node, "next")), *map(number, get(node, "others"))
        assert len(nodes) <= 4
        return seen

    for seed in range(60):
        entry = start(module, random.Random(seed).choices([0, 1], k=40))
        assert walk(entry.run(), read) == walk(replay(module, entry.code()), getattr), seed


def test_a_dataclass_that_does_more_than_store_is_called(load):
    module = load("""
        @dataclass
        class Box(Generic[T]):
            item: T
            scale: InitVar[int]
            count: ClassVar[int] = 0
            def __post_init__(self, scale): self._part = 12 // scale
        def target(box: Box[str]): return box
    """)
    entry = start(module, [4])
    entry.run()
    assert vars(replay(module, entry.code())) == {"item": "", "_part": 3}
    with pytest.raises(primitives.Rejected):
        start(module, [0]).run()


def test_an_argument_that_is_only_stored_is_drawn_when_read(load):
    module = load("""
        class Account:
            def __init__(self, cents: int, tags: list[str], *, owner: str):
                self._cents = cents * 2
                self.__tags = tags
                self._owner = owner
        def target(account: Account): return account
    """)
    entry = start(module, [21, 1])
    assert read(entry.run(), "_Account__tags") == [""]
    assert entry.code() == "account = Account(21, [''], owner='')\ntarget(account)"


METHODS = """
    from os.path import join
    class Shape(abc.ABC):
        @abc.abstractmethod
        def _area(self): ...
        def scaled(self, by: int): return by
    @dataclass
    class Square(Shape):
        def _area(self): ...
        @staticmethod
        def unit(n: int): return n
        @classmethod
        def named(cls, n: int): return n
    @functools.cache
    def cached(n: int): return n
    def _private(): pass
    again, limit = cached, 3
"""


def test_public_entries(load):
    found = entries.find_entries(load(METHODS), None)
    assert found == ["Shape.scaled", "Square.unit", "Square.named", "cached"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Shape.scaled", "Square().scaled(5)"),
        ("Square.unit", "Square.unit(5)"),
        ("Square.named", "Square.named(5)"),
        ("cached", "cached(5)"),
    ],
)
def test_methods(load, name, code):
    entry = start(load(METHODS), [5], name)
    assert (entry.run(), entry.code()) == (5, code)


def test_factories(load):
    module = load("""
        def make_queue(items: list[int], *, size: int):
            items.append(1 // size)
            return collections.deque(items)
        def target(queue: collections.deque, more: Iterator[int]): return [*queue, *more]
    """)
    entry = start(module, [1, 7, 0, 1, 1, 9], deque="make_queue")
    assert entry.run() == replay(module, entry.code()) == [7, 1, 9]
    entry = start(module, deque="make_queue")
    with pytest.raises(ZeroDivisionError):
        entry.run()
    assert entry.code() == "make_queue([], size=0)"


@pytest.mark.parametrize(
    ("source", "factories", "complaint"),
    [
        ("def other(): pass", {}, "no function target; choose one of: other"),
        ("target = 3", {}, "of type int"),
        ("def target(x: Point): pass", {"Point": "gone"}, "factory for Point"),
    ],
)
def test_refusals(load, source, factories, complaint):
    with pytest.raises(Refused, match=complaint):
        start(load(source), **factories)


@pytest.mark.parametrize(
    ("annotation", "complaint"),
    [
        ("socket.socket", "there is no model of socket; give a factory"),
        ("[int]", "not a type"),
        ("set[list[int]]", "list cannot be hashed"),
        ("Meta", "the instances of Meta are classes"),
        ("Holder", r"field Holder\.link, there is no model of socket"),
    ],
)
def test_a_type_that_cannot_be_made_is_a_gap(load, monkeypatch, annotation, complaint):
    module = load(f"""
        import socket
        class Meta(type): pass
        class Holder: link: socket.socket
        def target(x: {annotation}): return x.size
    """)
    monkeypatch.setattr(makers, "leave_out", (gaps := []).append)
    with pytest.raises(AttributeError):  # only the tracer draws a field when it is read
        start(module).run()
    assert re.search(f"`x` was only a stand-in, since .*{complaint}", gaps[0])


def test_stand_in_decorators(load, monkeypatch):
    for name, stand_in in entries.stand_in_modules().items():
        monkeypatch.setitem(sys.modules, name, stand_in)
    module = load("""
        from merger import assume
        from symbolic.args import *
        @concrete(a=[1, 2])
        @symbolic(b="text")
        def target(a, b, c: int): return a, b, c
    """)
    entry = start(module, [1, 0, 98, 3])
    assert entry.run() == replay(module, entry.code()) == ([1, 2], "b", 3)


def ambient_models():
    ambient.reset(4)
    return frames.replacements


def test_lines_and_variables_are_forced(load, monkeypatch):
    monkeypatch.setenv("ABSENT", "1")
    module = load("""
        import os
        mock = "taken"
        def target():
            try:
                line = input()
                input()
            except EOFError:
                return line, os.environ["HOME"], os.getenv("ABSENT")
    """)
    model = ambient_models()
    module.target, real = (lambda: None), module.target
    entry = start(module, [1, 1, 0, 120, 0, 1, 1, 0, 121, 0])
    entry.run()
    assert model[input]() == "x"
    for _ in range(2):
        with pytest.raises(EOFError):
            model[input]()
    assert model[os.getenv]("HOME") == model[Mapping.get](os.environ, "HOME") == "y"
    assert not model[Mapping.__contains__](os.environ, "ABSENT")
    with pytest.raises(KeyError):
        model[type(os.environ).__getitem__](os.environ, "ABSENT")
    module.target = real
    assert replay(module, entry.code()) == ("x", "y", None)
    assert os.environ["ABSENT"] == "1"


@pytest.mark.parametrize(
    ("name", "given", "draws", "expected"),
    [
        ("random", (), [0.25], 0.25),
        ("uniform", (2, 4), [0.5], 3.0),
        ("randint", (1, 6), [5], 6),
        ("randint", (6, 1), [], ValueError),
        ("randrange", (5,), [4], 4),
        ("randrange", (9, 0, -3), [2], 3),
        ("getrandbits", (3,), [7], 7),
        ("getrandbits", (-1,), [], ValueError),
        ("choice", ("abc",), [1], "b"),
        ("choice", ("",), [], IndexError),
        ("shuffle", ([7, 8, 9],), [2, 0, 0], [9, 7, 8]),
    ],
)
def test_random_results_are_forced(load, name, given, draws, expected):
    module = load(f"""
        from random import {name} as source
        def target():
            given = {given}
            try:
                return source(*given) or given[0]
            except Exception as error:
                return type(error)
    """)
    model = ambient_models()[getattr(random.Random, name)]
    module.source, real = (lambda *given: model(SHARED, *given)), module.source
    entry = start(module, draws)
    assert entry.run() == expected
    module.source = real
    assert replay(module, entry.code()) == expected


def test_random_results_stay_in_range_and_a_private_generator_is_real(load):
    model = ambient_models()[random.Random.randint]
    assert model(random.Random(1), 0, 10**9) == random.Random(1).randint(0, 10**9)
    primitives.forced.append(6)
    with pytest.raises(primitives.Rejected):
        model(SHARED, 1, 6)


def test_script(load, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [])
    path = tmp_path / "it's.py"
    path.write_text("import sys\nif __name__ == '__main__': seen = sys.argv[:]")
    primitives.forced.extend([1, 1, 0, 120, 1, 0, 1])
    entry = entries.prepare_script(str(path), lambda: sys.argv, 4, 2)
    assert entry.run() == [str(path), "x", ""]
    sys.argv = []
    assert replay(load(""), entry.code())["seen"] == [str(path), "x", ""]


def test_results_as_source(load):
    module, loop = load(""), []
    loop.append(loop)
    written = "{'a': [Point(1, float('inf')), (Plan.PAID,), Span(1, 'b')]}"
    assert literals.source_of(eval(written, vars(module)), module) == written
    for value in (float("nan"), loop, object(), list(range(5000)), contextlib.nullcontext()):
        assert literals.source_of(value, module) is None
