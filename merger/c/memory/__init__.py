"""C's objects as cells, and checked access to them."""
