"""Runs a batch's checks, each in a process of its own."""
