"""What the tasks that predict a number share: a rule keeps its number of rows and their mean."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from inductdb.arrays import Floats
from inductdb.models.attributes import Attribute
from inductdb.models.card_forms import CardForm
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, check_type, read_row_count, read_row_counts, read_weights
from inductdb.models.tasks.estimate_measures import pool_means
from inductdb.models.tasks.exact_sums import exact_sum, exponent_sql, scaled_sql
from inductdb.models.tasks.task import ALL_ROWS, Observations, StatisticsRows, Task
from inductdb.sql_text import literal


class MeanCounts(NamedTuple):
    """The counts of an estimate.

    size
        What the mean is taken over: the rows' total weight, times their exposure if they have one. It is scaled so that
        the average training row has a size of 1.
    cases
        The number of rows that have the value of a risk, or the event of a duration.
    """

    rows: int
    mean: float
    size: float
    cases: int


@dataclass(frozen=True)
class Estimate(Task):
    """A task whose answer is the expected value of the target. `average` is the mean of all the training rows."""

    predicts_number = True
    tables = MappingProxyType({"questions": ("question",), "estimates": ("rule",)})
    details = ()
    prior_rows: ClassVar[int] = 0  # a rule's estimate is shrunk as if it also had these rows, at the overall mean
    card_forms: ClassVar[tuple[type[CardForm], ...]]  # the forms that its scorecards may have, the plainest first
    has_additive_statistics: ClassVar[bool] = True  # whether those of two groups of rows add up to those of both

    average: float = 0.0

    @property
    def mean(self) -> float:
        return self.average

    @abstractmethod
    def with_totals(self, counts: MeanCounts) -> Self:
        """Return this task with the counts of all its training rows."""

    @abstractmethod
    def round_estimate(self, estimate: float) -> float:
        """Round an estimate to the digits that matter."""

    # The counts of a rule

    def counts_of(self, rows: int, mean: float) -> MeanCounts:
        """Return the counts of some rows that all weigh the same."""
        return MeanCounts(rows, mean, float(rows), round(rows * mean) if self.values else 0)

    @property
    def empty_counts(self) -> Counts:
        return self.counts_of(0, 0.0)

    @property
    def training_counts(self) -> MeanCounts:
        return MeanCounts(sum(self.rows), self.mean, float(sum(self.rows)), self.rows[-1] if self.values else 0)

    def total(self, counts: Counts) -> int:
        return int(counts[0])

    def pool_counts(self, parts: Sequence[Counts]) -> MeanCounts:
        all_counts = [MeanCounts(*counts) for counts in parts]
        size = sum(Fraction(counts.size) for counts in all_counts)
        amount = sum(Fraction(counts.size) * Fraction(counts.mean) for counts in all_counts)
        rows, cases = sum(counts.rows for counts in all_counts), sum(counts.cases for counts in all_counts)
        return MeanCounts(rows, float(amount / (size or 1)), float(size), cases)

    @property
    def _row_size(self) -> str:
        """SQL for what a row adds to the denominator of a mean."""
        return "weight"

    def statistics_query(self, keys: str, relation: str) -> str:
        """After the keys come the exact sums of the weighted target and of the sizes, the cases, and the rows."""
        cases = "count_if(actual = 1)" if self.values else "0"
        if not self.role_columns and self.values:
            return f"SELECT {keys}, 0, {cases}, 0, count(*), {cases}, count(*) FROM {relation} GROUP BY {keys}"
        amount, size = "weight * actual", self._row_size
        size_exponent = exponent_sql(size) if self.role_columns else "0"
        size_sum = f"sum({scaled_sql(size, 'size_exponent')})" if self.role_columns else "count(*)"
        return f"""
            SELECT {keys}, exponent, sum({scaled_sql(amount, "exponent")}), size_exponent, {size_sum}, {cases}, count(*)
            FROM (SELECT *, {exponent_sql(amount)} AS exponent, {size_exponent} AS size_exponent FROM {relation})
            GROUP BY {keys}, exponent, size_exponent
        """

    def statistics(self, rows: StatisticsRows, all_rows: int | None = None) -> tuple[Self, dict[int, Counts]]:
        """If the nodes overlap, `all_rows` is the number of the one that holds every row."""
        sums: dict[int, list[Any]] = defaultdict(lambda: [0, Fraction(), Fraction(), 0])
        for number, exponent, amount, size_exponent, size, n_cases, n_rows in rows:
            added = n_rows, exact_sum(amount, exponent), exact_sum(size, size_exponent), n_cases
            sums[number] = [total + part for total, part in zip(sums[number], added, strict=True)]
        everything = list(sums.values()) if all_rows is None else [sums[all_rows]]
        totals: list[Any] = [sum(node_sums[index] for node_sums in everything) for index in range(4)]

        def to_counts(n_rows: int, amount: Fraction, size: Fraction, n_cases: int) -> MeanCounts:
            scaled_size = size * totals[0] / (totals[2] or 1)
            return MeanCounts(n_rows, float(amount / (size or 1)), float(scaled_size), n_cases)

        counts: dict[int, Counts] = {number: to_counts(*sums[number]) for number in sums if sums[number][0]}
        return self.with_totals(to_counts(*totals)), counts

    def mean_of(self, observed: Observations) -> float:
        """Return the mean of some rows in memory, as `statistics` would."""
        return float(np.average(observed.actual, weights=observed.weights * observed.exposures))

    def tally(self, number: int, observed: Observations, rows: Floats) -> list[tuple[Any, ...]]:
        size = float((observed.weights * observed.exposures).sum())
        n_cases = round(float((rows * observed.actual).sum())) if self.values else 0
        return [(number, 0, size * self.mean_of(observed), 0, size, n_cases, max(round(rows.sum()), 1))]

    # Answers

    @property
    def answer(self) -> Attribute:
        return Attribute("estimate", "DOUBLE")

    @abstractmethod
    def best_answer(self, counts: Counts) -> float: ...

    @property
    def baseline_answer(self) -> float:
        return float(self.best_answer(self.training_counts))

    # Evaluation

    def or_training_mean(self, prediction: str) -> str:
        """Return SQL that replaces a missing prediction by the mean. Leaving such rows out would flatter a model."""
        return f"coalesce({prediction}, CAST({literal(self.mean)} AS DOUBLE))"

    def _or_mean(self, predicted: Floats) -> Floats:
        return np.where(np.isnan(predicted), self.mean, predicted)

    @property
    def _outcome_keys(self) -> list[str]:
        """The columns in which all the rows of one outcome agree."""
        return ["rule", "prediction", *(role for role in self.role_columns if role != "weight")]

    def outcome_query(self, relation: str, prediction: str) -> str:
        """`estimate_measures.py` describes the result."""
        if self.weight_column:
            # DuckDB has no weighted variance. The errors are small beside the values, so their squares lose few digits.
            mean_error = f"sum(weight * (actual - {self._expected})) / sum(weight)"
            is_constant = "min(actual) = max(actual)"
            mean = f"if({is_constant}, min(actual), sum(weight * actual) / sum(weight))"
            mean_square = f"sum(weight * pow(actual - {self._expected}, 2)) / sum(weight)"
            variance = f"if({is_constant}, 0, greatest({mean_square} - pow({mean_error}, 2), 0))"
        else:
            mean, variance = "avg(actual)", "var_pop(actual)"
        keys, observations = ", ".join(self._outcome_keys), ", ".join(self.observations())
        return f"""
            SELECT {keys}, count(*) AS n, sum(weight) AS weight, sum(weight) AS size,
                   sum(weight * weight) AS squared_weight, sum(weight * actual) AS total,
                   sum(weight * weight * actual) AS squared_weight_total, {mean} AS mean,
                   {variance} AS variance, sum(weight * abs(actual - {self._expected})) / sum(weight) AS distance
            FROM (SELECT rule, {self.or_training_mean(prediction)} AS prediction, {observations} FROM {relation})
            GROUP BY {keys}
        """

    @property
    def _expected(self) -> str:
        """SQL for what a row's `actual` is compared with."""
        return "prediction"

    def pool_outcomes(self, outcomes: str, key: str) -> str:
        """Return a query that merges the outcomes which share a key. `pool_means` describes the result."""
        return pool_means(outcomes, key)

    # Storage

    def records(self, leaves: Sequence[Node]) -> Records:
        task = {"question": self.noun, "rows": sum(self.rows), "actual": self.mean, **self._task_fields()}
        estimates = [
            {"rule": leaf.number, "estimate": leaf.label, **self.counts_record(leaf.counts)} for leaf in leaves
        ]
        return {"questions": [task], "estimates": estimates}

    def counts_record(self, counts: Counts | None) -> Record:
        """Return the fields that hold some counts in induct.estimates or induct.points."""
        rows, mean, *_ = counts or (None, None)
        return {"rows": rows, "actual": mean if rows else None}

    def _weights_fields(self, counts: Counts) -> Record:
        _, _, size, cases = counts
        return {"cases": cases, "weights": [size]}

    def read_counts(self, rows: int, mean: float, weights_row: Record | None) -> MeanCounts:
        """Return the counts of a part, given its row of induct.weights if the task has such rows."""
        if not self.role_columns:
            return self.counts_of(rows, mean)
        if weights_row is None or read_row_count(weights_row["cases"]) > rows:
            raise ValueError("the weights of a part are missing, or do not match its rows")
        [size] = read_weights(weights_row["weights"], 1)
        return MeanCounts(rows, mean, size, weights_row["cases"])

    @abstractmethod
    def _task_fields(self) -> Record:
        """Return the fields of induct.questions that differ between tasks."""

    @classmethod
    def _fields_from(cls, roles: dict[str, Record]) -> dict[str, Any]:
        """Return the fields that only this task has, given the rows of induct.roles by role."""
        return {}

    @classmethod
    def _find_task_row(cls, records: Records) -> Record | None:
        return next((row for row in records.get("questions", ()) if row["question"] == cls.noun), None)

    def _with_stored_totals(self, row: Record, records: Records) -> Self:
        task = replace(self, weight_column=self._read_weight_column(records))
        rows, mean = read_row_count(row["rows"]), self.read_estimate(row["actual"])
        return task.with_totals(task.read_counts(rows, mean, self.weights_by_part(records).get(ALL_ROWS)))

    def read_estimate(self, value: object) -> float:
        """Return a stored estimate or mean, or raise an error if this task cannot have it."""
        estimate = check_type(value, float)
        self.admit_answer(estimate)
        return estimate

    def node_record(self, node: Node) -> Record:
        label = None if node.label is None else literal(node.label)
        return {"class": label, "correct": None, "wrong": None, "counts": node.counts and [self.total(node.counts)]}

    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        means = {row["rule"]: self.read_estimate(row["actual"]) for row in records["estimates"] if row["rows"]}
        estimates: Mapping[int, Any] = {row["rule"]: row["estimate"] for row in records["estimates"]}
        weights = self.weights_by_part(records)

        def read(number: int, row: Record) -> Node:
            label = None if row["class"] is None else self.read_estimate(float(check_type(row["class"], str)))
            if estimates.get(number, label) != label:
                raise ValueError(f"rule {number} has two different estimates")
            stored_counts = read_row_counts(row["counts"], 1)
            if stored_counts is None:
                return Node((), label)
            [rows] = stored_counts
            # An inner node of a tree has no row in induct.estimates, so its estimate stands in for its mean.
            mean = means.get(number, label or 0.0) if rows else 0.0
            return Node((), label, counts=self.read_counts(rows, mean, weights.get(number)))

        return read


def decimals_for(number: float, digits: int) -> int:
    """Return the number of decimal places that gives a number so many significant digits."""
    return digits - 1 - math.floor(math.log10(abs(number)))
