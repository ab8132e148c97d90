"""What a library's own code shows about the calls that it expects.

All of it is a guess, made from typed trees before anything is lowered. It only decides which calls
the driver makes, and the report lists each guess as an assumption.
"""
