"""The sanitized build behaves like the source, and its dictionary holds the source's words."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from merger.debugger.c.native.dictionary import tokens_in
from merger.debugger.c.native.sanitized import build_sanitized
from merger.frontend.c.syntax.preprocess import preprocess

HARNESS = r"""
#include <stdio.h>
#include <string.h>
static int order(long a, long b) { return a < b ? -1 : a == b ? 0 : 1; }
static int (*volatile pointer)(long, long) = order;
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    unsigned long sum = 0;
    __int128 wide = 1;
    double real = 0.5;
    for (size_t at = 1; at < size; at++) {
        short pair;
        memcpy(&pair, data + at - 1, 2);
        switch (data[at] % 7) {
        case 0: sum += pointer(pair, 300); break;
        case 1: wide = wide * 1000003 % ((__int128)1 << 90);
            sum += wide > (__int128)sum << 20; break;
        case 2: real = real > 9 ? real / 3 : real * pair; sum += real != real || real < 0; break;
        case 3: __asm__("cmpl $1, %k0; jne 1f; incq %0; 1:" : "+r"(sum)); break;
        case 5: sum += (pair >> 8 & 255) == 'e' || (unsigned)pair > 70000u; break;
        default: sum = sum * 31 + !strncmp((char *)data + at, "\tq", 1);
        }
    }
    printf("%lu %g is the result\n", sum, real), fflush(stdout);
    return 0;
}
"""
MAIN = """
int main(void) {
    static unsigned char text[9999];
    return LLVMFuzzerTestOneInput(text, fread(text, 1, sizeof text, stdin));
}"""


def _built(folder, text):
    (source := folder / "harness.c").write_text(text)
    texts = {str(source): preprocess(str(source), [])}
    with ThreadPoolExecutor(2) as pool:
        return build_sanitized(texts, {str(source): []}, [], folder, pool), texts


def test_it_computes_what_the_plain_build_does(tmp_path):
    sanitized, texts = _built(tmp_path, HARNESS)
    (tmp_path / "plain.c").write_text(HARNESS + MAIN)
    subprocess.run(["gcc", "plain.c", "-o", "plain"], cwd=tmp_path, check=True)
    data = bytes(at * at * 37 % 251 for at in range(3000))
    made, plain = (
        subprocess.check_output([it], input=data) for it in (sanitized.path, tmp_path / "plain")
    )
    assert made == plain and b"result" in plain
    assert b"\tq" in (tokens := tokens_in(texts.values())) and not any(
        b"result" in it for it in tokens
    )


def test_a_program_with_a_main_is_no_harness(tmp_path):
    assert _built(tmp_path, HARNESS + MAIN)[0] is None
