"""A search by several executors at once, for `--jobs` and `--scheduler`."""
