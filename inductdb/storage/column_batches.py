"""Reads many columns a batch at a time.

The time in which DuckDB plans a query grows with the square of its columns, including those of its subqueries. So work
on every column of a wide table is divided among queries, each of which names only its own columns.
"""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from inductdb.sql_text import quoted
from inductdb.storage.engine import Engine

T = TypeVar("T")

_BATCH_COLUMNS = 64


class Selection(NamedTuple):
    """The rows of a relation that meet a condition. `expressions` has the SQL of any columns that are computed."""

    relation: str
    condition: str = "TRUE"
    expressions: Mapping[str, str] = MappingProxyType({})

    def column(self, name: str) -> str:
        return self.expressions.get(name) or quoted(name)

    def select(self, values: Sequence[str]) -> str:
        """Return a subquery for some values in each of the rows, as the columns c0, c1 and so on."""
        columns = ", ".join(f"{sql} AS c{index}" for index, sql in enumerate(values))
        return f"(SELECT {columns} FROM {self.relation} WHERE {self.condition})"


def batches(columns: Sequence[T]) -> Iterator[Sequence[T]]:
    return (columns[start : start + _BATCH_COLUMNS] for start in range(0, len(columns), _BATCH_COLUMNS))


def aggregate_columns(engine: Engine, rows: Selection, aggregates: str, values: Sequence[str]) -> list[Any]:
    """Compute the same aggregates of each of some values, and return all the results in one flat list.

    `aggregates` is SQL in which {0} stands for the value, such as "min({0}), max({0})".
    """
    results: list[Any] = []
    for batch in batches(values):
        select_list = ", ".join(aggregates.format(f"c{index}") for index in range(len(batch)))
        results += engine.run(f"SELECT {select_list} FROM {rows.select(batch)}")[0]
    return results
