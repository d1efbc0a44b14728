"""Classification: a rule counts its training rows of each class, and answers with one of the classes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats
from inductdb.errors import Error
from inductdb.models.attributes import Attribute, Domain
from inductdb.models.node import Counts, Node
from inductdb.models.records import MAX_ROWS, Record, Records, check_type, read_row_count, read_row_counts, read_weights
from inductdb.models.tasks.class_measures import MEASURES
from inductdb.models.tasks.exact_sums import exact_sum, exponent_sql, scaled_sql
from inductdb.models.tasks.risk import PRIOR_ROWS, Risk
from inductdb.models.tasks.task import ALL_ROWS, Observations, StatisticsRows, Task
from inductdb.sql_text import Value, identifier, literal, plain
from inductdb.wording import listed


class WeightedRows(tuple[int, ...]):
    """The counts under WEIGHTED BY: the rows of each class as usual, and beside them each class's total weight.

    The weights are scaled so that the average training row weighs 1.
    """

    weights: tuple[float, ...]

    def __new__(cls, rows: Iterable[int], weights: Iterable[float] = ()) -> Self:
        counts = super().__new__(cls, rows)
        counts.weights = tuple(weights)
        return counts


def by_weight(counts: Counts) -> tuple[float, ...]:
    """Return the total weight of each class in some counts, from which shares and majorities are taken."""
    return counts.weights if isinstance(counts, WeightedRows) else counts


@dataclass(frozen=True)
class Classification(Task):
    """The classes are the `values` and the strata. A class's weight is the cost of getting one of its rows wrong.

    Under WEIGHTED BY, `weighted_rows` has the total sampling weight of each class.
    """

    noun = "class"
    predicts_number = False
    tables = MappingProxyType({"classes": ("position",)})
    details = ("confidence",)
    measures = MEASURES
    metric_names = ("error", "unknown")

    weighted_rows: tuple[float, ...] = field(default=(), kw_only=True)

    @classmethod
    def of(cls, column: Attribute, rows: Mapping[Value, int]) -> Self:
        """Return the task for a column, given the number of rows of each class."""
        return cls(
            column.name,
            column.type,
            nominal=True,
            values=tuple(rows),
            rows=tuple(rows.values()),
            weights=(1.0,) * len(rows),
        )

    def with_classes(self, classes: Iterable[Value]) -> Self:
        """Return this task with any new classes added after the known ones."""
        new = tuple(dict.fromkeys(label for label in classes if label not in self.values))
        task = replace(self, values=self.values + new, weights=self.weights + (1.0,) * len(new))
        return task._with_totals(task.pad(self.training_counts))

    def _with_totals(self, counts: Counts) -> Self:
        return replace(self, rows=tuple(counts), weighted_rows=by_weight(counts) if self.weight_column else ())

    @property
    def constant_value_text(self) -> str | None:
        return f"class, {literal(self.values[0])}" if len(self.values) == 1 else None

    def as_risk(self, value: Value) -> tuple[Task, Callable[[Node], float]]:
        index = self.values.index(value)
        risk = Risk.of(self, value, sum(self.rows), self.rows[index], weight_column=self.weight_column)
        class_weights = by_weight(self.training_counts)
        risk = replace(risk, average=class_weights[index] / (sum(class_weights) or 1))

        def probability(node: Node) -> float:
            share = self._share(node, index)
            return float(node.label == value) if share is None else share

        return risk, probability

    # The counts of a rule

    def _counts_of(self, rows: Iterable[int], weights: Iterable[float]) -> Counts:
        return WeightedRows(rows, map(float, weights)) if self.weight_column else tuple(rows)

    @property
    def empty_counts(self) -> Counts:
        return self.pad(())

    @property
    def training_counts(self) -> Counts:
        return self._counts_of(self.rows, self.weighted_rows or self.rows)

    def pad(self, counts: Counts) -> Counts:
        zeros = (0,) * (len(self.values) - len(counts))
        return self._counts_of((*counts, *zeros), (*by_weight(counts), *zeros))

    def total(self, counts: Counts) -> int:
        return int(sum(counts))

    def pool_counts(self, parts: Sequence[Counts]) -> Counts:
        return self._counts_of(map(sum, zip(*parts, strict=True)), map(sum, zip(*map(by_weight, parts), strict=True)))

    def statistics_query(self, keys: str, relation: str) -> str:
        """After the keys come a class, the exact sum of its weights, and its rows."""
        if not self.weight_column:
            return (
                f"SELECT {keys}, actual, 0, count(*), count(*) FROM {relation} GROUP BY {keys}, actual ORDER BY ALL ASC"
            )
        return f"""
            SELECT {keys}, actual, exponent, sum({scaled_sql("weight", "exponent")}), count(*)
            FROM (SELECT *, {exponent_sql("weight")} AS exponent FROM {relation}) GROUP BY ALL ORDER BY ALL ASC
        """

    def statistics(self, rows: StatisticsRows) -> tuple[Self, dict[int, Counts]]:
        groups: list[tuple[Any, ...]] = [(number, self.coerce(label), *sums) for number, label, *sums in rows]
        task = self.with_classes(label for _, label, *_ in groups)
        class_index = {label: index for index, label in enumerate(task.values)}
        numbers = {None, *(number for number, *_ in groups)}  # None stands for all the nodes together
        class_rows = {number: [0] * len(task.values) for number in numbers}
        class_weights: dict[int | None, list[int | Fraction]] = {number: [0] * len(task.values) for number in numbers}
        for number, label, exponent, scaled_weight, n_rows in groups:
            for owner in (number, None):
                class_rows[owner][class_index[label]] += n_rows
                if self.weight_column:
                    class_weights[owner][class_index[label]] += exact_sum(scaled_weight, exponent)
        scale = Fraction(sum(class_rows[None]), sum(class_weights[None]) or 1)

        def counts_of(number: int | None) -> Counts:
            return task._counts_of(class_rows[number], (float(weight * scale) for weight in class_weights[number]))

        return task._with_totals(counts_of(None)), {
            number: counts_of(number) for number in numbers if number is not None
        }

    def tally(self, number: int, observed: Observations, rows: Floats) -> list[tuple[Any, ...]]:
        """The rows are counted as they are in memory, even if they are a sample."""
        labels = observed.actual.astype(np.intp)
        counts = np.bincount(labels)
        mean_source_rows = np.bincount(labels, rows) / np.maximum(counts, 1)
        weights = np.bincount(labels, observed.weights) / np.where(counts, mean_source_rows, 1)
        groups = zip(self.values, weights.tolist(), counts.tolist(), strict=False)
        return [(number, label, 0, weight, count) for label, weight, count in groups]

    def outcome(self, node: Node) -> tuple[int, int] | tuple[None, None]:
        if node.counts is None:
            return None, None
        correct = 0 if node.label is None else node.counts[self.values.index(node.label)]
        return correct, sum(node.counts) - correct

    def describe(self, node: Node) -> str:
        correct, wrong = self.outcome(node)
        return "not counted" if correct is None else f"{correct} correct, {wrong} wrong"

    def describe_counts(self, counts: Counts) -> str:
        named = "" if self.domain is Domain.TEXT else f"with {identifier(self.name)} = "
        classes = [f"{rows} {named}{literal(label)}" for label, rows in zip(self.values, counts, strict=True) if rows]
        return listed(classes, max_items=len(classes)) or "no rows"

    # Answers

    @property
    def answer(self) -> Attribute:
        return self

    @property
    def baseline_answer(self) -> Value:
        return self.best_answer(self.training_counts)

    def best_answer(self, counts: Counts) -> Value:
        weighted = [rows * weight for rows, weight in zip(by_weight(counts), self.weights, strict=True)]
        return self.values[weighted.index(max(weighted))]

    def admit_answer(self, answer: Value) -> Self:
        if isinstance(answer, float) and self.domain is Domain.INTEGER:
            raise Error(f"{identifier(self.name)} is of type {self.type}, which cannot hold {literal(answer)}")
        if answer not in self.values and len(self.values) >= limits.CLASSES:
            raise Error(f"a model has at most {limits.CLASSES:,} classes")
        return self.with_classes([answer])

    def cast_answer(self, sql: str) -> str:
        # A written rule may name a class that the column's ENUM lacks; then predictions are plain text.
        outgrows_enum = self.type.startswith("ENUM") and not all(literal(label) in self.type for label in self.values)
        return sql if self.type == "VARCHAR" or outgrows_enum else f"CAST({sql} AS {self.type})"

    def detail(self, name: str, node: Node) -> float | None:
        """Return the confidence, which is the share of the node's own class."""
        return self._share(node, self.values.index(node.label))

    def probabilities(self, node: Node) -> tuple[float, ...]:
        """Return the share of each class at a rule or leaf, shrunk towards the overall shares so that none is 0."""
        if node.counts and any(node.counts):
            node_weights = by_weight(node.counts)
            rows_per_weight = sum(node.counts) / sum(node_weights)
            counts = tuple(weight * rows_per_weight for weight in node_weights)
        else:
            # With no training rows, the node's own answer weighs as much as the overall shares do.
            shares = node.shares or tuple(float(label == node.label) for label in self.values)
            counts = tuple(PRIOR_ROWS * share for share in shares)
        smoothed_total = sum(self.rows) + 0.5 * len(self.rows)
        priors = ((rows + 0.5) / smoothed_total for rows in by_weight(self.training_counts))
        total = sum(counts) + PRIOR_ROWS
        return tuple((rows + PRIOR_ROWS * prior) / total for rows, prior in zip(counts, priors, strict=True))

    def _share(self, node: Node, class_index: int) -> float | None:
        """Return a class's share of a node's training rows. A node with no rows may have shares from its rules."""
        if node.counts and any(node.counts):
            return float(by_weight(node.counts)[class_index] / sum(by_weight(node.counts)))
        return None if node.shares is None else node.shares[class_index]

    # Evaluation

    def outcome_query(self, relation: str, prediction: str) -> str:
        groups = (
            f"SELECT rule, actual, count(*) AS n, sum(weight) AS weight FROM {relation} GROUP BY ALL ORDER BY ALL ASC"
        )
        return f"SELECT *, {prediction} AS prediction FROM ({groups})"

    def compute_metrics(self, predicted: Any, observed: Observations) -> tuple[float, ...]:
        """Classes are given by their indexes. A negative prediction means that the model gives no answer."""
        is_wrong, is_unknown = predicted != observed.actual, predicted < 0
        return tuple(float(np.average(rows, weights=observed.weights)) for rows in (is_wrong, is_unknown))

    # Storage

    def records(self, leaves: Sequence[Node]) -> Records:
        classes = enumerate(zip(self.values, self.rows, self.weights, strict=True), 1)
        return {
            "classes": [
                {"position": position, "class": plain(label), "rows": rows, "weight": weight}
                for position, (label, rows, weight) in classes
            ]
        }

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        classes = records["classes"]
        weights = tuple(check_type(row["weight"], float) for row in classes)
        if not all(1 / MAX_ROWS <= weight <= MAX_ROWS for weight in weights):
            raise ValueError("the weight of a class is out of range")
        task = cls(
            column.name,
            column.type,
            nominal=True,
            values=tuple(column.coerce(check_type(row["class"], str)) for row in classes),
            rows=tuple(read_row_count(row["rows"]) for row in classes),
            weights=weights,
            weight_column=cls._read_weight_column(records),
        )
        return task._with_totals(task._read_counts(task.rows, cls.weights_by_part(records).get(ALL_ROWS)))

    def _weights_fields(self, counts: Counts) -> Record:
        return {"cases": None, "weights": list(by_weight(counts))}

    def _read_counts(self, rows: tuple[int, ...], weights_row: Record | None) -> Counts:
        if not self.weight_column:
            return rows
        weights = read_weights(weights_row["weights"], len(rows)) if weights_row else None
        if weights is None or list(map(bool, weights)) != list(map(bool, rows)):
            raise ValueError("the weights of a part are missing, or do not match its rows")
        return WeightedRows(rows, weights)

    def node_record(self, node: Node) -> Record:
        correct, wrong = self.outcome(node)
        label = None if node.label is None else plain(node.label)
        return {"class": label, "correct": correct, "wrong": wrong, "counts": node.counts and list(node.counts)}

    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        weights = self.weights_by_part(records)

        def read(number: int, row: Record) -> Node:
            label = None
            if row["class"] is not None:
                label = self.values[self.values.index(self.coerce(row["class"]))]  # An unknown class is a ValueError.
            rows = read_row_counts(row["counts"], len(self.values))
            return Node((), label, counts=None if rows is None else self._read_counts(rows, weights.get(number)))

        return read
