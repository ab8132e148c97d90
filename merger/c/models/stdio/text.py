"""Until `numerals` imports these from `merger.c.models.text`."""

from merger.c.models.text import is_among, is_space

__all__ = ["is_among", "is_space"]
