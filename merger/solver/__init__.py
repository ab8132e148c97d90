"""Decides queries over terms: value sets, a cache, then z3."""
