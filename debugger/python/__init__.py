"""Runs a Python target in a child process.

All but `session` runs in the child, which has only the standard library, and which forgets these
packages before it imports the target. So every import of ours stands at the top of its file.
"""
