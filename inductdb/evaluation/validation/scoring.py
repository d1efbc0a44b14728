"""Runs a model once on labelled rows, into a temporary table that all the statistics of VALIDATE read.

weight       The row's sampling weight, or 1.
exposure     Its exposure, or 1.
actual       Its amount, or 1 for a case and 0 for another row. For classes, it is 1 if the row gets the right class.
expected     What the model expects `actual` to be. For classes, that is the training accuracy of the row's rule.
prediction   The estimate, or the training mean in place of none. For classes, it is 1 if the rarest class is predicted.
is_answered  Whether the model gives the row an answer.
label        The actual class. A duration has the column `duration` instead.
segment      The number of its group, if there are groups.
entity       A hash of its KEY, if the model has one.

Rules and trees add `rule`. A scorecard adds a flag for each line.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from inductdb.models import Predictor, Task
from inductdb.models.sql_writer import SqlWriter
from inductdb.models.tasks.estimate import Estimate
from inductdb.sql_text import Value, list_literal, literal, quoted
from inductdb.storage.engine import Engine

ALL_ROWS = "CAST(0 AS INTEGER)"  # SQL for the number of the one group that holds every row
SEGMENT = "segment"


@dataclass(frozen=True)
class ScoredRows:
    model: Predictor
    table: str
    engine: Engine
    has_entities: bool

    @property
    def line_flags(self) -> dict[int, str]:
        """The column that says whether a line applies, for each line after START. Only a scorecard has any."""
        return _line_flags(self.model)

    @property
    def rarer_rows_sql(self) -> str:
        """SQL for the rows that limit the evidence: the cases of a risk or its other rows, whichever are fewer."""
        target = self.model.target
        if not (target.predicts_number and target.values):
            return "count(*)"
        cases = "count_if(actual = 1)"
        return cases if "duration" in target.role_columns else f"least({cases}, count(*) - {cases})"

    @cached_property
    def n_rarer_rows(self) -> int:
        return int(self.engine.run(f"SELECT {self.rarer_rows_sql} FROM {self.table}")[0][0])

    @cached_property
    def n_rows(self) -> int:
        return int(self.engine.run(f"SELECT count(*) FROM {self.table}")[0][0])

    @cached_property
    def design_effect(self) -> float:
        """How many times larger a variance is because the errors of one entity's rows are alike (Kish)."""
        if not self.has_entities:
            return 1.0
        mean = f"(SELECT weighted_avg(actual - expected, weight) FROM {self.table})"
        [(effect,)] = self.engine.run(f"""
            SELECT sum(total * total) / nullif(sum(squares), 0)
            FROM (SELECT sum(error) AS total, sum(error * error) AS squares
                  FROM (SELECT entity, weight * (actual - expected - {mean}) AS error FROM {self.table})
                  GROUP BY entity)
        """)
        return max(float(effect or 1.0), 1.0)

    @cached_property
    def has_amounts(self) -> bool:
        """Whether the target is a quantity that is never negative, and is never predicted to be."""
        if self.model.target.values:
            return False
        [(lowest, total)] = self.engine.run(f"SELECT min(least(actual, expected)), sum(expected) FROM {self.table}")
        return bool(lowest >= 0 and total > 0)


def score(
    model: Predictor, rows: str, engine: Engine, *, key: Sequence[str] = (), segment: str | None = None, by_part: bool
) -> ScoredRows:
    """Score some labelled rows. `key` and `segment` are SQL for further columns of those rows."""
    target = model.target
    observed = target.observations()
    stored = {role: observed[role] for role in target.role_columns} | {"observed": observed["actual"]}
    if key:
        stored["entity"] = f"hash({', '.join(key)})"
    if segment:
        stored[SEGMENT] = segment
    if by_part:
        writer = SqlWriter(model.inputs)
        for number, flag in _line_flags(model).items():
            stored[flag] = f"({writer.condition(model.acting_conditions[number])}) IS TRUE"

    # The other columns are cheaper to compute in each query than to write and read.
    derived = {role: "CAST(1 AS DOUBLE)" for role in ("weight", "exposure") if role not in stored}
    if model.parts_overlap:
        stored["estimate"] = model.prediction(quoted)
        derived |= {"rule": "0"} | _estimate_columns(cast(Estimate, target), "estimate")
    else:
        stored["rule"] = model.deciding_part(quoted)
        if target.predicts_number:
            derived |= _estimate_columns(cast(Estimate, target), _by_rule(model.answers, "DOUBLE"))
        else:
            derived |= _class_columns(model)
    table = engine.temporary(f"SELECT {_select_list(stored)} FROM {rows}")
    return ScoredRows(model, f"(SELECT *, {_select_list(derived)} FROM {table})", engine, bool(key))


def _select_list(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in columns.items())


def rarest_class(target: Task) -> Value:
    return target.values[target.rows.index(min(target.rows))]


def _estimate_columns(target: Estimate, estimate: str) -> dict[str, str]:
    prediction = target.or_training_mean(estimate)
    return {
        "actual": "observed",
        "prediction": prediction,
        "expected": f"{prediction} * exposure",
        "is_answered": f"{estimate} IS NOT NULL",
    }


def _class_columns(model: Predictor) -> dict[str, str]:
    target = model.target
    answer = _by_rule(model.answers, target.domain.value)
    confidences: dict[int, Value | None] = {
        leaf.number: target.probabilities(leaf)[target.values.index(leaf.label)]
        for leaf in model.leaves
        if leaf.label is not None
    }
    return {
        "label": "observed",
        "actual": f"CAST(({answer} = observed) IS TRUE AS DOUBLE)",
        "prediction": f"CAST(({answer} = {literal(rarest_class(target))}) IS TRUE AS DOUBLE)",
        "expected": f"coalesce({_by_rule(confidences, 'DOUBLE')}, 0)",
        "is_answered": f"{answer} IS NOT NULL",
    }


def _by_rule(values: dict[int, Value | None], sql_type: str) -> str:
    in_order = (values.get(number) for number in range(1, max(values, default=0) + 1))
    return f"list_extract({list_literal(in_order, sql_type)}, rule)"


def _line_flags(model: Predictor) -> dict[int, str]:
    return {number: f"line_{number}" for number in range(1, model.size)} if model.parts_overlap else {}
