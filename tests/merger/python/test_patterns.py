"""Regular expressions against CPython's own."""

import random
import re

import pytest

from merger import Options, check
from merger.debugger.python import prelude
from merger.debugger.python.tracer import primitives
from merger.debugger.python.tracer.frames import replacements
from merger.python.models.patterns import spans
from merger.python.pure import Int, Text
from merger.python.values import text_of
from merger.terms import integers
from merger.terms.evaluate import Evaluator

PATTERNS = [
    r"a*b",
    r"(a|ab)(c|bcd)?",
    r"(?m)^[ \t]+$",
    r"(?m)(^[ \t]*)(?:[^ \t\n])",
    r"(?i)\bA+?\B",
    r"(?P<x>\d)|(?P<y>\w{2,3})",
    r"(?<=a)b(?!c)",
    r"(?s)(.)(?:\n|$)",
    r"x*",
    r"(a|b+)c?\1",
    r"(a)?(?(1)b|c)",
    r"((a)|b)+\Z",
    r"(?a)[^\w ]",
    r".(?a:\w\b)",
    r"(?ai).(?u:É|\W)",
    r"(?x) (?-x: ) (?i:[^A-C])",
]


class ConcretePath:
    def __init__(self, model):
        self._value = Evaluator(model).value

    def decide(self, condition):
        return bool(self._value(condition))

    def concrete(self, term):
        return self._value(term)

    def bounds(self, term):
        return integers.bounds(term)


def texts(pattern):
    chance = random.Random(pattern)
    return ["".join(chance.choices("aabbcd \n1é", k=chance.randrange(7))) for _ in range(60)]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_model_finds_the_spans_that_cpython_does(pattern):
    for text in texts(pattern):
        pairs = [integers.bounded_symbol(("c", i), 0, 0x17F) for i in range(len(text))]
        path = ConcretePath({pair[0]: ord(c) for pair, c in zip(pairs, text, strict=True)})
        for mode in ("match", "fullmatch", "search", "all"):
            given = text_of(pattern), Int(integers.number(0)), text_of(mode)
            for start in 0, len(text) % 5 - 1:
                chars = Text(tuple(pair[1] for pair in pairs))
                found = spans(path, *given, chars, Int(integers.number(start)))
                expected = primitives.spans(pattern, 0, mode, text, start)
                assert [each.term.value for each in found] == expected


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_prelude_gives_what_the_real_functions_do(pattern):
    prelude.load()

    def told(found):
        return found and (
            found.span(),
            found[0],
            found.groups(),
            found.groupdict(),
            found.lastindex,
            found.lastgroup,
        )

    for text in texts(pattern):
        for real in (re.findall, re.split):
            assert replacements[real](pattern, text) == real(pattern, text)
        for real in (re.match, re.search, re.fullmatch):
            assert told(replacements[real](pattern, text)) == told(real(pattern, text))
        compiled, count = re.compile(pattern), len(text) % 4 - 1
        assert told(replacements[re.Pattern.search](compiled, text, 2)) == told(
            compiled.search(text, 2)
        )
        assert replacements[re.split](pattern, text, maxsplit=count) == compiled.split(text, count)
        assert replacements[re.escape](pattern) == re.escape(pattern)
        for new in (
            "-",
            r"\g<0>!\n\\",
            r"<\1>" * min(compiled.groups, 1),
            lambda it: it[0].upper(),
        ):
            assert replacements[re.sub](pattern, new, text) == re.sub(pattern, new, text)
            given = compiled, new, text, count
            assert replacements[re.Pattern.subn](*given) == re.Pattern.subn(*given)


def test_input_stays_symbolic_through_a_match(tmp_path):
    (tmp_path / "version.py").write_text(
        "import re\n"
        "VERSION = re.compile(r'v(\\d)\\.(\\d)')\n"
        "def ratio(text: str):\n"
        "    if found := VERSION.fullmatch(text):\n"
        "        return int(found[1]) // (int(found.group(2)) - 7)\n"
    )
    report = check(tmp_path / "version.py", Options(max_length=5))
    assert [(finding.kind, finding.line) for finding in report.findings] == [
        ("ZeroDivisionError", 5)
    ]
    assert report.complete
