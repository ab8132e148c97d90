"""Seeded scripts drive the models of files, getopt and the environment, and glibc beside them."""

import random
import subprocess
from pathlib import Path

import pytest

from merger.debugger.c.alone import run_lowered
from merger.frontend.c.load import load_program

DRIVER = Path(__file__).with_name("system_script.c")
NAMES = "a", "b", "c"
TEXTS = "x", "12_-7_", "one/two/", "/", "w" * 70, "0x1f_z", "long/" * 30


def stream_script(chance):
    """A stream is repositioned between reading and writing, as C requires."""
    name, mode = chance.choice(NAMES), chance.choice(["r", "w", "a", "r+", "w+", "a+", "wx", "q"])
    yield f"fopen {name} {mode}"
    for _ in range(chance.randrange(5)):
        size = chance.choice([0, 1, 2, 3, 9, 200])
        calls = chance.choice(
            [
                [f"{call} {chance.choice(TEXTS)} {size}" for call in ("fputs", "fprintf", "fwrite")]
                + ["fputc - 300"],
                [f"{call} - {size}" for call in ("fgets", "fread", "fgetc", "peek", "getline")]
                + ["fscanf - 0"],
            ]
        )
        yield from chance.choices(calls, k=chance.randrange(5))
        yield f"fseek {chance.randrange(3)} {chance.choice([0, 0, 1, -2, 5, -400])}"
        yield chance.choice(["fseek 1 0", "rewind - 0"])
    yield "fclose - 0"


def descriptor_script(chance):
    extras = sum(flag for flag in (0o100, 0o200, 0o1000, 0o2000) if chance.random() < 0.3)
    yield f"open {chance.choice(NAMES)} {chance.randrange(3) | extras}"
    for _ in range(chance.randrange(8)):
        yield chance.choice(
            [
                f"read - {chance.choice([0, 1, 7, 200])}",
                f"write {chance.choice(TEXTS)} 0",
                f"lseek {chance.randrange(3)} {chance.randrange(-9, 40)}",
                f"rename {chance.choice(NAMES)} {chance.choice(NAMES)}",
                f"{chance.choice(['stat', 'stat', 'access', 'unlink'])} {chance.choice(NAMES)} 0",
            ]
        )
    yield from ["close - 0"] * chance.choice([1, 1, 2])


def option_script(chance):
    words = """-a -b -ab -ba -bx -c -cy -z -: - -- file x --all --al --a --alpha --alpha=1 --all=1
    --beta --beta=2 --flag --none --="""
    chosen = chance.choices(words.split(), k=chance.randrange(7))
    letters = chance.choice(["", "", "+", "-"]) + chance.choice(["", ":"]) + "ab:c::"
    yield f"{chance.choice(['getopt', 'getopt_long'])} {letters} {','.join(['name', *chosen])}"


def variable_script(chance):
    name = chance.choice(["V", "W", "VW", "V=W"])
    call = chance.choice(["setenv", "offer", "unsetenv", "putenv"])
    yield f"{call} {name} {chance.randrange(9)}"
    yield f"getenv {chance.choice(['V', 'W', 'VW'])} 0"


def address_script(chance):
    parts = chance.choices(["0", "1", "127", "255", "256", "010", "0x1f", "x"], k=4)
    text = chance.choice([".".join(parts), ".".join(parts[:2]), f"{parts[1]}::{parts[2]}"])
    yield f"address {text} {chance.getrandbits(31)}"


def wide_script(chance):
    yield from ["fopen a w", f"fputs {chance.choice(TEXTS)}{chance.choice(TEXTS)} 0", "fclose - 0"]
    yield "fopen a r"
    yield from (f"fgetws - {chance.choice([1, 2, 5, 200])}" for _ in range(4))
    yield "fclose - 0"


SCRIPTS = stream_script, descriptor_script, option_script, variable_script, address_script


@pytest.mark.slow
def test_scripts(tmp_path):
    chance = random.Random(4)
    # The model takes a name that it meets for the first time to be that of an existing file.
    lines = [line for name in NAMES for line in (f"fopen {name} w", "fclose - 0")]
    for script in chance.choices([*SCRIPTS, wide_script], [4, 3, 6, 1, 1, 1], k=2000):
        lines += script(chance)
    stdin = "".join(f"{line}\n" for line in lines).encode()

    subprocess.run(["gcc", "-w", DRIVER, "-o", tmp_path / "real"], check=True)
    real = subprocess.run(
        [tmp_path / "real"], input=stdin, capture_output=True, cwd=tmp_path, env={}
    )
    model = run_lowered(load_program([str(DRIVER)]), stdin)
    expected, actual = real.stdout.splitlines(), model.stdout.splitlines()
    for index, (left, right) in enumerate(zip(expected, actual, strict=False)):
        assert right == left, lines[max(0, index - 12) : index + 1]
    assert (model.returncode, len(actual), len(expected)) == (0, len(lines), len(lines)), (
        model.stderr
    )
