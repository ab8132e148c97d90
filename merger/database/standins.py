"""What the code of a finding imports, to repeat a run without the database."""

from merger.debugger.python.inputs.connections import Connection, Row, database

__all__ = ["Connection", "Row", "database"]
