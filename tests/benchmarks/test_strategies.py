"""The measurement of coverage over time."""

import struct

import pytest

from benchmarks.strategies.command import shares
from benchmarks.strategies.curves import Curve, curve_of, read_ktest


@pytest.mark.slow
def test_gcov_counts_the_branches_of_the_parser_alone(tmp_path):
    (tmp_path / "harness.c").write_text(
        "int parse(int);\n"
        "int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size)\n"
        "{ if (size) parse(data[0]); return 0; }\n"
    )
    (tmp_path / "parser.c").write_text(
        "int parse(int c) { if (c == 'x') return 1; if (c > 255) return 2; return 0; }\n"
        "int unused(int c) { if (c) return 1; return 0; }\n"
    )
    curve = curve_of(tmp_path, "bfs", 60, 0)
    assert (len(curve.seconds), curve.functions) == (3, {"parse": 4})


def test_a_share_is_of_the_functions_that_any_search_came_to():
    curves = {"a": [Curve([0, 2], {"f": 2}), Curve([0], {"f": 2})], "b": [Curve([], {"g": 2})]}
    share = shares(curves, 30)["a"]
    assert (share[1], share[2], share[-1]) == (25, 37.5, 37.5)


def test_a_klee_test_is_cut_to_its_size():
    fields = b"data", b"abcdef", b"size", b"\x02"
    assert read_ktest(b"KTEST" + b"".join(struct.pack(">I", len(f)) + f for f in fields)) == b"ab"
