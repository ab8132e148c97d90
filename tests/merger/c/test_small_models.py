"""Aligned blocks and err.h."""

import ctypes
import random

from tests.merger.c.checked import exactly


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
