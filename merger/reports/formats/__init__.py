"""Reports and tests as files for other tools."""
