"""A lowered program prints what gcc's build of the original prints."""

import platform
import subprocess
from pathlib import Path

import pytest

from merger.debugger.c.alone import run_lowered
from tests.frontend.programs.loading import load, load_files

PROGRAMS = Path(__file__).parents[2] / "programs"
X86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="defines variadic functions")


def assert_same_behaviour(paths, folder):
    original = folder / "original"
    subprocess.run(["gcc", "-w", *paths, "-o", original, "-lm"], check=True, capture_output=True)
    expected = subprocess.run([original], capture_output=True)
    actual = run_lowered(load_files(paths))
    assert expected.stdout
    assert actual.stdout.splitlines() == expected.stdout.splitlines(), actual.stderr
    assert actual.returncode == expected.returncode


@pytest.mark.parametrize(
    "name",
    [
        "arithmetic",
        "aggregates",
        "order",
        "jumps",
        "extensions",
        "complex",
        pytest.param("control", marks=X86_64),
    ],
)
def test_program(name, tmp_path):
    assert_same_behaviour([PROGRAMS / f"{name}.c"], tmp_path)


def test_linkage_between_two_files_of_one_name(tmp_path):
    shared = """
        #include <stdio.h>
        struct pair { int x, y; };
        inline int twice(int n) { return 2 * n; }
        static int own(void) { static int calls; return ++calls; }
        extern int table[];
        struct pair make(int);
    """
    first = """
        static int hidden = 1;
        __attribute__((weak)) int chosen(void) { return 1; }
        long unprototyped();
        int main(void) {
            int counter = 100;
            { extern int counter; counter += own() + own(); }
            printf("%d %d %d %d %d", hidden, table[1], twice(4), chosen(), make(5).y);
            printf(" %ld\\n", unprototyped(7L));
            return counter;
        }
    """
    second = """
        static int hidden = 2;
        int counter, counter, table[] = {3, 4};
        extern int twice(int);
        int chosen(void) { return hidden; }
        struct pair make(int n) { return (struct pair){n, own()}; }
        long unprototyped(long n) { return n + counter; }
    """
    paths = [tmp_path / "één map" / "part.c", tmp_path / "other" / "part.c"]
    for path, text in zip(paths, (first, second), strict=True):
        path.parent.mkdir()
        path.write_text(shared + text)
    assert_same_behaviour(paths, tmp_path)


@pytest.mark.parametrize(
    "body",
    [
        "return 2147483647 + 1;",
        "struct { int a[2], b; } s = {0}; int i = 2; return s.a[i];",
        "int *p; for (;;) { int x = 1; p = &x; break; } return *p;",
        "int *p = 0; (void)*p; return 0;",
    ],
)
def test_faults_survive_lowering(body, tmp_path):
    assert run_lowered(load(tmp_path, f"int main(void) {{ {body} }}")).returncode == 99
