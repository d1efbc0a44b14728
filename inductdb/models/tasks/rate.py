"""A rate: an amount for each unit of exposure, such as claims for each year insured."""

from dataclasses import dataclass, field
from typing import Any

from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts
from inductdb.models.records import Record
from inductdb.models.tasks.estimate_measures import RATE_MEASURES, pool_means
from inductdb.models.tasks.quantity import Quantity
from inductdb.models.tasks.task import Observations
from inductdb.sql_text import identifier, literal, quoted
from inductdb.wording import how_many

_SIGNIFICANT_DIGITS = 3


@dataclass(frozen=True)
class Rate(Quantity):
    """The mean of some rows is their total amount over their total exposure.

    In SQL, `actual` is a row's amount. In arrays it is the amount for one unit, so that it is what a model predicts.
    """

    noun = "rate"
    measures = RATE_MEASURES
    prior_rows = 10  # so that a rule without a claim is not priced at 0

    exposure_column: Attribute = field(kw_only=True)

    @property
    def role_columns(self) -> dict[str, Attribute]:
        return super().role_columns | {"exposure": self.exposure_column}

    @property
    def title(self) -> str:
        return f"{identifier(self.name)} per {identifier(self.exposure_column.name)}"

    def predicted_value(self) -> str:
        return f"{super().predicted_value()} / CAST({quoted(self.exposure_column.name)} AS DOUBLE)"

    @property
    def _expected(self) -> str:
        return "prediction * exposure"

    @property
    def _row_size(self) -> str:
        return "weight * exposure"

    def describe_counts(self, counts: Counts) -> str:
        return f"{how_many(counts[0], 'row')}, rate {literal(self.round_estimate(counts[1]))}"

    def best_answer(self, counts: Counts) -> float:
        """Return the rate, shrunk a little towards the overall rate."""
        rows, rate, *_ = counts
        return self.round_estimate((rows * rate + self.prior_rows * self.mean) / (rows + self.prior_rows))

    def round_estimate(self, estimate: float) -> float:
        return float(f"{estimate:.{_SIGNIFICANT_DIGITS}g}") + 0.0

    def pool_outcomes(self, outcomes: str, key: str) -> str:
        per_unit = f"""(
            SELECT * REPLACE (mean / exposure AS mean, variance / pow(exposure, 2) AS variance,
                              size * exposure AS size) FROM {outcomes}
        )"""
        return pool_means(per_unit, key)

    def compute_metrics(self, predicted: Any, observed: Observations) -> tuple[float | None, ...]:
        amounts = observed._replace(actual=observed.actual * observed.exposures)
        return super().compute_metrics(self._or_mean(predicted) * observed.exposures, amounts)

    @classmethod
    def _fields_from(cls, roles: dict[str, Record]) -> dict[str, Any]:
        return {"exposure_column": cls._read_role_column(roles["exposure"])}
