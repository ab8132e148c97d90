"""Rows for what harnesses and monitors call, and for the arguments of an entry function."""

from dataclasses import replace

from merger.frontend.c.library.effects import SOURCE, Effects

ARGUMENT = "__merger_argument_"
"""The prefix of the sources from which a driver draws."""
ARGUMENT_TYPES = {
    "bool": "_Bool",
    "schar": "signed char",
    "uchar": "unsigned char",
    "short": "short",
    "ushort": "unsigned short",
    "int": "int",
    "uint": "unsigned int",
    "long": "long",
    "ulong": "unsigned long",
    "float": "float",
    "double": "double",
}

ROWS: dict[str, Effects] = {
    "__VERIFIER_assume": Effects(arity=1, drops=True),
    "__merger_guide": Effects(arity=1),
    "__merger_fuzz_data": Effects(
        arity=2, reads=(0,), copies_pointers=True, allocates="stack", read_only=True
    ),
    "klee_int": SOURCE,
    **{ARGUMENT + name: SOURCE for name in ARGUMENT_TYPES},
    f"{ARGUMENT}bool": replace(SOURCE, source_bits=1),
}
