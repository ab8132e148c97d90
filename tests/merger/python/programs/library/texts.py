# ruff: noqa
"""Formats of texts and bytes. The inputs are ints, so that the searches are short."""

import base64
import csv
import io
import json
import os
import re
import string
import struct
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urlsplit

_HEADER = struct.Struct(">HB")


def _char(x):
    return chr(x % 128)


def packed(x: int):
    assert _HEADER.unpack(struct.pack("<HB", x % 65536, 1)) != (0x1234, 1)


def encoded(x: int):
    assert base64.b64encode(bytes([x % 256])) != b"TQ=="


def decoded(x: int):
    try:
        data = base64.urlsafe_b64decode("T" + _char(x) + "==")
    except ValueError:
        return
    assert data != b"M"


def loaded(x: int):
    try:
        value = json.loads('{"a": [1' + _char(x) + "2]}")
    except ValueError:
        return
    assert value["a"] != [1, 2]


def dumped(x: int):
    assert json.dumps({"a": [x % 100]}) != '{"a": [77]}'


def table(x: int):
    rows = list(csv.DictReader(io.StringIO("a,b\n1" + chr(32 + x % 90) + "2\n")))
    assert rows[0]["b"] != "2"


def written_row(x: int):
    out = io.StringIO()
    csv.writer(out).writerow(["a" + _char(x), 1])
    assert out.getvalue() != '"a,",1\r\n'


def stream(x: int):
    with io.BytesIO(bytes([x % 4, 7, 8, 9])) as data:
        assert data.read(data.read(1)[0]) != b"\x07\x08"


def path(x: int):
    chosen = PurePosixPath("a") / ("b" + _char(x) + "c")
    print(chosen)
    assert str(chosen) != "a/b.c" or chosen.suffix != ".c"


def path_text(x: int):
    assert os.path.splitext(os.path.normpath("a/../b" + _char(x) + "c")) != ("b", ".c")


def url(x: int):
    assert urlsplit("http://a" + chr(x % 64) + "1/").hostname != "a"


def quoted(x: int):
    assert quote(_char(x)) != "%20" or unquote("%2" + chr(48 + x % 2)) != " "


def template(x: int):
    assert string.Template(_char(x) + "a").safe_substitute(a="b") != "b"


def substituted(x: int):
    assert re.sub(r"(\w)\1", r"<\1>", "a" + _char(x), count=1) != "<a>"


def translated(x: int):
    assert _char(x).translate({77: "ab", 78: None}) != "ab"
