"""The task of a method that needs no target, such as equal-width discretization."""

from dataclasses import dataclass
from typing import Self

from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts
from inductdb.models.records import Records
from inductdb.models.tasks.classification import Classification
from inductdb.sql_text import literal
from inductdb.wording import how_many


@dataclass(frozen=True)
class NoTarget(Classification):
    """A task that reads no column. Other code recognizes it by its empty `columns`.

    All its rows form one stratum. They are counted and stored as the rows of a single class are, with an empty name
    in place of the target's.
    """

    @classmethod
    def for_rows(cls, rows: int) -> Self:
        return cls.of(Attribute("", "VARCHAR"), {"rows": rows})

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def read(self, column: str, *, exact: bool = False) -> str:
        """Return the name of the one stratum as a constant, since there is no column to read."""
        return literal(self.values[0])

    def describe_counts(self, counts: Counts) -> str:
        return how_many(self.total(counts), "row")

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        return None if column.name else super().from_records(column, records)
