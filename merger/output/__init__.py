"""What a person reads. `safe` and `streams` also serve JSON runs, so they do not import rich."""
