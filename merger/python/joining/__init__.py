"""Joining for Python: every way through the lowered code, with the models that interpret a run."""
