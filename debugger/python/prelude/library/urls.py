"""`urllib.parse` is followed. It makes a table on first use, at length, so that is done here."""

from urllib.parse import unquote

unquote("%20")
