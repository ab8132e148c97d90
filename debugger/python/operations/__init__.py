"""What lowered code calls for each of Python's operations."""
