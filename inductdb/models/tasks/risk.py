"""A risk: the probability that the target has one particular value. The rows that have it are called cases."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from inductdb.arrays import Floats
from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, check_type
from inductdb.models.sql_text import Value, identifier, literal, plain
from inductdb.models.tasks.estimate import Estimate, decimals_for
from inductdb.models.tasks.estimate_measures import RISK_MEASURES
from inductdb.wording import how_many, one_line

PRIOR_ROWS = 10  # imaginary rows at the overall rate that join a rule's own, to keep small rules away from 0 and 1
POINTS_TO_DOUBLE = 20  # the points that double the odds; 0 points are even odds
_SIGNIFICANT_DIGITS = 2


@dataclass(frozen=True)
class Risk(Estimate):
    """`values` holds only the value whose risk is asked. Stratum 1 is the cases, and stratum 0 all other rows."""

    noun = "risk"
    loss = "logistic"
    measures = RISK_MEASURES
    metric_names = ("auc", "log_loss")
    prior_rows = PRIOR_ROWS
    points_per_unit = POINTS_TO_DOUBLE / math.log(2)  # The linear predictor is the natural logarithm of the odds.
    has_whole_points = True
    max_points = 1000 * POINTS_TO_DOUBLE
    points_to_double = POINTS_TO_DOUBLE

    @classmethod
    def of(cls, column: Attribute, value: Value, rows: int, cases: int) -> Self:
        return cls(
            column.name, column.type, nominal=True, values=(value,), rows=(rows - cases, cases), weights=(1.0, 1.0)
        )

    @property
    def value(self) -> Value:
        return self.values[0]

    @property
    def mean(self) -> float:
        return self.rows[1] / max(sum(self.rows), 1)

    def with_totals(self, rows: int, mean: float) -> Self:
        cases = round(rows * mean)
        return replace(self, rows=(rows - cases, cases))

    @property
    def title(self) -> str:
        return f"the risk of {identifier(self.name)} = {literal(self.value)}"

    @property
    def constant_value_text(self) -> str | None:
        return None if self.rows[0] else f"class, {literal(self.value)}"

    def actual(self, column: str) -> str:
        return f"CAST({self.stratum(column)} AS DOUBLE)"

    def stratum(self, column: str) -> str:
        return f"CAST({self.read(column)} = {literal(self.value)} AS INTEGER)"

    def as_risk(self, value: Value) -> tuple[Self, Callable[[Node], float]]:
        if value != self.value:
            raise Error(f"the model estimates {self.title}, not that of {literal(value)}")
        return self, lambda node: check_type(node.label, float)

    def statistics_query(self, keys: str, relation: str) -> str:
        return f"SELECT {keys}, 0 AS exponent, count_if(actual = 1), count(*) FROM {relation} GROUP BY {keys}"

    def describe(self, node: Node) -> str:
        return "not counted" if node.counts is None else self.describe_counts(node.counts)

    def describe_counts(self, counts: Counts) -> str:
        rows, rate = counts
        # The text goes into comments, which a line break in the value would end.
        return one_line(f"{how_many(rows, 'row')}, {round(rows * rate):,} {literal(self.value)}")

    def best_answer(self, counts: Counts) -> float:
        """Return the rate of cases, shrunk towards the overall rate."""
        rows, rate = counts
        prior = (self.rows[1] + 0.5) / (sum(self.rows) + 1)  # never 0 or 1
        return self.round_estimate((rows * rate + PRIOR_ROWS * prior) / (rows + PRIOR_ROWS))

    def round_estimate(self, estimate: float) -> float:
        """Round to two significant digits of the distance from 0 or from 1, whichever is nearer."""
        distance = min(estimate, 1 - estimate)
        return round(estimate, decimals_for(distance, _SIGNIFICANT_DIGITS)) if distance > 0 else estimate

    def round_start(self, points: float) -> float:
        return float(round(points))

    def points_for(self, estimate: float) -> float:
        return self.round_start(POINTS_TO_DOUBLE * math.log2(estimate / (1 - estimate)))

    def estimate_of(self, points: Any) -> Any:
        return 1 / (1 + 2.0 ** (-points / POINTS_TO_DOUBLE))

    def estimate_sql(self, points: str, power: str = "POWER") -> str:
        return f"1 / (1 + {power}(2, -{points} / {POINTS_TO_DOUBLE}))"

    def admit_answer(self, answer: Value) -> Self:
        if not 0 <= check_type(answer, float) <= 1:
            raise Error(f"a risk is a number from 0 to 1, not {literal(answer)}")
        return self

    def compute_metrics(self, predicted: Any, actual: Any) -> tuple[float | None, ...]:
        predicted = np.where(np.isnan(predicted), self.mean, predicted)
        return _auc(predicted, actual), _log_loss(predicted, actual)

    def _task_fields(self) -> Record:
        return {"value": plain(self.value), "deviation": None}

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        row = cls._find_task_row(records)
        if row is None:
            return None
        return cls.of(column, column.coerce(check_type(row["value"], str)), 0, 0)._with_stored_totals(row)


def _auc(predicted: Floats, actual: Floats) -> float | None:
    """Return the share of pairs of a case and another row in which the case ranks higher. A tie counts half."""
    _, ranks = np.unique(predicted, return_inverse=True)
    cases, others = np.bincount(ranks, actual), np.bincount(ranks, 1 - actual)
    n_pairs = cases.sum() * others.sum()
    if not n_pairs:
        return None
    others_below = others.cumsum() - others / 2
    return float((cases * others_below).sum() / n_pairs)


def _log_loss(predicted: Floats, actual: Floats) -> float:
    epsilon = sys.float_info.epsilon
    probability_of_actual = np.where(actual == 1, predicted, 1 - predicted).clip(epsilon, 1 - epsilon)
    return float(-np.log(probability_of_actual).mean())
