"""One check of a Python target."""
