"""Native runs: a program on a stream of mutated inputs, with no interpretation.

One executor, written in C under `source`, is linked into two programs. The lowered program has all
of merger's checks and takes every kind of input. A libFuzzer harness is also built from its own
source with AddressSanitizer, which is several times faster and needs no analysis.
"""
