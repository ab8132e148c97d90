"""From a project's files to the two programs that a check runs."""
