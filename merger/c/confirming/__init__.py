"""Replays a candidate on the unmodified program, and makes a finding of it."""
