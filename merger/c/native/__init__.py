"""What native runs mean to a check of a C program. `merger.debugger.c.native` makes them."""
