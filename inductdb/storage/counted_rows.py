"""The rows that a profile counts, which may have weights.

Weighted rows are counted in *effective rows* (Kish): the number of equal rows that would give a share the same
variance. So a histogram has the weighted shares, and a test of it sees only as much evidence as there is.

Heavy rows may crowd into one bin, where that number would overstate the evidence. So it is lowered until no bin counts
for more rows than it has. A count that is large enough to be exported is therefore one of enough real rows.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from inductdb.sql_text import literal
from inductdb.storage.engine import Engine

_LARGEST_WEIGHT = 2**36  # weights become whole numbers up to this, so that no sum depends on the order of the rows


class Group(NamedTuple):
    """The total weight and the number of some rows."""

    weight: int = 0
    n_rows: int = 0

    def plus(self, other: "Group") -> "Group":
        return Group(self.weight + other.weight, self.n_rows + other.n_rows)


class CountedRows(NamedTuple):
    """
    sql, n_rows
        A relation, and its number of rows.
    weight
        Its column of whole weights, or None if every row weighs 1.
    """

    sql: str
    n_rows: int
    weight: str | None
    total_weight: int
    effective_rows: int

    def groups(self, engine: Engine, key: str) -> dict[int | None, Group]:
        """Return the rows with each value of an SQL expression."""
        found = engine.run(f"SELECT {key}, sum({self.weight or 1}), count(*) FROM {self.sql} GROUP BY 1")
        return {value: Group(weight, n_rows) for value, weight, n_rows in found}

    def rest(self, groups: Sequence[Group]) -> Group:
        """Return the rows that are in none of some groups that do not overlap."""
        weight, n_rows = sum(group.weight for group in groups), sum(group.n_rows for group in groups)
        return Group(self.total_weight - weight, self.n_rows - n_rows)

    def limited_by(self, groups: Iterable[Group]) -> "CountedRows":
        """Return these rows with so few effective rows that none of some groups counts for more rows than it has."""
        limits = (n_rows * self.total_weight // weight for weight, n_rows in groups if weight)
        return self._replace(effective_rows=min([self.effective_rows, *limits]))

    def histogram(self, groups: Sequence[Group]) -> list[int]:
        """Return the counts of some groups that hold every row once."""
        return self.limited_by(groups).counts(groups)

    def counts(self, groups: Sequence[Group]) -> list[int]:
        """Return the effective rows of some groups that do not overlap.

        The running total is rounded, and not each group, so that many small groups keep their share together.
        """
        total, weights = self.total_weight or 1, (group.weight for group in groups)
        ends = [(2 * weight * self.effective_rows + total) // (2 * total) for weight in accumulate(weights, initial=0)]
        return [end - start for start, end in pairwise(ends)]


def equal_rows(engine: Engine, relation: str) -> CountedRows:
    [(n_rows,)] = engine.run(f"SELECT count(*) FROM {relation}")
    return CountedRows(relation, n_rows, None, n_rows, n_rows)


def weighted_rows(engine: Engine, relation: str, weight: str) -> CountedRows:
    """Return the rows that have a weight. The column `weight` is a DOUBLE that is above 0 or NULL."""
    [(largest,)] = engine.run(f"SELECT coalesce(max({weight}), 1) FROM {relation}")
    whole = f"greatest(CAST({weight} / CAST({literal(largest)} AS DOUBLE) * {_LARGEST_WEIGHT} AS BIGINT), 1)"
    rows = f"(SELECT * REPLACE ({whole} AS {weight}) FROM (FROM {relation} WHERE {weight} IS NOT NULL))"
    [(n_rows, total, squares)] = engine.run(
        f"SELECT count(*), sum({weight}), sum(CAST({weight} AS HUGEINT) * {weight}) FROM {rows}"
    )
    return CountedRows(rows, n_rows, weight, total or 0, round(total**2 / squares) if n_rows else 0)
