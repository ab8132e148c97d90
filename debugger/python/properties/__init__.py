"""Entries that state what must hold, so that any exception fails them: `@given` tests, Atheris
harnesses, and the comparison of two functions."""
