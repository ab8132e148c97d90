"""What the summaries of stdio are made of: formats, symbolic text, and sources to scan."""
