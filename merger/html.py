"""The public name of the function that makes a check's HTML page."""

from merger.reports.html import check_page

__all__ = ["check_page"]
