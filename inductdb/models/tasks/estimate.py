"""What a risk and a quantity share: a rule keeps its number of rows and their mean, and answers with a number."""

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
from inductdb.models.records import Record, Records, check_type, read_row_count, read_row_counts
from inductdb.models.sql_text import literal
from inductdb.models.tasks.task import StatisticsRows, Task


@dataclass(frozen=True)
class Estimate(Task):
    """A task whose answer is the expected value of the target. Its counts are a pair: the rows and their mean."""

    predicts_number = True
    tables = MappingProxyType({"questions": ("question",), "estimates": ("rule",)})
    details = ()
    prior_rows: ClassVar[int] = 0  # a rule's estimate is shrunk as if it also had these rows, at the overall mean

    # A scorecard's points are the linear predictor of the task's loss, times `points_per_unit`.
    points_per_unit: ClassVar[float]
    has_whole_points: ClassVar[bool]  # whether a learner rounds a scorecard's points to whole numbers
    max_points: ClassVar[float]  # past this total, a scorecard's estimate could overflow
    points_to_double: ClassVar[int | None] = None  # the points that double the odds, if points stand for odds

    @property
    @abstractmethod
    def mean(self) -> float:
        """The mean of all the training rows."""

    @abstractmethod
    def with_totals(self, rows: int, mean: float) -> Self:
        """Return this task with another number of training rows, and their mean."""

    @abstractmethod
    def round_estimate(self, estimate: float) -> float:
        """Round an estimate to the digits that matter."""

    # A scorecard's points. By default they are the estimate itself.

    @abstractmethod
    def round_start(self, points: float) -> float:
        """Round the points of a scorecard's START."""

    def points_for(self, estimate: float) -> float:
        """Return the points that give an estimate."""
        return estimate

    def estimate_of(self, points: Any) -> Any:
        """Return the estimate for a total of points, or for an array of totals."""
        return points

    def estimate_sql(self, points: str, power: str = "POWER") -> str:
        """Return `estimate_of` as an expression in SQL or in code, given the name of the power function there."""
        return points

    # The counts of a rule

    @property
    def empty_counts(self) -> Counts:
        return 0, 0.0

    def total(self, counts: Counts) -> int:
        return int(counts[0])

    def pool_counts(self, parts: Sequence[Counts]) -> Counts:
        total_rows = sum(rows for rows, _ in parts)
        exact_sum = sum(rows * Fraction(mean) for rows, mean in parts)
        return total_rows, float(exact_sum / max(total_rows, 1))

    def statistics(self, rows: StatisticsRows) -> tuple[Self, dict[int, Counts]]:
        """Each row holds a sum as a whole number times a power of two, so the sums add up exactly in any order."""
        node_rows: dict[int, int] = defaultdict(int)
        node_sums: dict[int, Fraction] = defaultdict(Fraction)
        for number, exponent, scaled_sum, n_rows in rows:
            node_rows[number] += n_rows
            node_sums[number] += Fraction(scaled_sum) * Fraction(2) ** exponent
        total_rows = sum(node_rows.values())
        task = self.with_totals(total_rows, float(sum(node_sums.values()) / max(total_rows, 1)))
        counts = {number: (n_rows, float(node_sums[number] / n_rows)) for number, n_rows in node_rows.items() if n_rows}
        return task, counts

    # Answers

    @property
    def answer(self) -> Attribute:
        return Attribute("estimate", "DOUBLE")

    @abstractmethod
    def best_answer(self, counts: Counts) -> float: ...

    @property
    def baseline_answer(self) -> float:
        return float(self.best_answer((sum(self.rows), self.mean)))

    # Evaluation

    def or_training_mean(self, prediction: str) -> str:
        """Return SQL that replaces a missing prediction by the mean. Leaving such rows out would flatter a model."""
        return f"coalesce({prediction}, CAST({literal(self.mean)} AS DOUBLE))"

    def outcome_query(self, relation: str, prediction: str) -> str:
        return f"""
            SELECT rule, prediction, count(*) AS n, avg(actual) AS mean, var_pop(actual) AS variance,
                   avg(abs(actual - prediction)) AS distance
            FROM (SELECT rule, {self.or_training_mean(prediction)} AS prediction, actual FROM {relation})
            GROUP BY rule, prediction
        """

    # Storage

    def records(self, leaves: Sequence[Node]) -> Records:
        task = {"question": self.noun, "rows": sum(self.rows), "actual": self.mean, **self._task_fields()}
        estimates = [
            {"rule": leaf.number, "estimate": leaf.label, **self.counts_record(leaf.counts)} for leaf in leaves
        ]
        return {"questions": [task], "estimates": estimates}

    def counts_record(self, counts: Counts | None) -> Record:
        """Return the fields that hold some counts in induct.estimates or induct.points."""
        rows, mean = counts or (None, None)
        return {"rows": rows, "actual": mean if rows else None}

    @abstractmethod
    def _task_fields(self) -> Record:
        """Return the fields of induct.questions that differ between tasks."""

    @classmethod
    def _find_task_row(cls, records: Records) -> Record | None:
        return next((row for row in records.get("questions", ()) if row["question"] == cls.noun), None)

    def _with_stored_totals(self, row: Record) -> Self:
        return self.with_totals(read_row_count(row["rows"]), self._read_estimate(row["actual"]))

    def _read_estimate(self, value: object) -> float:
        """Return a stored estimate or mean, or raise an error if this task cannot have it."""
        estimate = check_type(value, float)
        self.admit_answer(estimate)
        return estimate

    def node_record(self, node: Node) -> Record:
        label = None if node.label is None else literal(node.label)
        return {"class": label, "correct": None, "wrong": None, "counts": node.counts and [self.total(node.counts)]}

    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        means = {row["rule"]: self._read_estimate(row["actual"]) for row in records["estimates"] if row["rows"]}
        estimates = {row["rule"]: row["estimate"] for row in records["estimates"]}

        def read(number: int, row: Record) -> Node:
            label = None if row["class"] is None else self._read_estimate(float(check_type(row["class"], str)))
            if estimates.get(number, label) != label:
                raise ValueError(f"rule {number} has two different estimates")
            stored_counts = read_row_counts(row["counts"], 1)
            if stored_counts is None:
                return Node((), label)
            [rows] = stored_counts
            # An inner node of a tree has no row in induct.estimates, so its estimate stands in for its mean.
            mean = means.get(number, label or 0.0) if rows else 0.0
            return Node((), label, counts=(rows, mean))

        return read


def decimals_for(number: float, digits: int) -> int:
    """Return the number of decimal places that gives a number so many significant digits."""
    return digits - 1 - math.floor(math.log10(abs(number)))
