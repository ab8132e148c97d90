"""`merger bench`: runs a suite at several coverage levels and compares them."""
