"""Builds and runs the user's program as it is, to confirm a finding or to debug one."""
