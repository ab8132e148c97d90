"""Prints the IR back as C, with its checks and tracepoints compiled in."""
