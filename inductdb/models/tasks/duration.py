"""A time to an event: the chance that the event happens within a horizon, from rows that were watched for a while."""

from dataclasses import dataclass, field
from typing import Any

from inductdb.models.attributes import Attribute
from inductdb.models.card_forms import LogHazard
from inductdb.models.node import Counts
from inductdb.models.records import Record, check_type
from inductdb.models.tasks.estimate_measures import DURATION_MEASURES
from inductdb.models.tasks.risk import Risk
from inductdb.models.tasks.survival import concordance, kaplan_meier, kaplan_meier_sql
from inductdb.models.tasks.task import Observations
from inductdb.sql_text import identifier, literal
from inductdb.wording import how_many, percent


@dataclass(frozen=True)
class Duration(Risk):
    """The cases are the rows whose event was seen. The mean of some rows is their Kaplan-Meier estimate."""

    noun = "duration"
    card_forms = (LogHazard,)
    measures = DURATION_MEASURES
    metric_names = ("concordance",)
    has_additive_statistics = False

    duration_column: Attribute = field(kw_only=True)
    horizon: float = field(kw_only=True)

    @property
    def role_columns(self) -> dict[str, Attribute]:
        return super().role_columns | {"duration": self.duration_column}

    @property
    def role_clauses(self) -> list[str]:
        return [*super().role_clauses, f"HORIZON {literal(self.horizon)}"]

    @property
    def title(self) -> str:
        return f"{super().title} by {identifier(self.duration_column.name)} {literal(self.horizon)}"

    @property
    def answer_noun(self) -> str:
        return Risk.noun

    @property
    def question(self) -> tuple[object, ...]:
        return *self.values, self.horizon

    @property
    def is_constant(self) -> bool:
        return not self.rows[1]

    @property
    def constant_value_text(self) -> str | None:
        """Rows that all have the event still differ in when they have it."""
        return None

    def statistics_query(self, keys: str, relation: str) -> str:
        rows = f"(SELECT {keys}, duration, actual = 1 AS is_event, 1 AS n, weight FROM {relation})"
        estimates = kaplan_meier_sql(rows, keys, self.horizon)
        return f"SELECT {keys}, 0, mean * weight, 0, weight, events, n FROM ({estimates})"

    def describe_counts(self, counts: Counts) -> str:
        rows, chance, _, events = counts
        return f"{how_many(rows, 'row')}, {how_many(events, 'event')}, {percent(chance)} by {literal(self.horizon)}"

    def mean_of(self, observed: Observations) -> float:
        return kaplan_meier(observed.durations, observed.actual, observed.weights, self.horizon)

    @property
    def _outcome_keys(self) -> list[str]:
        return [*super()._outcome_keys, "actual"]

    def pool_outcomes(self, outcomes: str, key: str) -> str:
        """The effective rows are those that give a share the variance that Greenwood's formula gives this estimate.

        The mean is unknown, and so NULL, if the row that was watched longest left before the horizon without the event.
        """
        rows = f"(SELECT {key}, duration, mean = 1 AS is_event, n, weight FROM {outcomes})"
        totals = f"""
            SELECT {key}, sum(weight * prediction) / sum(weight) AS prediction, min(prediction) AS lowest,
                   max(prediction) AS highest, sum(squared_weight) / sum(weight) AS weight_of_a_row,
                   max(duration) < {literal(self.horizon)}
                       AND max(duration) FILTER (mean = 0) = max(duration) AS is_cut_short
            FROM {outcomes} GROUP BY {key}
        """
        return f"""
            SELECT {key}, n, weight, weight AS size, if(is_cut_short, NULL, mean) AS mean,
                   prediction, lowest, highest, events,
                   if(is_cut_short, NULL, coalesce(mean * (1 - mean) / nullif(variance, 0), weight) / weight_of_a_row)
                       AS effective_rows
            FROM ({kaplan_meier_sql(rows, key, self.horizon)}) JOIN ({totals}) USING ({key})
        """

    def compute_metrics(self, predicted: Any, observed: Observations) -> tuple[float | None, ...]:
        return (concordance(self._or_mean(predicted), observed.durations, observed.actual, observed.weights),)

    def _role_numbers(self, role: str) -> list[float]:
        return [self.horizon] if role == "duration" else []

    @classmethod
    def _fields_from(cls, roles: dict[str, Record]) -> dict[str, Any]:
        [horizon] = roles["duration"]["numbers"]
        if not check_type(horizon, float) > 0:
            raise ValueError("a horizon is above 0")
        return {"duration_column": cls._read_role_column(roles["duration"]), "horizon": float(horizon)}
