"""What options and saved files know of a C program's entry, without loading the C front end."""

FUZZ_TARGET = "LLVMFuzzerTestOneInput"
FIRST_RULES, RULES = 1, 2
"""Versions of how an entry's arguments are made from drawn values. The first makes up every struct,
and knows no length that is passed by pointer. It stays for the inputs that were saved under it."""
