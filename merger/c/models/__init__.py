"""Summaries of library functions. Each adds no branches: its result is one if-then-else term.

A summary has its effects in `merger.frontend.c.library.table`, and most have a wrapper in the
runtime, which checks native calls. It must meet its hazards before it assigns.
"""
