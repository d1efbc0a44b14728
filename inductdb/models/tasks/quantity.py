"""How much? A rule answers with the mean of its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, typed
from inductdb.models.spelling import Value, identifier, literal
from inductdb.models.tasks.estimate import Estimate, decimals_for
from inductdb.models.tasks.estimate_measures import QUANTITY_MEASURES
from inductdb.models.tasks.task import Task
from inductdb.wording import how_many

LARGEST = 1e150  # past this a square would overflow, so such a value counts as missing, like an infinite one
_DIGITS = 2  # of the target's deviation; an estimate has the same decimal places, and at least as many digits


def amount(column: str) -> str:
    """SQL for a column as a quantity."""
    number = f"CAST({column} AS DOUBLE)"
    return f"CASE WHEN abs({number}) < {LARGEST} THEN {number} END"


@dataclass(frozen=True)
class Quantity(Estimate):
    """All its rows are one stratum."""

    noun = "quantity"
    loss = "squared"
    known = "a number"
    measures = QUANTITY_MEASURES
    trial_figures = ("r2", "rmse")
    max_points = LARGEST

    average: float = 0.0
    deviation: float = 0.0

    @classmethod
    def of(cls, column: Attribute, rows: int, mean: float, deviation: float) -> Self:
        # DuckDB's last digits vary from run to run, and only the first say how finely to estimate.
        return cls(column.name, column.type, False, (), (rows,), (1.0,), mean, float(f"{deviation:.3g}"))

    @property
    def mean(self) -> float:
        return self.average

    def of_rows(self, rows: int, mean: float) -> Self:
        return replace(self, rows=(rows,), average=mean)

    @property
    def only_value(self) -> str | None:
        return None if self.deviation else f"value, {literal(self.usual_answer)}"

    def read(self, column: str, *, exact: bool = False) -> str:
        return amount(column)

    def stratum(self, column: str) -> str:
        return "0"

    def as_risk(self, value: Value) -> tuple[Task, Callable[[Node], float]]:
        raise Error(f"the model estimates the quantity {identifier(self.name)}, and no risk")

    def tally_query(self, keys: str, relation: str) -> str:
        # A sum of DOUBLEs depends on their order. Among numbers of one magnitude, it can be a sum of whole numbers.
        exponent = "CAST(floor(log2(greatest(abs(actual), 1e-280))) AS INTEGER) - 58"
        scaled = f"(SELECT *, {exponent} AS exponent FROM {relation})"
        total = "sum(CAST(actual * pow(2, -exponent) AS BIGINT))"
        return f"SELECT {keys}, exponent, {total}, count(*) FROM {scaled} GROUP BY {keys}, exponent"

    def describe(self, node: Node) -> str:
        if node.counts is None:
            return "not counted"
        is_their_mean = not self.total(node.counts) or self.best_answer(node.counts) == node.label
        return how_many(self.total(node.counts), "row") if is_their_mean else self.describe_rows(node.counts)

    def describe_rows(self, counts: Counts) -> str:
        return f"{how_many(counts[0], 'row')}, mean {literal(self.best_answer(counts))}"

    def best_answer(self, counts: Counts) -> float:
        rows, mean = counts
        return self.shortened(mean if rows else self.mean)

    def shortened(self, estimate: float) -> float:
        if not estimate or not self.deviation:
            return float(f"{estimate:.12g}")
        coarse = decimals_for(self.deviation, _DIGITS)
        return round(estimate, min(max(coarse, decimals_for(estimate, _DIGITS)), coarse + 3)) + 0.0

    def admitting(self, answer: Value) -> Self:
        if not isinstance(answer, float) or not abs(answer) < LARGEST:
            raise Error(f"an estimate is a number below {LARGEST:g} in size, not {literal(answer)}")
        return self

    def judge(self, predicted: Any, actual: Any) -> tuple[float | None, ...]:
        predicted = np.where(np.isnan(predicted), self.mean, predicted)
        squared, variance = float(((predicted - actual) ** 2).mean()), float(actual.var())
        return 1 - squared / variance if variance else None, math.sqrt(squared)

    def _own_record(self) -> Record:
        return {"value": None, "deviation": self.deviation}

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        if (row := cls._stored(records)) is None:
            return None
        if not column.domain.numeric:
            raise ValueError("a quantity is a number")
        return cls.of(column, 0, 0, typed(row["deviation"], float))._as_stored(row)
