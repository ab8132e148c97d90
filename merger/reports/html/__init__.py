"""Reports as HTML pages that need no other file."""

from merger.reports.html.check import check_page

__all__ = ["check_page"]
