"""A bug finder for C. `check` is the way in."""
