"""The passes that every linked program goes through, because they span functions.

What they add is ordinary instructions, variables and objects, so taint and merging see all of it.
"""
