"""The built-in functions of gcc that take types, or arguments of any type.

Those with an ordinary prototype are in `prelude.h`.
"""
