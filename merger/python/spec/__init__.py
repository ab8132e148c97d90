"""A specification's monitors in a Python target."""
