"""Fuzzes the readers of suites: manifests, task definitions, sets, properties and comments.

A case is the name of one file of a small suite, a null byte, and new content for that file.
"""

import os
import sys

from merger.checking.options import Options
from merger.cli.case_flags import parse
from merger.juliet.case import map_paths
from merger.juliet.suite import read_suite
from tests.fuzz.runner import Fuzzer, main, mutate

SUITE = {
    "suite.toml": b"""format = 1
include = ["all.set", "marked"]
[[case]]
name = "two"
files = ["marked/a.c", "marked/p*.c"]
entry = "f"
args = ["-DN=3", "--checks", "default,memory-leak", "-I", "marked"]
needs = "marked"
bugs = [{ kind = "assertion", file = "marked/a.c", line = 3 }, { kind = "crash" }]
complete = "any"
paths = 9
cwe = 617
family = "x"
variant = "01"
[[case]]
name = "py"
files = "marked/b.py"
entry = "Shop.buy"
""",
    "task.yml": b"""format_version: '2.0'
input_files:
  - 'marked/*.c'
required_files: marked
properties:
  - property_file: safe.prp
    expected_verdict: false
    subproperty: valid-free
  - {property_file: end.prp, expected_verdict: true}
  - property_file: coverage.prp
options:
  language: C
  data_model: LP64
""",
    "old.yml": b"format_version: 1.0\ninput_files: marked/a.c\n"
    b"properties: [{property_file: end.prp, expected_verdict: true}]\n",
    "all.set": b"# both\n\nt*.yml\nold.yml\nnone/*.yml\n",
    "all.cfg": b"Description: some\nArchitecture: 64 bit\n",
    "safe.prp": b"CHECK( init(main()), LTL(G valid-free) )\nCHECK(init(main()),LTL(G valid-deref))",
    "end.prp": b"CHECK( init(main()), LTL(F end) )\n",
    "marked/a.c": b"""// args: part.c -I . -D 'N=1 + 1' --stdin-bytes 8 --seed part.c
// paths: 20
// complete: no
#include "coin.h"
int main(void) { return 1 / coin(); } // bug: division-by-zero
""",
    "marked/part.c": b"int f(int *p) { return *p; } /* bug: null-dereference */\n",
    "marked/coin.h": b"#include <coin.h>\n#define coin() HEADS\n",
    "marked/b.py": b"""# args: --max-length 3 --factory A=b --max-char U+00FF
# complete: any
import os, b as c
def target(a):
    return 1 // a  # bug: ZeroDivisionError
""",
}
WORDS = (
    *(b"&a ", b"*a", b"<<: ", b"!!python/object ", b"---\n", b"? ", b"- ", b"|\n", b"~", b"%YAML "),
    *(b'"\\0"', b'"\\ud800"', b'"\\U00110000"', b'"\\u0000"', b"[" * 600, b"{a=" * 600, b".a" * 99),
    *(b"[[case]]\n", b"[case]\n", b"true", b"1979-05-27", b"[]", b"{}", b'""', b"*/", b"../", b"?"),
    *(
        b"ILP32",
        b"// bug: ",
        b"# bug: ",
        b"\n// args: ",
        b" --help",
        b" -p x",
        b" -- ",
        b" --spec ",
    ),
    *(b" --jobs 2", b" -l", b" --entry=", b"x" * 300, b"\x0c", b"\xc2\x85", b"\xe2\x80\xa8"),
)
_READ_FROM = {
    ".toml": "suite.toml",
    **dict.fromkeys((".yml", ".set", ".cfg", ".prp"), "all.set"),
    **dict.fromkeys((".c", ".h", ".py"), "marked"),
}
_MOST_STEPS_UP = 8


def samples():
    return [name.encode() + b"\0" + content for name, content in SUITE.items()]


def make(random, samples):
    name = random.choice([*SUITE, *["suite.toml", "task.yml", "marked/a.c"] * 3])
    return name.encode() + b"\0" + mutate(random, SUITE[name], samples, WORDS)


def attempt(case, folder):
    name, _, content = case.partition(b"\0")
    name = os.fsdecode(name)
    # The suite lies so deep that no case reaches files that are not the fuzzer's own.
    if name not in SUITE or content.count(b"..") > _MOST_STEPS_UP:
        return
    root = folder.joinpath(*"d" * _MOST_STEPS_UP)
    if not root.exists():
        (root / "marked").mkdir(parents=True)
        for each, text in SUITE.items():
            (root / each).write_bytes(text)
    (root / name).write_bytes(content)
    try:
        for read in read_suite(root / _READ_FROM[os.path.splitext(name)[1]], parse)[0]:
            read.needs()
            hash(map_paths(read, lambda path: folder / path.relative_to("/")))
            read.options(Options())
    finally:
        (root / name).write_bytes(SUITE[name])


FUZZER = Fuzzer("manifests", samples, make, attempt)

if __name__ == "__main__":
    sys.exit(main(FUZZER))
