"""A Python file is shown in the encoding that it declares."""

import pytest

from merger.reports.terminal.excerpt import Excerpt, excerpt

LINE = 'y = "Ã©é", a[i]'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("first", "encoding"),
    [("# coding: latin-1", "latin-1"), ("# coding: cp1252", "cp1252"), ("", "utf-8-sig")],
)
def test_the_text_and_the_mark(tmp_path, first, encoding, newline):
    (file := tmp_path / "shop.py").write_text(f"{first}\n{LINE}\n", encoding, newline=newline)
    start = LINE.index("a[i]")
    assert excerpt(str(file), 2, start + 1) == Excerpt(LINE, start, 4)
