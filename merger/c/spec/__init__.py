"""A specification's monitors in a C program."""
