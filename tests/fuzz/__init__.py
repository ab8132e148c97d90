"""Seeded fuzzers for the parts of merger that read what others wrote."""
