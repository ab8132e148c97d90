"""Joining for C: every way through the program, with the semantics that interpret a run."""
