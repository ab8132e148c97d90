"""Source to IR to control flow graphs to breakpoint locations. Runs no target, needs no solver."""
