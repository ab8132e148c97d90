"""`merger bench`: runs a suite at several coverage levels and compares them."""

import logging

# Without a home to write to, matplotlib makes do with a temporary folder, and says so at length.
logging.getLogger("matplotlib").setLevel(logging.ERROR)
