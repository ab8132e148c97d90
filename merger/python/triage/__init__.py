"""Tells the findings that a maintainer would fix from those in which there may be no bug."""
