import os

import pytest

from merger.reports.terminal.excerpt import Excerpt, excerpt


@pytest.fixture
def excerpt_of(tmp_path):
    def make(data, line, column):
        (tmp_path / "a.c").write_bytes(data)
        return excerpt(str(tmp_path / "a.c"), line, column)

    return make


@pytest.mark.parametrize(
    ("text", "column", "marked"),
    [
        ("x = a[b[i]].y->z + 1;", 5, "a[b[i]].y->z"),
        ("*p = 0;", 1, "*p"),
        ("*(p + 1) = 0;", 1, "*(p + 1)"),
        ('strcpy(s, ")\\""); f(\')\');', 1, 'strcpy(s, ")\\"")'),
        ("a[i] = 0;", 2, "[i]"),
        ("a / b", 3, "/"),
        ("assert(a &&", 1, "assert(a &&"),
        ("  SET(i);", 40, "SET(i);"),
        ("  SET(i);", 1, "SET(i);"),
        ("  SET(i);", 0, "SET(i);"),
    ],
)
def test_what_is_marked(excerpt_of, text, column, marked):
    shown = excerpt_of(text.encode(), 1, column)
    assert shown.text[shown.start : shown.start + shown.width] == marked


@pytest.mark.parametrize(
    ("data", "line", "column", "expected"),
    [
        (b"\t\ta[i];", 1, 3, Excerpt("        a[i];", 8, 4)),
        ("/*漢字*/a[字];".encode(), 1, 7, Excerpt("/*漢字*/a[字];", 8, 5)),
        (b"x;\r\na[i];\r\n", 2, 1, Excerpt("a[i];", 0, 4)),
        (b"\xef\xbb\xbfa[i];", 1, 1, Excerpt("a[i];", 0, 4)),
        (b"/*\xe9*/a[i];", 1, 6, Excerpt("/*\\xe9*/a[i];", 8, 4)),
        (b"/*\x1b*/a[i];", 1, 6, Excerpt("/*\\x1b*/a[i];", 8, 4)),
        (b"\x0c\x0b\x85\na[i];", 2, 1, Excerpt("a[i];", 0, 4)),
    ],
    ids=["tabs", "wide", "crlf", "bom", "latin-1", "escape", "form feed"],
)
def test_awkward_text(excerpt_of, data, line, column, expected):
    assert excerpt_of(data, line, column) == expected


def test_a_long_line_is_cut_around_the_mark(excerpt_of):
    shown = excerpt_of(b"x; " * 1000 + b"a[i];" + b" y;" * 1000, 1, 3001)
    assert shown.text[shown.start : shown.start + shown.width] == "a[i]"
    assert (shown.text[:3], shown.text[-3:], len(shown.text)) == ("...", "...", 106)


def test_no_line_to_show(excerpt_of, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert excerpt_of(b"x;\n", 2, 1) is None
    assert excerpt_of(b"x;\n", 0, 1) is None
    for name in ("missing.c", "pipe", ".", "x" * 5000):
        assert excerpt(str(tmp_path / name), 1, 1) is None
