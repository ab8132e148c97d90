"""Finds the entries of a module, and makes their arguments."""
