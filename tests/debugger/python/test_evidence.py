"""Where a parameter's type comes from, and which failures a guessed one is blamed for."""

import contextlib
import datetime
import inspect
import io
import random
import re
import textwrap
from collections import abc
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TextIO

import pytest

from merger.debugger.python.inputs import evidence, names
from merger.debugger.python.inputs.guesses import Guess, Keyed
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.tracer import doubts, primitives, reach
from merger.debugger.python.tracer.doubts import Basis
from tests.debugger.python.drawing import start


def type_of(module, function=None):
    function = function or module.target
    parameter = inspect.signature(function).parameters["x"]
    known = evidence.about(*reach.sources_for(module))
    found = known.type_of(function, parameter, Written(parameter.annotation, vars(module)))
    return names.evaluate(*found)


def first_option(annotation):
    while isinstance(annotation, Guess):
        annotation = annotation.options[0]
    if type(annotation) is Keyed:
        return sorted(annotation.required), sorted(annotation.optional)
    parts = getattr(annotation, "__args__", ())
    origin = getattr(annotation, "__origin__", annotation)
    return (origin, *(first_option(each) for each in parts if each is not ...)) if parts else origin


@pytest.mark.parametrize(
    ("docstring", "expected"),
    [
        (":param str x: a name", str),
        (":param x: a name\n:type x: list of int", list[int]),
        (":type x: :class:`~decimal.Decimal` or None", Decimal | None),
        ("@type x: dict(str, float)", dict[str, float]),
        ("Args:\n    x (Fraction, optional): a share", Fraction),
        ("Args:\n    x (list[str] | bytes): words", list[str] | bytes),
        ("Parameters\n---\nw, x : datetime, default None\n    when", datetime.datetime),
        ("x : {'r', 'w'}", Literal["r", "w"]),
        ("x : file-like object", TextIO),
    ],
)
def test_a_type_in_a_docstring(load, docstring, expected):
    assert type_of(load(f"def target(x):\n    {docstring!r}\n", "")) == expected


@pytest.mark.parametrize(
    "docstring",
    [":param x: The label (a string).", "x: A string to show", ":type x: str or array_like"],
)
def test_a_hint_in_a_docstring_is_a_guess(load, docstring):
    found = type_of(load(f"def target(x):\n    {docstring!r}\n", ""))
    assert (found.options[0], found.other) == (str, object)


def test_a_docstring_runs_no_code(load, tmp_path):
    docstring = f":type x: open({str(tmp_path / 'made')!r}, 'w')"
    assert type(type_of(load(f"def target(x):\n    {docstring!r}\n", ""))) is Guess
    assert not (tmp_path / "made").exists()


def test_stubs_comments_and_overridden_methods(load, tmp_path):
    stub = "from fractions import Fraction\n_Shares = list[Fraction]\ndef target(x: _Shares): ..."
    (tmp_path / "subject0.pyi").write_text(stub)
    source = """
        def target(x): pass
        def commented(w, x):
            # type: (int, bytes) -> None
            pass
        class Base:
            def put(self, x: float): pass
        class Heir(Base):
            def put(self, x): pass
    """
    module = load(source, "")
    assert type_of(module) == list[Fraction]
    assert type_of(module, module.commented) is bytes
    assert type_of(module, module.Heir.put) is float


def test_names_for_type_checkers_only(load):
    source = """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            import decimal as money
            import not_installed
            from _typeshed import ReadableBuffer
            Price = money.Decimal | "int"
    """
    space = vars(load(source, ""))
    assert first_option(names.evaluate("list[Price]", space))[1][1] is Decimal
    assert names.evaluate("ReadableBuffer", space) == bytes | bytearray
    known, unknown = names.evaluate("str | not_installed.Thing", space).__args__
    assert (known, names.is_unread(unknown)) == (str, True)
    assert "money" not in space


def test_calls_in_tests_give_types_and_seeds(load, tmp_path):
    (tests := tmp_path / "tests").mkdir()
    calls = """
        import pytest, subject0
        @pytest.mark.parametrize("data, size", [(b"GIF89a", 6), (b"", 0)])
        def test_sizes(data, size):
            assert subject0.target(data) == size
        def test_wrong():
            with pytest.raises(TypeError):
                subject0.target(3)
    """
    (tests / "test_sizes.py").write_text(textwrap.dedent(calls))
    (tests / "test_emitted.py").write_text("# Written by merger\nsubject0.target([0])\n")
    module = load("def target(x): return len(x)", "")
    found = type_of(module)
    assert (found.options, found.basis) == ([bytes], Basis.EXAMPLES)
    assert start(module).find_seeds() == [[b"GIF89a"], [b""]]
    entry = start(module)
    assert (entry.run(), entry.code()) == (6, "target(b'GIF89a')")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x.strip().split(',')", str),
        ("x.startswith(b'GIF')", bytes),
        ("re.sub('a', 'b', x)", str),
        ("os.path.basename(x)", str),
        ("[word.upper() for word in x]", (list, str)),
        ("x[0] + x[1].strip()", (tuple, str, str)),
        ("x['a'], x.get('b')", (["a"], ["b"])),
        ("x[name.lower()] + 1", (dict, str, int)),
        ("x.year", datetime.datetime),
        ("x.read().decode()", io.BytesIO),
        ("x.group(1)", re.Match),
        ("x(1).title()", (abc.Callable, str)),
        ("next(x)", (abc.Iterator, int)),
        ("helper(x), helper(3)", str),
        ("either(x, 0), either('a', 'b')", int),
    ],
)
def test_a_type_from_use(load, body, expected):
    source = f"""
        def helper(value): return value.casefold()
        def either(a, b): return a if a > b else b
        def target(x, name): return {body}
    """
    assert first_option(type_of(load(source, "import os, re\n"))) == expected


def test_a_variable_that_is_given_another_value_is_another_variable(load):
    source = """
        def target(x):
            if x:
                x = collections.Counter(word.lower() for word in x.split())
                x.most_common(1)
            for x in range(3):
                x.bit_length()
    """
    assert type_of(load(source)).options == [str]


def judged(module):
    """For each kind of failure on random draws, whether it is in doubt."""
    found = set()
    for seed in range(40):
        entry = start(module, [0, *random.Random(seed).choices([0, 1, 1, 32], k=40)])
        try:
            with contextlib.suppress(primitives.Rejected):
                entry.run()
        except Exception as error:
            if not doubts.supposed:
                found.add((type(error).__name__, bool(doubts.doubt_about(error))))
    return found


@pytest.mark.parametrize(
    ("parameters", "body", "kind", "is_doubted"),
    [
        ("name", "[word[0] for word in name.strip().split(' ')]", "IndexError", False),
        ("line", "dict([line.split('=', 1)])", "ValueError", False),
        ("values", "sum(values) // len(values)", "ZeroDivisionError", False),
        ("text", "re.match('x', text).end()", "AttributeError", False),
        ("name", "name.strip(), 'size ' + len(name)", "TypeError", False),
        ("context, n: int", "context, 1 // n", "ZeroDivisionError", False),
        ("value", "value.strip() + 1", "TypeError", True),
        ("context, n: int", "context, (lambda m: 1 // m)(n)", "ZeroDivisionError", False),
        ("x", "(lambda key: {'a': 1}[key])(x)", "KeyError", True),
        ("x", "codecs.getencoder(x)", "TypeError", True),
        ("x", "{'a': 1}[x]", "KeyError", True),
        ("table, key", "table[key.lower()]", "KeyError", True),
        ("x=None", "x.upper()", "AttributeError", True),
        ("thing", "1 // thing.weight_of(2)", "ZeroDivisionError", True),
        ("*args", "divmod(*args[:1])", "TypeError", True),
        ("stream: TextIO", "stream.fileno()", "UnsupportedOperation", True),
    ],
)
def test_doubts(load, parameters, body, kind, is_doubted):
    preamble = "import codecs, re\nfrom typing import TextIO\n"
    module = load(f"def target({parameters}):\n    return {body}\n", preamble)
    assert judged(module) == {(kind, is_doubted)}
