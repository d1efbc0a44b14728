"""How likely is one value of the target? All others are its opposite."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, typed
from inductdb.models.spelling import Value, identifier, literal, plain
from inductdb.models.tasks.estimate import Estimate, decimals_for
from inductdb.models.tasks.estimate_measures import RISK_MEASURES
from inductdb.wording import how_many, one_line

PRIOR_ROWS = 10  # at the overall rate, added to a rule's own; more keep small rules further from 0 and 1
POINTS_TO_DOUBLE = 20  # the odds; 0 points are even odds
_DIGITS = 2  # of a risk, or of what it lacks to 1


@dataclass(frozen=True)
class Risk(Estimate):
    """Its one legal value is the one in question. Its strata are the rows without that value, and those with it."""

    noun = "risk"
    loss = "logistic"
    points_per_unit = POINTS_TO_DOUBLE / math.log(2)
    has_whole_points = True
    prior_rows = PRIOR_ROWS
    measures = RISK_MEASURES
    trial_figures = ("auc", "log_loss")
    max_points = 1000 * POINTS_TO_DOUBLE
    points_to_double = POINTS_TO_DOUBLE

    @classmethod
    def of(cls, column: Attribute, value: Value, rows: int, cases: int) -> Self:
        return cls(column.name, column.type, True, (value,), (rows - cases, cases), (1.0, 1.0))

    @property
    def value(self) -> Value:
        return self.values[0]

    @property
    def mean(self) -> float:
        return self.rows[1] / max(sum(self.rows), 1)

    def of_rows(self, rows: int, mean: float) -> Self:
        return replace(self, rows=(rows - round(rows * mean), round(rows * mean)))

    @property
    def title(self) -> str:
        return f"the risk of {identifier(self.name)} = {literal(self.value)}"

    @property
    def only_value(self) -> str | None:
        return None if self.rows[0] else f"class, {literal(self.value)}"

    def actual(self, column: str) -> str:
        return f"CAST({self.stratum(column)} AS DOUBLE)"

    def stratum(self, column: str) -> str:
        return f"CAST({self.read(column)} = {literal(self.value)} AS INTEGER)"

    def as_risk(self, value: Value) -> tuple[Self, Callable[[Node], float]]:
        if value != self.value:
            raise Error(f"the model estimates {self.title}, not that of {literal(value)}")
        return self, lambda node: typed(node.label, float)

    def tally_query(self, keys: str, relation: str) -> str:
        return f"SELECT {keys}, 0 AS exponent, count_if(actual = 1), count(*) FROM {relation} GROUP BY {keys}"

    def describe(self, node: Node) -> str:
        return "not counted" if node.counts is None else self.describe_rows(node.counts)

    def describe_rows(self, counts: Counts) -> str:
        rows, rate = counts
        return one_line(
            f"{how_many(rows, 'row')}, {round(rows * rate):,} {literal(self.value)}"
        )  # it stands in comments

    def best_answer(self, counts: Counts) -> float:
        rows, rate = counts
        overall = (self.rows[1] + 0.5) / (sum(self.rows) + 1)  # never 0 or 1
        return self.shortened((rows * rate + PRIOR_ROWS * overall) / (rows + PRIOR_ROWS))

    def shortened(self, estimate: float) -> float:
        nearest_end = min(estimate, 1 - estimate)
        return round(estimate, decimals_for(nearest_end, _DIGITS)) if nearest_end > 0 else estimate

    def points_for(self, estimate: float) -> float:
        return float(round(POINTS_TO_DOUBLE * math.log2(estimate / (1 - estimate))))

    def estimate_of(self, points: Any) -> Any:
        return 1 / (1 + 2.0 ** (-points / POINTS_TO_DOUBLE))

    def estimate_sql(self, points: str, power: str = "POWER") -> str:
        return f"1 / (1 + {power}(2, -{points} / {POINTS_TO_DOUBLE}))"

    def admitting(self, answer: Value) -> Self:
        if not 0 <= typed(answer, float) <= 1:
            raise Error(f"a risk is a number from 0 to 1, not {literal(answer)}")
        return self

    def judge(self, predicted: Any, actual: Any) -> tuple[float | None, ...]:
        predicted = np.where(np.isnan(predicted), self.mean, predicted)
        groups = np.unique(predicted, return_inverse=True)[1]
        cases, others = np.bincount(groups, actual), np.bincount(groups, 1 - actual)
        pairs = cases.sum() * others.sum()
        auc = float((cases * (others.cumsum() - others / 2)).sum() / pairs) if pairs else None
        chances = np.where(actual == 1, predicted, 1 - predicted).clip(
            sys.float_info.epsilon, 1 - sys.float_info.epsilon
        )
        return auc, float(-np.log(chances).mean())

    def _own_record(self) -> Record:
        return {"value": plain(self.value), "deviation": None}

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        if (row := cls._stored(records)) is None:
            return None
        return cls.of(column, column.coerce(typed(row["value"], str)), 0, 0)._as_stored(row)
