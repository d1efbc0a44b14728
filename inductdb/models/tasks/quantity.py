"""Regression: the target is a number, and a rule answers with the mean of its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, check_type
from inductdb.models.sql_text import Value, identifier, literal
from inductdb.models.tasks.estimate import Estimate, decimals_for
from inductdb.models.tasks.estimate_measures import QUANTITY_MEASURES
from inductdb.models.tasks.task import Task
from inductdb.wording import how_many

MAX_QUANTITY = 1e150  # past this a square would overflow, so such a value counts as missing, like an infinite one
_SIGNIFICANT_DIGITS = 2
_MAX_EXTRA_DECIMALS = 3  # that an estimate near 0 gets, beyond those of the standard deviation


def quantity_sql(column: str) -> str:
    """Return SQL that reads a column as a quantity: a DOUBLE, or NULL if it is NaN or too large."""
    number = f"CAST({column} AS DOUBLE)"
    return f"CASE WHEN abs({number}) < {MAX_QUANTITY} THEN {number} END"


@dataclass(frozen=True)
class Quantity(Estimate):
    """All the rows form one stratum. `average` and `deviation` are the training rows' mean and standard deviation."""

    noun = "quantity"
    required_value = "a number"
    loss = "squared"
    measures = QUANTITY_MEASURES
    metric_names = ("r2", "rmse")
    points_per_unit = 1.0
    has_whole_points = False
    max_points = MAX_QUANTITY

    average: float = 0.0
    deviation: float = 0.0

    @classmethod
    def of(cls, column: Attribute, rows: int, mean: float, deviation: float) -> Self:
        # DuckDB's last digits vary from run to run, and only the first ones decide how estimates are rounded.
        deviation = float(f"{deviation:.3g}")
        return cls(column.name, column.type, rows=(rows,), weights=(1.0,), average=mean, deviation=deviation)

    @property
    def mean(self) -> float:
        return self.average

    def with_totals(self, rows: int, mean: float) -> Self:
        return replace(self, rows=(rows,), average=mean)

    @property
    def is_constant(self) -> bool:
        return not self.deviation

    @property
    def constant_value_text(self) -> str | None:
        return f"value, {literal(self.baseline_answer)}" if self.is_constant else None

    def read(self, column: str, *, exact: bool = False) -> str:
        return quantity_sql(column)

    def stratum(self, column: str) -> str:
        return "0"

    def as_risk(self, value: Value) -> tuple[Task, Callable[[Node], float]]:
        raise Error(f"the model estimates the quantity {identifier(self.name)}, and no risk")

    def statistics_query(self, keys: str, relation: str) -> str:
        # A sum of DOUBLEs depends on their order. So the values are grouped by magnitude, and each group is scaled by
        # a power of two to whole numbers, whose sum is exact.
        exponent = "CAST(floor(log2(greatest(abs(actual), 1e-280))) AS INTEGER) - 58"
        rows = f"(SELECT *, {exponent} AS exponent FROM {relation})"
        scaled_sum = "sum(CAST(actual * pow(2, -exponent) AS BIGINT))"
        return f"SELECT {keys}, exponent, {scaled_sum}, count(*) FROM {rows} GROUP BY {keys}, exponent"

    def discloses_values(self, counts: Counts, min_rows: int) -> bool:
        return 0 < self.total(counts) < min_rows

    def describe(self, node: Node) -> str:
        if node.counts is None:
            return "not counted"
        rows = self.total(node.counts)
        if not rows or self.best_answer(node.counts) == node.label:
            return how_many(rows, "row")  # The mean would only repeat the answer.
        return self.describe_counts(node.counts)

    def describe_counts(self, counts: Counts) -> str:
        return f"{how_many(counts[0], 'row')}, mean {literal(self.best_answer(counts))}"

    def best_answer(self, counts: Counts) -> float:
        rows, mean = counts
        return self.round_estimate(mean if rows else self.mean)

    def round_estimate(self, estimate: float) -> float:
        """Round to the decimal places that show two digits of the standard deviation, or of a smaller estimate."""
        if not estimate or not self.deviation:
            return float(f"{estimate:.12g}")
        min_decimals = decimals_for(self.deviation, _SIGNIFICANT_DIGITS)
        decimals = max(min_decimals, decimals_for(estimate, _SIGNIFICANT_DIGITS))
        decimals = min(decimals, min_decimals + _MAX_EXTRA_DECIMALS)
        return round(estimate, decimals) + 0.0  # Adding zero turns -0.0 into 0.0.

    def round_start(self, points: float) -> float:
        return self.round_estimate(points)

    def admit_answer(self, answer: Value) -> Self:
        if not isinstance(answer, float) or not abs(answer) < MAX_QUANTITY:
            raise Error(f"an estimate is a number below {MAX_QUANTITY:g} in size, not {literal(answer)}")
        return self

    def compute_metrics(self, predicted: Any, actual: Any) -> tuple[float | None, ...]:
        predicted = np.where(np.isnan(predicted), self.mean, predicted)
        mean_squared_error = float(((predicted - actual) ** 2).mean())
        variance = float(actual.var())
        r2 = 1 - mean_squared_error / variance if variance else None
        return r2, math.sqrt(mean_squared_error)

    def _task_fields(self) -> Record:
        return {"value": None, "deviation": self.deviation}

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        row = cls._find_task_row(records)
        if row is None:
            return None
        if not column.domain.numeric:
            raise ValueError("a quantity is a number")
        return cls.of(column, 0, 0, check_type(row["deviation"], float))._with_stored_totals(row)
