"""The front end for Python. All but `taint` runs in the target's interpreter, on its standard library."""
