"""Which class? A rule counts its rows of each class, and answers with one of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

from inductdb import limits
from inductdb.errors import Error
from inductdb.models.attributes import Attribute, Domain
from inductdb.models.node import Counts, Node
from inductdb.models.records import MAX_ROWS, Record, Records, row_count, row_counts, typed
from inductdb.models.spelling import Value, identifier, literal, plain
from inductdb.models.tasks.class_measures import MEASURES
from inductdb.models.tasks.risk import PRIOR_ROWS, Risk
from inductdb.models.tasks.task import Tally, Task
from inductdb.wording import how_many, listed


@dataclass(frozen=True)
class Classification(Task):
    """Its strata are the classes, and a weight is the cost of missing a row of one."""

    noun = "class"
    predicts_number = False
    tables = MappingProxyType({"classes": ("position",)})
    details = ("confidence",)
    measures = MEASURES
    trial_figures = ("error", "unknown")

    @classmethod
    def of(cls, column: Attribute, rows: Mapping[Value, int]) -> Self:
        return cls(column.name, column.type, True, tuple(rows), tuple(rows.values()), (1.0,) * len(rows))

    def including(self, classes: Iterable[Value]) -> Self:
        """This question with any new classes added after the known ones."""
        new = tuple(dict.fromkeys(label for label in classes if label not in self.values))
        return replace(
            self, values=self.values + new, rows=self.rows + (0,) * len(new), weights=self.weights + (1.0,) * len(new)
        )

    @property
    def no_rows(self) -> Counts:
        return (0,) * len(self.values)

    @property
    def only_value(self) -> str | None:
        return f"class, {literal(self.values[0])}" if len(self.values) == 1 else None

    def total(self, counts: Counts) -> int:
        return int(sum(counts))

    def pooled(self, parts: Sequence[Counts]) -> Counts:
        return tuple(map(sum, zip(*parts, strict=True)))

    def as_risk(self, value: Value) -> tuple[Task, Callable[[Node], float]]:
        place = self.values.index(value)
        risk = Risk.of(self, value, sum(self.rows), self.rows[place])

        def chance(node: Node) -> float:
            share = self._share(node, place)
            return float(node.label == value) if share is None else share

        return risk, chance

    def tally_query(self, keys: str, relation: str) -> str:
        return f"SELECT {keys}, actual, count(*) AS n FROM {relation} GROUP BY ALL ORDER BY ALL ASC"

    def statistics(self, tally: Tally) -> tuple[Self, dict[int, Counts]]:
        cells = [(stop, self.coerce(label), rows) for stop, label, rows in tally]
        task = self.including(label for _, label, _ in cells)
        places = {label: place for place, label in enumerate(task.values)}
        counts, totals = {stop: list(task.no_rows) for stop, _, _ in cells}, list(task.no_rows)
        for stop, label, rows in cells:
            counts[stop][places[label]] += rows
            totals[places[label]] += rows
        return replace(task, rows=tuple(totals)), {stop: tuple(each) for stop, each in counts.items()}

    def outcome(self, node: Node) -> tuple[int, int] | tuple[None, None]:
        if node.counts is None:
            return None, None
        correct = 0 if node.label is None else node.counts[self.values.index(node.label)]
        return correct, sum(node.counts) - correct

    def describe(self, node: Node) -> str:
        correct, wrong = self.outcome(node)
        return "not counted" if correct is None else f"{correct} correct, {wrong} wrong"

    def describe_rows(self, counts: Counts) -> str:
        classes = [f"{rows} {literal(label)}" for label, rows in zip(self.values, counts, strict=True) if rows]
        return listed(classes, most=len(classes)) or "no rows"

    @property
    def answer(self) -> Attribute:
        return self

    @property
    def usual_answer(self) -> Value:
        return self.best_answer(self.rows)

    def best_answer(self, counts: Counts) -> Value:
        weighed = [rows * weight for rows, weight in zip(counts, self.weights, strict=True)]
        return self.values[weighed.index(max(weighed))]

    def admitting(self, answer: Value) -> Self:
        if isinstance(answer, float) and self.domain is Domain.INTEGER:
            raise Error(f"{identifier(self.name)} is of type {self.type}, which cannot hold {literal(answer)}")
        if answer not in self.values and len(self.values) >= limits.CLASSES:
            raise Error(f"a model has at most {limits.CLASSES:,} classes")
        return self.including([answer])

    def cast_answer(self, sql: str) -> str:
        # A written rule may name a class that the column's ENUM lacks; then predictions are plain text.
        outgrows_enum = self.type.startswith("ENUM") and not all(literal(label) in self.type for label in self.values)
        return sql if self.type == "VARCHAR" or outgrows_enum else f"CAST({sql} AS {self.type})"

    def detail(self, name: str, node: Node) -> float | None:
        return self._share(node, self.values.index(node.label))

    def probabilities(self, node: Node) -> tuple[float, ...]:
        """The share of each class at a rule or leaf, shrunk as a risk is towards the overall shares, so none is 0."""
        counts = node.counts
        if not counts or not any(counts):
            # With no training rows, its own answer weighs as much as the overall shares do.
            shares = node.shares or tuple(float(label == node.label) for label in self.values)
            counts = tuple(PRIOR_ROWS * share for share in shares)
        all_rows, own_rows = sum(self.rows) + 0.5 * len(self.rows), sum(counts)
        overall = ((rows + 0.5) / all_rows for rows in self.rows)
        return tuple(
            (rows + PRIOR_ROWS * share) / (own_rows + PRIOR_ROWS) for rows, share in zip(counts, overall, strict=True)
        )

    def _share(self, node: Node, place: int) -> float | None:
        """Of a node's rows, or else of its rules, that have a class."""
        if node.counts and any(node.counts):
            return float(node.counts[place] / sum(node.counts))
        return None if node.shares is None else node.shares[place]

    def outcome_query(self, relation: str, prediction: str) -> str:
        return f"SELECT *, {prediction} AS prediction FROM ({self.tally_query('rule', relation)})"

    def judge(self, predicted: Any, actual: Any) -> tuple[float, ...]:
        """Both hold the places of classes, and a negative one stands for unknown."""
        return float((predicted != actual).mean()), float((predicted < 0).mean())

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
        if not all(1 / MAX_ROWS <= typed(row["weight"], float) <= MAX_ROWS for row in classes):
            raise ValueError("the weight of a class is out of range")
        return cls(
            column.name,
            column.type,
            True,
            tuple(column.coerce(typed(row["class"], str)) for row in classes),
            tuple(row_count(row["rows"]) for row in classes),
            tuple(typed(row["weight"], float) for row in classes),
        )

    def node_record(self, node: Node) -> Record:
        correct, wrong = self.outcome(node)
        label = None if node.label is None else plain(node.label)
        return {"class": label, "correct": correct, "wrong": wrong, "counts": node.counts and list(node.counts)}

    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        def read(number: int, row: Record) -> Node:
            label = None if row["class"] is None else self.values[self.values.index(self.coerce(row["class"]))]
            return Node((), label, counts=row_counts(row["counts"], len(self.values)))

        return read


@dataclass(frozen=True)
class NoTarget(Classification):
    """No target at all, for a method that needs none: every row is of one class, in a column with no name."""

    @classmethod
    def for_rows(cls, rows: int) -> Self:
        return cls.of(Attribute("", "VARCHAR"), {"rows": rows})

    def read(self, column: str, *, exact: bool = False) -> str:
        return literal(self.values[0])

    def describe_rows(self, counts: Counts) -> str:
        return how_many(sum(counts), "row")

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        return None if column.name else super().from_records(column, records)
