"""Shows a search in the program's own terms: beside its source, and as graphs.

Only `c.py` knows a language. It fills in `description.py`, which the other modules read.
"""

from merger.explain.explanation import Explanation, explain

__all__ = ["Explanation", "explain"]
