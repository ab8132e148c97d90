"""Fuzzes the way from C source to the printed, lowered program.

    python -m tests.fuzz.c_front_end --seconds 600 --seed 1 [FILE.c ...]

Cases are programs from a grammar, and real ones with their tokens or bytes changed. Most need no
preprocessing but for their `#include` lines, whose text is kept, so they start no gcc for it.
"""

import re
import sys
import tempfile
import zlib
from concurrent.futures import Future
from functools import cache, lru_cache
from pathlib import Path

from merger.checking.cpython import deep_recursion
from merger.debugger.c.printing.printer import Printer
from merger.debugger.c.protocol import definitions
from merger.debugger.tools import gcc
from merger.findings import kinds
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.checkers import infinite_loop
from merger.frontend.c.ctype import embed_ctype_table
from merger.frontend.c.harness import INCLUDE, Bounds
from merger.frontend.c.harness.attaching import attach
from merger.frontend.c.library import Library
from merger.frontend.c.load import load_program
from merger.frontend.c.syntax import columns
from merger.frontend.c.syntax.preprocess import first_error, preprocess
from merger.frontend.source import InputError
from tests.fuzz import c_grammar
from tests.fuzz.runner import Fuzzer, main, mutate

_ROOT = Path(__file__).parents[2]
_FOLDERS = "tests/frontend/programs", "tests/merger/programs", "examples", "benchmarks/programs"
_FLAGS = [*(f"-I{_ROOT / folder}" for folder in _FOLDERS[:2]), f"-idirafter{INCLUDE}"]
_SETTINGS = dict.fromkeys(("MERGER_STDIN_BYTES", "MERGER_ARG_BYTES", "MERGER_MAX_LENGTH"), 4) | {
    "MERGER_ARG_COUNT": 1,
    "MERGER_FAIL_ALLOCATIONS": 0,
}
_INCLUDES = re.compile(r"(?:#include <[\w/]+\.h>\n)*")
_NEEDS_GCC = re.compile(r"#|%:|/[*/]|\\[\nuU]|[^\n -~]")
_TOKEN = re.compile(rf"\n#.*|\n|{columns.WORD}", re.ASCII)
_DIRECTIVES = (
    *(b"\n#pragma pack(push, 1)\n", b"\n#pragma pack(pop, x)\n", b'\n#line 0 "\\n\\377"\n'),
    *(b'\n# 7 "x.h" 1 3\n', b'\n# 7 "" 2\n', b"\n#pragma GCC system_header\n", b"\\\n", b"/*"),
    *(b'_Pragma("pack(2)")', b"\n#define int\n", b"\n#include <math.h>\n", b'\n#ident "x"\n'),
    *(
        b"\\U0010ffff",
        b"\\UFFFFFFFF",
        b"\xc3\xa9",
        b"$",
        b"<:",
        b'R"(x")"',
        b"\n#line 2147483647\n",
    ),
)
_KINDS_OF_TOKEN = "scalar", "type", "operator", "update", "storage", "small", "builtin", "library"


def samples():
    files = (file for folder in _FOLDERS for file in sorted((_ROOT / folder).rglob("*.c")))
    return [file.read_bytes() for file in files]


def make(random, samples):
    kind, sample = random.random(), random.choice(samples)
    if kind < 0.02:
        return mutate(random, sample, samples, _DIRECTIVES)
    if kind < 0.06:
        return mutate(random, c_grammar.program(random).encode(), samples, _DIRECTIVES)
    text = _expanded(sample) if kind < 0.16 else c_grammar.program(random)
    return (_with_other_tokens(random, text) if kind < 0.26 else text).encode("latin-1")


def _with_other_tokens(random, text):
    start = _INCLUDES.match(text).end()
    tokens = _TOKEN.findall(text, start) or [""]
    for _ in range(random.choice((1, 1, 2, 4))):
        at = random.randrange(len(tokens))
        token = tokens[at]
        if random.random() < 0.15:
            edits = "", f"{token} {token}", f"{token} {random.choice(tokens)}"
            tokens[at] = random.choice(edits)
        elif alike := [name for name in _KINDS_OF_TOKEN if token in c_grammar.CHOICES[name]]:
            tokens[at] = c_grammar.derive(random, random.choice(alike), 3)
        elif token[:1].isdigit():
            tokens[at] = random.choice(c_grammar.CHOICES["number"])
        elif token.isidentifier():
            near = tokens[max(0, at - 40) : at + 40]
            tokens[at] = random.choice([word for word in near if word.isidentifier()])
        else:
            tokens[at] = random.choice(tokens)
    return text[:start] + " ".join(tokens)


@lru_cache(maxsize=2000)
def _expanded(sample):
    """Its `#include <...>` lines, and then its own text with the macros expanded."""
    try:
        text = _preprocessed(sample)
    except InputError:
        return sample.decode("latin-1")
    source = sample.decode("latin-1")
    lines, system = [], []
    for line in text.split("\n"):
        if marker := re.fullmatch(r'# \d+ ".*"(?: ([12]))?( 3)?( 4)?', line):
            if marker[1] == "1":
                system.append(bool(marker[2]))
            elif marker[1] == "2":
                del system[-1:]
        elif line.strip() and not any(system):
            lines.append(f"{line}\n")
    return "".join([*re.findall(r"#include <[\w/]+\.h>\n", source), *lines])


@lru_cache(maxsize=200)
def _preprocessed(data):
    with tempfile.NamedTemporaryFile(suffix=".c") as file:
        Path(file.name).write_bytes(data)
        return preprocess(file.name, _FLAGS)


def attempt(case, folder):
    """As a check does it. The case's checksum picks the settings."""
    path, source, choice = str(folder / "case.c"), case.decode("latin-1"), zlib.crc32(case)
    Path(path).write_bytes(case)
    includes, text = _INCLUDES.match(source)[0], Future()
    if _NEEDS_GCC.search(source, len(includes)):
        text.set_result(preprocess(path, _FLAGS))
    else:
        marker = f'# {len(includes.splitlines()) + 1} "{path}"\n'
        text.set_result(_preprocessed(includes.encode()) + marker + source[len(includes) :])
    entry, library = "entry" if b" entry" in case else "main", Library(settings=_SETTINGS)
    checks = kinds.selected(["all" if choice & 1 else "default"])
    with deep_recursion():
        program = load_program(
            [path],
            file_flags={path: _FLAGS},
            adapt=lambda units: attach(units, entry, Bounds(4, 2)).entry,
            settings=_SETTINGS,
            texts={path: text},
        )
        embed_ctype_table(program)
        if "infinite-loop" in checks:
            infinite_loop.check(program, library)
        printed = Printer(Plan(program, library, not choice & 6, checks), not choice & 24)
    if not choice & 96:
        (folder / "lowered.c").write_text(_runtime_headers() + printed.text)
        errors = gcc(["-fsyntax-only", "lowered.c"], folder, folder)
        assert not errors or first_error(path, _FLAGS), errors


@cache
def _runtime_headers():
    headers = (_ROOT / "debugger/c/runtime" / name for name in ("runtime.h", "quick.h"))
    return definitions() + "".join(header.read_text() for header in headers)


FUZZER = Fuzzer("c_front_end", samples, make, attempt)

if __name__ == "__main__":
    sys.exit(main(FUZZER))
