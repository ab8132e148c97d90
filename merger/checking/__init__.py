"""One check, from its options to its report."""
