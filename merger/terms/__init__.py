"""Terms that are independent of any solver, simplified as they are built."""
