"""What a risk and a quantity share: a rule knows its rows and their mean, and answers with a short number."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Any, ClassVar, Self

from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, row_count, row_counts, typed
from inductdb.models.spelling import literal
from inductdb.models.tasks.task import Tally, Task


@dataclass(frozen=True)
class Estimate(Task):
    predicts_number = True
    tables = MappingProxyType({"questions": ("question",), "estimates": ("rule",)})
    details = ()
    points_per_unit: ClassVar[float] = 1.0
    has_whole_points: ClassVar[bool] = False
    prior_rows: ClassVar[int] = 0
    max_points: ClassVar[float]  # of a scorecard, past which its estimate could overflow
    points_to_double: ClassVar[int | None] = None  # the odds, where a scorecard's points stand for odds

    @property
    @abstractmethod
    def mean(self) -> float:
        """Of all the training rows."""

    @abstractmethod
    def of_rows(self, rows: int, mean: float) -> Self:
        """This question, posed by other rows."""

    @abstractmethod
    def shortened(self, estimate: float) -> float:
        """With the digits that matter."""

    # A scorecard's points, which are the estimate itself unless the question says otherwise

    def round_start(self, points: float) -> float:
        return float(round(points)) if self.has_whole_points else self.shortened(points)

    def points_for(self, estimate: float) -> float:
        return estimate

    def estimate_of(self, points: Any) -> Any:
        return points

    def estimate_sql(self, points: str, power: str = "POWER") -> str:
        """`estimate_of` in SQL or in code, given the name of the function that raises to a power."""
        return points

    # A rule's statistics

    @property
    def no_rows(self) -> Counts:
        return 0, 0.0

    def total(self, counts: Counts) -> int:
        return int(counts[0])

    def pooled(self, parts: Sequence[Counts]) -> Counts:
        rows = sum(each for each, _ in parts)
        return rows, float(sum(each * Fraction(mean) for each, mean in parts) / max(rows, 1))

    def statistics(self, tally: Tally) -> tuple[Self, dict[int, Counts]]:
        """Each row of the tally has a sum as a whole number times a power of two, so they add up exactly."""
        rows: dict[int, int] = defaultdict(int)
        sums: dict[int, Fraction] = defaultdict(Fraction)
        for stop, exponent, total, count in tally:
            rows[stop] += count
            sums[stop] += Fraction(total) * Fraction(2) ** exponent
        everything = sum(rows.values())
        task = self.of_rows(everything, float(sum(sums.values()) / max(everything, 1)))
        return task, {stop: (count, float(sums[stop] / count)) for stop, count in rows.items() if count}

    @property
    def answer(self) -> Attribute:
        return Attribute("estimate", "DOUBLE")

    @property
    def usual_answer(self) -> float:
        return float(self.best_answer((sum(self.rows), self.mean)))  # type: ignore[arg-type]

    def or_training_mean(self, prediction: str) -> str:
        """SQL for the estimate with which a row is measured. Leaving out those with no answer would flatter a model."""
        return f"coalesce({prediction}, CAST({literal(self.mean)} AS DOUBLE))"

    def outcome_query(self, relation: str, prediction: str) -> str:
        return f"""
            SELECT rule, prediction, count(*) AS n, avg(actual) AS mean, var_pop(actual) AS variance,
                   avg(abs(actual - prediction)) AS distance
            FROM (SELECT rule, {self.or_training_mean(prediction)} AS prediction, actual FROM {relation})
            GROUP BY rule, prediction
        """

    def records(self, leaves: Sequence[Node]) -> Records:
        task = {"question": self.noun, "rows": sum(self.rows), "actual": self.mean, **self._own_record()}
        estimates = []
        for leaf in leaves:
            rows, mean = leaf.counts or (None, None)
            estimates.append(
                {"rule": leaf.number, "estimate": leaf.label, "rows": rows, "actual": mean if rows else None}
            )
        return {"questions": [task], "estimates": estimates}

    @abstractmethod
    def _own_record(self) -> Record: ...

    @classmethod
    def _stored(cls, records: Records) -> Record | None:
        return next((row for row in records.get("questions", ()) if row["question"] == cls.noun), None)

    def _as_stored(self, row: Record) -> Self:
        return self.of_rows(row_count(row["rows"]), self._possible(row["actual"]))

    def _possible(self, figure: object) -> float:
        self.admitting(number := typed(figure, float))
        return number

    def node_record(self, node: Node) -> Record:
        label = None if node.label is None else literal(node.label)
        return {"class": label, "correct": None, "wrong": None, "counts": node.counts and [self.total(node.counts)]}

    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        means = {row["rule"]: self._possible(row["actual"]) for row in records["estimates"] if row["rows"]}
        estimates = {row["rule"]: row["estimate"] for row in records["estimates"]}

        def read(number: int, row: Record) -> Node:
            label = None if row["class"] is None else self._possible(float(typed(row["class"], str)))
            if estimates.get(number, label) != label:
                raise ValueError(f"rule {number} has two different estimates")
            rows = row_counts(row["counts"], 1)
            # A fork of a tree has no row of its own among the estimates.
            return Node((), label, counts=rows and (rows[0], means.get(number, label or 0.0) if rows[0] else 0.0))

        return read


def decimals_for(number: float, digits: int) -> int:
    """The decimal places that give a number so many significant digits."""
    return digits - 1 - math.floor(math.log10(abs(number)))
