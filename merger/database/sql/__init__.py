"""Path conditions as SQL."""
