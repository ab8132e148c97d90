"""Shows a search in the program's own terms: beside its source, and as graphs.

Only `c.py` and the `python*.py` modules know a language. They fill in `description.py`, which the
other modules read.
"""
