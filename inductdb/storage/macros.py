"""The macros in the schema `predict`, through which any DuckDB client runs the newest version of a model."""

from collections.abc import Sequence

from inductdb.models import quoted
from inductdb.models.model import MACRO_ROW, MACRO_TABLE
from inductdb.storage.engine import CATALOG, Engine, SqlError


def is_users(engine: Engine, name: str) -> bool:
    """Whether a macro of this name is the user's own.

    Listing DuckDB's functions takes longer than learning a small model. A call without arguments fails at once,
    with the signatures that it would take.
    """
    for call, parameter in (("SELECT", MACRO_ROW), ("FROM", MACRO_TABLE)):
        try:
            engine.run(f"DESCRIBE {call} {_macro(name)}()")
        except SqlError as error:
            if error.is_missing or error.message.endswith(f"({parameter})"):
                continue
            if not error.is_unbound:
                raise
        return True
    return False


def replace(engine: Engine, name: str, definitions: Sequence[str]) -> None:
    """Each definition is what follows the name in CREATE MACRO. Call this while writing."""
    macro = _macro(name)
    engine.run(f"CREATE SCHEMA IF NOT EXISTS {CATALOG}.predict")
    engine.run(f"DROP MACRO TABLE IF EXISTS {macro}; DROP MACRO IF EXISTS {macro}")
    for definition in definitions:
        engine.run(f"CREATE MACRO {macro}{definition}")


def _macro(name: str) -> str:
    return f"{CATALOG}.predict.{quoted(name)}"
