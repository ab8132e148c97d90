"""Moved to `merger.frontend.python.roles`."""

from merger.frontend.python.roles import address_variables

__all__ = ["address_variables"]
