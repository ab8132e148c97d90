"""Preconditions, postconditions and invariants, as the target states them."""
