"""The driver's side of native runs of a Python entry."""
