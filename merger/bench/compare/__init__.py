"""`merger compare`: two batches, or two coverage levels, side by side."""
