"""Arguments, variables, files, floats and bytes, in saved findings and in diagnostics."""

import json
from dataclasses import replace

import pytest

from merger import InputError
from merger.checking.saved import load, save
from merger.findings.finding import Value, Witness
from merger.reports.terminal.diagnostics import diagnostic
from tests.merger.checking.test_saved import SAVED
from tests.merger.reports.samples import finding

WITNESS = Witness(
    values=(Value("recv", 2, b"\0\xff"), Value("f", "-0.5"), Value("malloc fails", 1)),
    argv=(b"", b"\xff\x1b[2J"),
    env=((b"\xc3\xa9\n", b"\xc3"),),
    files=((b"../\x80", b"a\n\0"),),
)
RICH = replace(SAVED, finding=finding(input=WITNESS))


def test_round_trip(tmp_path):
    assert load(save(RICH, tmp_path)) == RICH


@pytest.mark.parametrize(
    ("part", "damaged", "message"),
    [
        ("argv", ["a\0"], "'argv' holds a character"),
        ("env", {"A": 1}, "'env' holds int"),
        ("files", {"a": "!"}, "'files' is not base64"),
        ("values", [{"source": "f", "value": "one"}], "not a number"),
        ("values", [{"source": "recv", "value": 9, "base64": "AA=="}], "not the number of bytes"),
    ],
)
def test_damage_is_named(tmp_path, part, damaged, message):
    path = save(RICH, tmp_path)
    document = json.loads(path.read_text())
    document["finding"]["input"][part] = damaged
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        load(path)


def test_every_part_is_shown_as_plain_text():
    text = "\n".join(each.plain for each in diagnostic(RICH.finding))
    for shown in (
        r'"" "\377\033[2J"',
        r'é\n="\303"',
        r'"../\200" holds "a\n\000"',
        r'recv gets "\000\377"',
        "f() = -0.5",
        "malloc() fails",
    ):
        assert shown in text
