"""A search of one part of the execution tree, beside others."""
