"""Classification: a rule counts its training rows of each class, and answers with one of the classes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

from inductdb import limits
from inductdb.errors import Error
from inductdb.models.attributes import Attribute, Domain
from inductdb.models.node import Counts, Node
from inductdb.models.records import MAX_ROWS, Record, Records, check_type, read_row_count, read_row_counts
from inductdb.models.sql_text import Value, identifier, literal, plain
from inductdb.models.tasks.class_measures import MEASURES
from inductdb.models.tasks.risk import PRIOR_ROWS, Risk
from inductdb.models.tasks.task import StatisticsRows, Task
from inductdb.wording import listed


@dataclass(frozen=True)
class Classification(Task):
    """The classes are the `values` and the strata. A class's weight is the cost of getting one of its rows wrong."""

    noun = "class"
    predicts_number = False
    loss = None
    tables = MappingProxyType({"classes": ("position",)})
    details = ("confidence",)
    measures = MEASURES
    metric_names = ("error", "unknown")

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
        return replace(
            self, values=self.values + new, rows=self.rows + (0,) * len(new), weights=self.weights + (1.0,) * len(new)
        )

    @property
    def constant_value_text(self) -> str | None:
        return f"class, {literal(self.values[0])}" if len(self.values) == 1 else None

    def as_risk(self, value: Value) -> tuple[Task, Callable[[Node], float]]:
        index = self.values.index(value)
        risk = Risk.of(self, value, sum(self.rows), self.rows[index])

        def probability(node: Node) -> float:
            share = self._share(node, index)
            return float(node.label == value) if share is None else share

        return risk, probability

    # The counts of a rule

    @property
    def empty_counts(self) -> Counts:
        return (0,) * len(self.values)

    def total(self, counts: Counts) -> int:
        return int(sum(counts))

    def pool_counts(self, parts: Sequence[Counts]) -> Counts:
        return tuple(map(sum, zip(*parts, strict=True)))

    def statistics_query(self, keys: str, relation: str) -> str:
        return f"SELECT {keys}, actual, count(*) AS n FROM {relation} GROUP BY ALL ORDER BY ALL ASC"

    def statistics(self, rows: StatisticsRows) -> tuple[Self, dict[int, Counts]]:
        groups = [(number, self.coerce(label), n_rows) for number, label, n_rows in rows]
        task = self.with_classes(label for _, label, _ in groups)
        class_index = {label: index for index, label in enumerate(task.values)}
        node_counts = {number: list(task.empty_counts) for number, _, _ in groups}
        totals = list(task.empty_counts)
        for number, label, n_rows in groups:
            node_counts[number][class_index[label]] += n_rows
            totals[class_index[label]] += n_rows
        return replace(task, rows=tuple(totals)), {number: tuple(counts) for number, counts in node_counts.items()}

    def outcome(self, node: Node) -> tuple[int, int] | tuple[None, None]:
        if node.counts is None:
            return None, None
        correct = 0 if node.label is None else node.counts[self.values.index(node.label)]
        return correct, sum(node.counts) - correct

    def describe(self, node: Node) -> str:
        correct, wrong = self.outcome(node)
        return "not counted" if correct is None else f"{correct} correct, {wrong} wrong"

    def describe_counts(self, counts: Counts) -> str:
        classes = [f"{rows} {literal(label)}" for label, rows in zip(self.values, counts, strict=True) if rows]
        return listed(classes, max_items=len(classes)) or "no rows"

    # Answers

    @property
    def answer(self) -> Attribute:
        return self

    @property
    def baseline_answer(self) -> Value:
        return self.best_answer(self.rows)

    def best_answer(self, counts: Counts) -> Value:
        weighted = [rows * weight for rows, weight in zip(counts, self.weights, strict=True)]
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
        counts = node.counts
        if not counts or not any(counts):
            # With no training rows, the node's own answer weighs as much as the overall shares do.
            shares = node.shares or tuple(float(label == node.label) for label in self.values)
            counts = tuple(PRIOR_ROWS * share for share in shares)
        smoothed_total, node_total = sum(self.rows) + 0.5 * len(self.rows), sum(counts)
        priors = ((rows + 0.5) / smoothed_total for rows in self.rows)
        return tuple(
            (rows + PRIOR_ROWS * prior) / (node_total + PRIOR_ROWS) for rows, prior in zip(counts, priors, strict=True)
        )

    def _share(self, node: Node, class_index: int) -> float | None:
        """Return a class's share of a node's training rows. A node with no rows may have shares from its rules."""
        if node.counts and any(node.counts):
            return float(node.counts[class_index] / sum(node.counts))
        return None if node.shares is None else node.shares[class_index]

    # Evaluation

    def outcome_query(self, relation: str, prediction: str) -> str:
        return f"SELECT *, {prediction} AS prediction FROM ({self.statistics_query('rule', relation)})"

    def compute_metrics(self, predicted: Any, actual: Any) -> tuple[float, ...]:
        """Both arrays hold the indexes of classes. A negative prediction means that the model gives no answer."""
        return float((predicted != actual).mean()), float((predicted < 0).mean())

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
        return cls(
            column.name,
            column.type,
            nominal=True,
            values=tuple(column.coerce(check_type(row["class"], str)) for row in classes),
            rows=tuple(read_row_count(row["rows"]) for row in classes),
            weights=weights,
        )

    def node_record(self, node: Node) -> Record:
        correct, wrong = self.outcome(node)
        label = None if node.label is None else plain(node.label)
        return {"class": label, "correct": correct, "wrong": wrong, "counts": node.counts and list(node.counts)}

    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        def read(number: int, row: Record) -> Node:
            label = None
            if row["class"] is not None:
                label = self.values[self.values.index(self.coerce(row["class"]))]  # An unknown class is a ValueError.
            return Node((), label, counts=read_row_counts(row["counts"], len(self.values)))

        return read
