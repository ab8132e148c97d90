"""Rows for the heap and the ends of a run."""

from dataclasses import replace

from merger.frontend.c.library.effects import INERT, Effects, rows

ROWS: dict[str, Effects] = {
    "malloc": Effects(arity=1, allocates="heap"),
    "calloc": Effects(arity=2, allocates="heap", zeroes=True),
    "realloc": Effects(arity=2, reads=(0,), copies_pointers=True, allocates="heap", frees=True),
    "alloca": Effects(arity=1, allocates="stack"),
    "free": Effects(arity=1, frees=True),
    "exit": Effects(role="inert", exits=True, finds_leaks=True),
    **rows("_exit _Exit", replace(INERT, exits=True)),
    "__assert_fail": Effects(role="inert", raises="assertion"),
    "abort": Effects(role="inert", raises="crash"),
    "__merger_choose": Effects(arity=3),
    "__merger_keep": Effects(arity=2, points_into=0),
}
