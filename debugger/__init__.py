"""Runs a target and says what happened."""
