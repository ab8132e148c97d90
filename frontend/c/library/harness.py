"""Rows for what verification harnesses call."""

from frontend.c.library.effects import Effects

ROWS: dict[str, Effects] = {
    "__VERIFIER_assume": Effects(arity=1),
}
