"""The `merger` command."""
