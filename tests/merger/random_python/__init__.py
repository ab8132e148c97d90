"""Random Python programs with known reachable failures, to show that merging loses none of them."""
