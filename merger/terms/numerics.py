"""Moved."""

from merger.terms.floats import to_python as to_python
