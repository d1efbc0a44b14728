"""inductdb: an inductive database on DuckDB. These five names, and inductdb.sklearn, are its public API."""

from inductdb.database import Database, Model, Result, connect
from inductdb.errors import Error

__all__ = ["Database", "Error", "Model", "Result", "connect"]
