"""Follows the target on one row, and answers its statements."""
