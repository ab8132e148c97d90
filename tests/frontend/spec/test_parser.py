"""Each error names its place. `^` marks it in these texts."""

import pytest

from merger.findings.violations import Handle, holds
from merger.frontend.source import InputError
from merger.frontend.spec.automata import load

RULE = '\nrule "r" never a'
START = "version 1\nevent a = call f(x)\nevent b = call g()\n"


def loaded(folder, data, in_c=True):
    (path := folder / "my.spec").write_bytes(data if isinstance(data, bytes) else data.encode())
    return load(str(path), in_c)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("^", "expected `version 1`"),
        ("version ^2", "the version that this merger reads"),
        ("version 1^", "expected a rule, but found the end of the file"),
        ("version 1 ^events", "expected `event`, `rule` or `const`"),
        ("version 1\nevent ^since = call f()", "a name for an event"),
        ("version 1\nevent a = f()\n^rule", "`returns`, or `call` before f"),
        ("version 1\nevent a = call f(x ^y)", "expected `,` or `)`"),
        ("version 1\nevent a = call f(...^, x)", "expected `)`"),
        ("version 1\nevent a = call f(x, ^x)", "names another value"),
        ("version 1\nevent a = call f(size) if ^sise > 0", "did you mean size?"),
        ("version 1\nevent a = call f(x) if ^x" + RULE, "expected a comparison"),
        ("version 1\nevent a = call f(x) if (x ^> 1) + 1 > 2", "expected a value"),
        ('version 1\nevent a = call f(x) if x < ^"a"', "`<` cannot take this value"),
        ("version 1\nevent a = call f(x) if x & ^1.5 == 0", "`&` cannot take this value"),
        ("version 1\nevent a = call f(^12ab)", "not a valid number"),
        ("version 1\nevent a = call f(^" + "9" * 5000 + ")", "number"),
        ("version 1\nevent a = call f(^'ab')", "one byte"),
        ('version 1\nevent a = call f(^"open)', "no closing quote"),
        ("version 1\nevent a = call f(^\x1b)", "the character '\\x1b' does not belong"),
        (START + "event ^a = call h()", "defined already"),
        (START + 'rule "r" never a and ^bb', "no event bb is defined above; did you mean b?"),
        (START + 'rule "r" never (a or b^', "expected `)`"),
        (START + 'rule "r" ^a', "expected `always`"),
        (START + 'rule ^"" never a or b', "printable"),
        (START + 'rule "r" never a\nrule ^"r" never b', "the same name"),
        ("version 1\nevent a = call f()\nevent b = call ^g()" + RULE, "no rule uses the event b"),
        (START + 'rule ^"r" always a or not a watch b', "no sequence of events can break"),
        (START + 'rule "r" forbid a a never ^a and b', "can break this clause"),
        (START + 'rule "r" at end once a implies ^b', "write `once b`"),
        (START + 'rule "r" forbid ^a* b?', "matches the empty sequence"),
        (START + 'rule "r" forbid b ^a{3,2}', "the greatest count"),
        (START + 'rule "r" forbid ^(a{100}){100} b', "more than 500 events"),
        (START + 'rule ^"r" forbid a any{14} b', "more than 2,000 states"),
        (START + 'rule "r" never ' + "(" * 41 + "^(a", "nested too deeply"),
        (START + 'rule "r" for each ^y never a and b', "no event of this rule names a value y"),
        (
            START + 'rule ^"r" for each x always b implies once a',
            "can break this rule on their own",
        ),
        (
            'version 1\nevent a = call f(file)\nevent b = call ^g(fiel)\nrule "r" for each file '
            "never a and once b",
            "for each file, which this pattern lacks",
        ),
        (
            "version 1\nevent a = " + "call f(1) | " * 6 + "call ^f(2)" + RULE,
            "at most 6 such patterns",
        ),
    ],
    ids=lambda text: ascii(text[-30:]),
)
def test_an_error_has_its_line_and_column(tmp_path, text, cause):
    *above, before = text.partition("^")[0].split("\n")
    with pytest.raises(InputError) as caught:
        loaded(tmp_path, text.replace("^", ""))
    assert f"my.spec:{len(above) + 1}:{len(before) + 1}: " in str(caught.value)
    assert cause in str(caught.value)


def test_a_file_from_windows_is_read_alike(tmp_path):
    text = "version 1 # é\nevent a = call f()" + RULE
    (automaton,) = loaded(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (automaton.rule.name, automaton.rule.at.line) == ("r", 3)


def test_another_encoding_is_refused_where_it_shows(tmp_path):
    with pytest.raises(InputError, match=r"my.spec:2:3: .* UTF-8"):
        loaded(tmp_path, "version 1\n# é".encode("latin-1"))


@pytest.mark.parametrize(
    ("condition", "x", "y", "expected"),
    [
        ("x - y - 1 == LIMIT", 3, 9, True),
        ("x & 6 == 2 && !(y < 0 || y > 9)", 11, 9, True),
        ("x == 'a' and y == 010", 97, 8, True),
        ("x > 0", None, 0, False),
        ("x + 1 != 0", "text", 0, True),
        ('x == "w" and y != NULL', Handle(1, "ptr", b"w"), Handle(2, "ptr"), True),
        ("x == y", Handle(1, "ptr", b"w"), Handle(2, "ptr", b"w"), False),
    ],
)
def test_conditions(tmp_path, condition, x, y, expected):
    text = f"version 1 const LIMIT = -7 event a = call f(x, y) if {condition}{RULE}"
    (automaton,) = loaded(tmp_path, text)
    assert holds(automaton.rule.patterns[0].condition, (x, y)) is expected
