"""The files of open databases, which nothing but DuckDB may open.

Closing any handle on a file drops the POSIX locks that this process holds on it. A second writer could
then get in, and one of the two would lose its commits.
"""

from os.path import realpath
from pathlib import Path

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.storage.engine import Engine

_ENDINGS = ("", ".wal", ".wal.checkpoint", ".wal.recovery")  # a database's own file, and its logs


def require_no_database(engine: Engine, *paths: Path) -> None:
    """Refuse a file of an attached database, or of one that another connection of this process has open."""
    attached = [file for (file,) in engine.run("SELECT path FROM duckdb_databases() WHERE path IS NOT NULL")]
    for database in [*attached, *Engine.open_files.values()]:
        if any(_is_same(path, Path(database + ending)) for path in paths for ending in _ENDINGS):
            raise Error(f"it belongs to the open database {literal(Path(database).name)}")


def _is_same(one: Path, other: Path) -> bool:
    # A hard link has another name, and a log that is not there yet has only its name.
    try:
        return one.samefile(other)
    except OSError:
        return realpath(one) == realpath(other)
