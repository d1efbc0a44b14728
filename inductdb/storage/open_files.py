"""Keeps statements from opening the file of a database that is open.

Closing any handle on a file drops all the POSIX locks that this process holds on it, including DuckDB's. A second
writer could then open the file, and one of the two would lose its commits.
"""

from os.path import realpath
from pathlib import Path

from inductdb.errors import Error
from inductdb.sql_text import literal
from inductdb.storage.engine import Engine

_SUFFIXES = ("", ".wal", ".wal.checkpoint", ".wal.recovery")  # the database file itself, and its write-ahead logs


def require_no_database(engine: Engine, *paths: Path) -> None:
    """Refuse a file of an attached database, or of one that another connection in this process has open."""
    attached = [file for (file,) in engine.run("SELECT path FROM duckdb_databases() WHERE path IS NOT NULL")]
    for database in [*attached, *Engine.open_files.values()]:
        if any(_is_same_file(path, Path(database + suffix)) for path in paths for suffix in _SUFFIXES):
            raise Error(f"it belongs to the open database {literal(Path(database).name)}")


def _is_same_file(first: Path, second: Path) -> bool:
    # samefile() also recognizes hard links. It fails for a log that does not exist yet, so paths are compared then.
    try:
        return first.samefile(second)
    except OSError:
        return realpath(first) == realpath(second)
