"""A model as one SELECT for another database.

The SQL is written by `SqlWriter` in models/, which also writes what PREDICT runs. `Dialect` extends it with the layout
of an exported query, and each database has a subclass that overrides only what differs there. To add a database, add
a module with its subclass, and a line to DIALECTS.
"""

from inductdb.exporters.dialects.dialect import Columns, Dialect
from inductdb.exporters.dialects.duckdb import DuckDb
from inductdb.exporters.dialects.postgres import Postgres
from inductdb.exporters.dialects.spark import Spark
from inductdb.exporters.dialects.sqlite import Sqlite
from inductdb.models import FirstMatch, Predictor, Scorecard, Stored

__all__ = ["DIALECTS", "Columns", "first_match", "name_in", "select", "sum_of_points"]

DIALECTS: dict[str, type[Dialect]] = {dialect.name: dialect for dialect in (DuckDb, Postgres, Sqlite, Spark)}


def first_match(model: FirstMatch, dialect: str) -> Columns:
    """Return SQL for the columns that PREDICT adds with a rule list or a tree."""
    return DIALECTS[dialect](model).first_match_columns(model)


def sum_of_points(card: Scorecard, dialect: str) -> Columns:
    """Return SQL for the columns that PREDICT adds with a scorecard."""
    return DIALECTS[dialect](card).scorecard_columns(card)


def select(stored: Stored[Predictor], dialect: str, relation: str, columns: Columns) -> str:
    """Return the query that gives a relation's rows with some new columns."""
    return DIALECTS[dialect](stored.model).select(stored, relation, columns)


def name_in(dialect: str, *parts: str) -> str:
    """Return a quoted name, such as that of a table with its schema."""
    return ".".join(map(DIALECTS[dialect].quote, parts))
