"""What Python programs mean to the engine."""
