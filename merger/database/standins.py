"""What the code of a finding imports, to repeat a run without the database."""

from debugger.python.connections import Connection, Row, database

__all__ = ["Connection", "Row", "database"]
