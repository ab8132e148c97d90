"""What C programs mean to the engine, and how their findings are confirmed."""
