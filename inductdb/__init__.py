"""An inductive database on DuckDB. The public API is the five names in `__all__`, and the package inductdb.sklearn.

A script enters through database.py (from Python), magics.py (from a notebook) or shell/ (from the command line).
runtime/ runs its statements one by one: language/ parses each of them, and its module in statements/ carries it out.
Rows are read and models are stored through storage/. docs/architecture.md describes all the layers.
"""

from typing import TYPE_CHECKING, Any

from inductdb.errors import Error

if TYPE_CHECKING:
    from inductdb.database import Database, Model, Result, connect

__all__ = ["Database", "Error", "Model", "Result", "connect"]


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that a cluster's workers, which only run learners, never load DuckDB.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from inductdb import database

    return getattr(database, name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """Add the magics %kql and %%kql. IPython calls this for `%load_ext inductdb`."""
    from inductdb import magics

    magics.load(shell)
