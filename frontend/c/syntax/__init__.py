"""From source files to syntax trees that know their places in the original text."""
