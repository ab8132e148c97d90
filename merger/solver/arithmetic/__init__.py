"""Solves queries with unbounded integers or floating-point numbers in them."""
