"""Builds a lowered C program and runs it under gdb."""
