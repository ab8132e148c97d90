"""Native runs: an entry's own makers and its unlowered code, thousands of times in one process.

They have a child of their own, the only one that imports this package, and Hypothesis with it.
"""
