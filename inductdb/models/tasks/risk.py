"""A risk: the probability that the target has one particular value. The rows that have it are called cases."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from inductdb.arrays import Floats
from inductdb.errors import Error
from inductdb.models.attributes import Attribute, Domain
from inductdb.models.card_forms import CardForm, LogOdds, Scale
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, check_type
from inductdb.models.tasks.estimate import Estimate, MeanCounts, decimals_for
from inductdb.models.tasks.estimate_measures import EFFECTIVE_ROWS_OF_A_SHARE, RISK_MEASURES, pool_means
from inductdb.models.tasks.task import Observations
from inductdb.sql_text import Value, identifier, literal, plain
from inductdb.wording import how_many, one_line, percent

PRIOR_ROWS = 10  # imaginary rows at the overall rate that join a rule's own, to keep small rules away from 0 and 1
_SIGNIFICANT_DIGITS = 2


@dataclass(frozen=True)
class Risk(Estimate):
    """`values` holds only the value whose risk is asked. Stratum 1 is the cases, and stratum 0 all other rows."""

    noun = "risk"
    card_forms: ClassVar[tuple[type[CardForm], ...]] = LogOdds, Scale
    measures = RISK_MEASURES
    metric_names: ClassVar[tuple[str, ...]] = ("auc", "log_loss")
    prior_rows = PRIOR_ROWS

    @classmethod
    def of(cls, column: Attribute, value: Value, rows: int, cases: int, **fields: Any) -> Self:
        risk = cls(column.name, column.type, nominal=True, values=(value,), weights=(1.0, 1.0), **fields)
        return risk.with_totals(risk.counts_of(rows, cases / max(rows, 1)))

    @property
    def value(self) -> Value:
        return self.values[0]

    @property
    def mean(self) -> float:
        return self.average if self.role_columns else self.rows[1] / max(sum(self.rows), 1)

    def weighted_by(self, column: Attribute) -> Self:
        return replace(self, weight_column=column, average=self.mean)

    def with_totals(self, counts: MeanCounts) -> Self:
        return replace(self, rows=(counts.rows - counts.cases, counts.cases), average=counts.mean)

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

    def describe(self, node: Node) -> str:
        return "not counted" if node.counts is None else self.describe_counts(node.counts)

    def describe_counts(self, counts: Counts) -> str:
        rows, rate, _, cases = counts
        by_weight = f", {percent(rate)} by weight" if self.weight_column else ""
        # The text goes into comments, which a line break in the value would end.
        return one_line(f"{how_many(rows, 'row')}, {cases:,} {self.case_text}{by_weight}")

    @property
    def case_text(self) -> str:
        """What follows a number of cases. A value that is not text would mean nothing without its column."""
        value = literal(self.value)
        return value if self.domain is Domain.TEXT else f"with {identifier(self.name)} = {value}"

    def best_answer(self, counts: Counts) -> float:
        """Return the rate of cases, shrunk towards the overall rate."""
        rows, rate, *_ = counts
        prior = (self.mean * sum(self.rows) + 0.5) / (sum(self.rows) + 1)  # never 0 or 1
        return self.round_estimate((rows * rate + PRIOR_ROWS * prior) / (rows + PRIOR_ROWS))

    def round_estimate(self, estimate: float) -> float:
        """Round to two significant digits of the distance from 0 or from 1, whichever is nearer."""
        distance = min(estimate, 1 - estimate)
        return round(estimate, decimals_for(distance, _SIGNIFICANT_DIGITS)) if distance > 0 else estimate

    def admit_answer(self, answer: Value) -> Self:
        if not 0 <= check_type(answer, float) <= 1:
            raise Error(f"a risk is a number from 0 to 1, not {literal(answer)}")
        return self

    def pool_outcomes(self, outcomes: str, key: str) -> str:
        if not self.weight_column:
            return super().pool_outcomes(outcomes, key)
        return pool_means(outcomes, key, EFFECTIVE_ROWS_OF_A_SHARE)

    def compute_metrics(self, predicted: Any, observed: Observations) -> tuple[float | None, ...]:
        predicted = self._or_mean(predicted)
        return _auc(predicted, observed), _log_loss(predicted, observed)

    def _task_fields(self) -> Record:
        return {"value": plain(self.value), "deviation": None}

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        row = cls._find_task_row(records)
        if row is None:
            return None
        value = column.coerce(check_type(row["value"], str))
        return cls.of(column, value, 0, 0, **cls._fields_from(cls._roles_in(records)))._with_stored_totals(row, records)


def _auc(predicted: Floats, observed: Observations) -> float | None:
    """Return the share of pairs of a case and another row in which the case ranks higher. A tie counts half."""
    _, ranks = np.unique(predicted, return_inverse=True)
    cases = np.bincount(ranks, observed.weights * observed.actual)
    others = np.bincount(ranks, observed.weights * (1 - observed.actual))
    n_pairs = cases.sum() * others.sum()
    if not n_pairs:
        return None
    others_below = others.cumsum() - others / 2
    return float((cases * others_below).sum() / n_pairs)


def _log_loss(predicted: Floats, observed: Observations) -> float:
    epsilon = sys.float_info.epsilon
    probability_of_actual = np.where(observed.actual == 1, predicted, 1 - predicted).clip(epsilon, 1 - epsilon)
    return float(np.average(-np.log(probability_of_actual), weights=observed.weights))
