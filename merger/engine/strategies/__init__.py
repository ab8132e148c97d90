"""Orders and bounds. They only choose, so they cannot make a verdict wrong."""
