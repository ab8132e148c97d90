"""The front end for Python. All but `taint` runs in the child, on the standard library."""
