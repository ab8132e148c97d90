"""What the child knows of a run: its frames, its objects and its journal."""
