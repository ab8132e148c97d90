"""Paths go on after inline assembly."""

import platform

import pytest

from tests.merger.c.checked import exactly, incomplete, report_on

INPUT = "int __VERIFIER_nondet_int(void);\n"
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the instructions are x86's")


def test_an_empty_template_is_exact(tmp_path):
    text = """
    int main(void) {
        int a = __VERIFIER_nondet_int(), b = 3, i = 0, row[2] = {0}, *p;
        __asm__("" : "=r"(a), [other] "=r"(b) : "0"(b), "[other]"(a));
        __asm__ volatile("" : "+r"(row[i++]), "=r"(p) : "1"(row), "m"(row) : "memory");
        assert(a == 3 && i == 1 && p == row);
        assert(b != 77); // bug: assertion
    }
    """
    exactly(tmp_path, INPUT + text)


@on_x86_64
def test_instructions_on_registers_run_for_real(tmp_path):
    text = r"""
    int main(void) {
        unsigned long low, high;
        unsigned word = 0x11223344, counts[2] = {5, 6}, old = 2, a, b, c, d, i = 0;
        signed char small = -2;
        _Bool is_zero;
        __asm__("mulq %3" : "=a"(low), "=d"(high) : "%0"(1ul << 63), "rm"(6ul) : "cc");
        __asm__("bswap %[w]\n\t" "roll %1, %[w]" : [w] "+r"(word) : "I"(4 + 4));
        __asm__("lock; xaddl %0, %1" : "+r"(old), "+m"(counts[i++]));
        __asm__("lock incl %0" : "=m"(counts[1]) : "m"(counts[1]));
        __asm__("addb $2, %0" : "+q"(small), "=@ccz"(is_zero));
        __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "0"(0));
        __asm__ volatile("rdtsc" ::: "eax", "%edx");
        if (low || high != 3 || word != 0x33221144 || old != 5 || i != 1 || small || !is_zero)
            return 1;
        if (counts[0] == 7 && counts[1] == 7 && a && b)
            assert(__VERIFIER_nondet_int() != 9); // bug: assertion
    }
    """
    incomplete(tmp_path, INPUT + text, "inline assembly has no model and ran for real")


@on_x86_64
def test_an_output_that_input_decides_is_never_proved_harmless(tmp_path):
    text = """
    int main(void) {
        unsigned word = __VERIFIER_nondet_int();
        __asm__("bswap %0" : "+r"(word));
        assert(word != 0x12345678);
    }
    """
    assert not report_on(tmp_path, INPUT + text).complete
