"""An inductive database on DuckDB. These five names, and inductdb.sklearn, are its public API."""

from typing import TYPE_CHECKING, Any

from inductdb.errors import Error

if TYPE_CHECKING:
    from inductdb.database import Database, Model, Result, connect

__all__ = ["Database", "Error", "Model", "Result", "connect"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a cluster's worker, which only learns, never loads DuckDB.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from inductdb import database

    return getattr(database, name)


def __dir__() -> list[str]:
    return __all__
