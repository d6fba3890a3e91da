"""Python's SQLite driver without the package around it, whose adapters for dates cost a hook a tenth of its time."""

from _sqlite3 import Connection, DatabaseError, Error, connect

__all__ = ["Connection", "DatabaseError", "Error", "connect"]
