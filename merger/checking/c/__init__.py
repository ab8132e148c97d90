"""One check of a C program."""
