"""What each of Python's operations does to the engine's cells."""
