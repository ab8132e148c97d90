"""The models of stdin, output, the heap and err.h, and the tables of ctype.h.

A scenario's arguments are inputs that an assumption holds to chosen values, so the model builds its
general term. The engine also audits each result against what the run computed.
"""

import ctypes
import random
import subprocess

from merger.debugger.c.alone import run_lowered
from merger.frontend.c.load import load_program
from tests.merger.c.checked import PRELUDE, exactly

HOLD = """
void __VERIFIER_assume(int);
unsigned char __VERIFIER_nondet_uchar(void);
long __VERIFIER_nondet_long(void);
static long held(long x) { long n = __VERIFIER_nondet_long(); __VERIFIER_assume(n == x); return n; }
static void hold(char *to, const char *bytes, int count) {
    for (int i = 0; i < count; i++) to[i] = __VERIFIER_nondet_uchar();
    __VERIFIER_assume(!memcmp(to, bytes, count));
}
"""


def quoted(data):
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def run_all(folder, scenarios, **options):
    """Each scenario must get to its end, where it fails on purpose."""
    cases = "".join(
        f"case {index}: {{ {body}\nabort(); }} // bug: crash\n"
        for index, body in enumerate(scenarios)
    )
    exactly(folder, f"{HOLD}int main(void) {{ switch (rand()) {{\n{cases}}} }}", **options)


def test_reading_stdin(tmp_path):
    """Branches on what each read gives make runs of every shape, and each of them is audited."""
    text = """
    int main(void) {
        char a[4] = "xxx";
        int size = (rand() & 3) + 1, seen = 0;
        switch (rand()) {
        case 0: if (fgets(a, size - 1, stdin)) seen++; break;
        case 1: if (fread(a, size, 1, stdin) == 1) seen++; break;
        default: if (getchar() == '\\n') seen++;
        }
        if (feof(stdin)) seen++;
        if (a[0] == '\\n' || a[1] == 0 || a[2] == 'x') seen++;
        return getchar() == EOF ? seen : 0;
    }
    """
    branches = exactly(tmp_path, text, stdin_bytes=3, coverage="path").branches
    assert branches.covered == branches.total


def test_output_and_the_heap(tmp_path):
    string, failed = 'char s[4]; hold(s, "abc", 4);', "ferror(stdout) || ferror(stderr)"
    run_all(
        tmp_path,
        [
            f"{string} assert(puts(s) == 4 && fputs(s, stderr) == 1 || {failed});",
            f"{string} assert(fwrite(s, held(2), held(2), stdout) == 2 || {failed});",
            f"{string} assert(fwrite(s, held(0), 2, stdout) == 0 && !fflush(stdout) || {failed});",
            f'{string} assert(printf("%%%*d|%.2s", 3, (int)held(7), s) == 7 || {failed});',
            f'{string} assert(fprintf(stderr, "%s%c", s + held(1), s[0]) == 3 || {failed});',
            f"assert(putc(held(-1), stdout) == 255 && fputc(held(353), stdout) == 97 || {failed});",
            "int *p = calloc(held(3), 4); p[1] = 5; p = realloc(p, held(8)); assert(p[1] == 5);",
            "char *p = realloc(NULL, held(2)); p[1] = 1; assert(!realloc(p, held(0)));",
        ],
    )


def test_the_ctype_tables_are_glibcs(tmp_path):
    path = tmp_path / "table.c"
    entries = ", ".join(f"(*__ctype_{name}_loc())[c]" for name in ("b", "tolower", "toupper"))
    body = f'for (int c = -128; c < 256; c++) printf("%x,%d,%d ", {entries});'
    path.write_text(f"{PRELUDE}int main(void) {{ {body} }}")
    subprocess.run(["gcc", path, "-o", tmp_path / "table"], check=True)
    real = subprocess.run([tmp_path / "table"], capture_output=True, check=True).stdout
    assert len(real.split()) == 384
    assert run_lowered(load_program([str(path)])).stdout == real


def test_a_pointer_calls_a_variadic_function_of_the_library_or_the_program(tmp_path):
    text = """#include <stdarg.h>
    static int first(const char *format, ...) {
        va_list rest;
        va_start(rest, format);
        int value = va_arg(rest, int);
        va_end(rest);
        return value;
    }
    int main(void) {
        int which = rand(), (*log)(const char *, ...) = which == 1 ? first : printf;
        int (*format)(char *, const char *, ...) = sprintf;
        char text[3];
        int result = log("%d", 55);
        assert(which == 1 ? result == 55 : result == 2 || result == EOF);
        format(text, "%d", which % 101); // bug: out-of-bounds-write
    }"""
    exactly(tmp_path, text)


def test_posix_memalign_accepts_what_glibc_accepts(tmp_path):
    rng, libc, block = random.Random(0), ctypes.CDLL("libc.so.6"), ctypes.c_void_p()
    checks = ""
    for alignment in 0, 4, 8, 24, 4096, *(rng.randrange(130) for _ in range(20)):
        status = libc.posix_memalign(ctypes.byref(block), ctypes.c_size_t(alignment), 1)
        checks += f"assert(posix_memalign(&block, {alignment}, 1) == {status});"
    exactly(tmp_path, f"int main(void) {{ void *block; {checks} }}")


def test_aligned_blocks_are_checked_and_errx_ends_the_run(tmp_path):
    text = """#include <err.h>
    int main(void) {
        int n = rand() % 70;
        char *block = aligned_alloc(64, 64), name[2] = "ab";
        if (n > 64) errx(1, "%d is too large", n);
        assert(n <= 64);
        if (n == 3) warnx("%s", name); // bug: out-of-bounds-read
        block[n] = 0; // bug: out-of-bounds-write
        free(block);
    }"""
    exactly(tmp_path, text)
