"""Reads the table under test."""
