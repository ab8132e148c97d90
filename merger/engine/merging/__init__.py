"""Error guards, the merge formulas that are made of them, and loop subsumption."""
