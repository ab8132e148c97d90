"""What a person reads. Only colour, progress and wide characters import rich."""
