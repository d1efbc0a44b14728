"""Regression: the target is a number, and a rule answers with the mean of its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.card_forms import MAX_QUANTITY, Product, Sum
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, check_type
from inductdb.models.tasks.estimate import Estimate, MeanCounts, decimals_for
from inductdb.models.tasks.estimate_measures import QUANTITY_MEASURES
from inductdb.models.tasks.task import Observations, Task
from inductdb.sql_text import Value, identifier, literal
from inductdb.wording import how_many

_SIGNIFICANT_DIGITS = 2
_MAX_EXTRA_DECIMALS = 3  # that an estimate near 0 gets, beyond those of the standard deviation


def quantity_sql(column: str) -> str:
    """Return SQL that reads a column as a quantity: a DOUBLE, or NULL if it is NaN, or too large to square."""
    number = f"CAST({column} AS DOUBLE)"
    return f"CASE WHEN abs({number}) < {MAX_QUANTITY} THEN {number} END"


@dataclass(frozen=True)
class Quantity(Estimate):
    """All the rows form one stratum. `deviation` is the training rows' standard deviation.

    A row with one of the `special` codes counts as having no value.
    """

    noun = "quantity"
    required_value = "a number"
    card_forms = Sum, Product
    measures = QUANTITY_MEASURES
    metric_names = ("r2", "rmse")

    deviation: float = 0.0

    @classmethod
    def of(cls, column: Attribute, rows: int, mean: float, deviation: float, **fields: Any) -> Self:
        task = cls(
            column.name, column.type, rows=(rows,), weights=(1.0,), average=mean, special=column.special, **fields
        )
        return task.with_deviation(deviation)

    def with_deviation(self, deviation: float) -> Self:
        # DuckDB's last digits vary from run to run, and only the first ones decide how estimates are rounded.
        return replace(self, deviation=float(f"{deviation:.3g}"))

    def with_totals(self, counts: MeanCounts) -> Self:
        return replace(self, rows=(counts.rows,), average=counts.mean)

    @property
    def is_constant(self) -> bool:
        return not self.deviation

    @property
    def constant_value_text(self) -> str | None:
        return f"value, {literal(self.baseline_answer)}" if self.is_constant else None

    def read(self, column: str, *, exact: bool = False) -> str:
        return self.without_special(quantity_sql(column))

    def stratum(self, column: str) -> str:
        return "0"

    def as_risk(self, value: Value) -> tuple[Task, Callable[[Node], float]]:
        raise Error(f"the model estimates the quantity {identifier(self.name)}, and no risk")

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
        rows, mean, *_ = counts
        return self.round_estimate(mean if rows else self.mean)

    def round_estimate(self, estimate: float) -> float:
        """Round to the decimal places that show two digits of the standard deviation, or of a smaller estimate."""
        if not estimate or not self.deviation:
            return float(f"{estimate:.12g}")
        min_decimals = decimals_for(self.deviation, _SIGNIFICANT_DIGITS)
        decimals = max(min_decimals, decimals_for(estimate, _SIGNIFICANT_DIGITS))
        decimals = min(decimals, min_decimals + _MAX_EXTRA_DECIMALS)
        return round(estimate, decimals) + 0.0  # Adding zero turns -0.0 into 0.0.

    def admit_answer(self, answer: Value) -> Self:
        if not isinstance(answer, float) or not abs(answer) < MAX_QUANTITY:
            raise Error(f"an estimate is a number below {MAX_QUANTITY:g} in size, not {literal(answer)}")
        return self

    def compute_metrics(self, predicted: Any, observed: Observations) -> tuple[float | None, ...]:
        actual, weights = observed.actual, observed.weights
        mean_squared_error = float(np.average((self._or_mean(predicted) - actual) ** 2, weights=weights))
        deviations = actual - np.average(actual, weights=weights)
        variance = float(np.average(deviations**2, weights=weights)) if np.ptp(actual) else 0.0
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
        fields = cls._fields_from(cls._roles_in(records))
        return cls.of(column, 0, 0, check_type(row["deviation"], float), **fields)._with_stored_totals(row, records)
