"""However a source file was saved and wherever it lies, the findings are at the same places."""

import codecs

import pytest

from merger import Options, check

MAIN = """\
#include <assert.h>
#include <stdio.h>
#include "pieza.h"
/* Größe: año
   más */
#define NEXT() \\
\tgetchar()
int main(void) {
\tint n = NEXT(); // señal
\tconst char *word = "déjà"; assert(n != 1 || !word);
\treturn n == 2 ? share(n) : pick(n);
}
"""
HEADER = "int pick(int);\n\nstatic int share(int n) { /* ÷ */ return 10 / (n - 2); }\n"
OTHER = "// même nom\nstatic int table[4];\nint pick(int n) {\n\treturn table[n & 4];\n}"

WAYS = {
    "utf-8": lambda text: text.encode(),
    "bom-and-crlf": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "latin-1-and-cr": lambda text: text.replace("\n", "\r").encode("latin-1"),
}


@pytest.mark.parametrize("way", WAYS)
def test_same_findings(tmp_path, monkeypatch, way):
    main, header, other = "mijn één map/part.c", "común/pieza.h", "другая\t(2)/part.c"
    for name, text in (main, MAIN), (header, HEADER), (other, OTHER):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(WAYS[way](text))
    monkeypatch.chdir(tmp_path)
    report = check([main, other], Options(include_dirs=("común",)))
    assert report.complete, report.incomplete_because
    assert {(found.file, found.line, found.column, found.kind) for found in report.findings} == {
        (main, 10, 29, "assertion"),
        (header, 3, 45, "division-by-zero"),
        (other, 4, 14, "out-of-bounds-read"),
    }
    assert all("unmodified" in found.confirmation for found in report.findings)
