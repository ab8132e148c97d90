"""A package whose modules call each other."""
