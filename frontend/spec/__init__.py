"""Interface specifications: rules over the calls and returns of a program."""
