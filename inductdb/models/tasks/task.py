"""The interface that every task implements. The package's docstring explains its words."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.errors import Error
from inductdb.models.attributes import Attribute, domain_of
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records, check_type
from inductdb.sql_text import Value, identifier, quoted

OUTCOMES = quoted("inductdb outcomes")  # the name under which a measure reads the rows of `outcome_query`
ANSWER = "the target's type"  # stands for that type in `Measure.columns`

ROLE_KEYWORDS = {"weight": "WEIGHTED BY", "exposure": "PER", "duration": "DURATION"}

ALL_ROWS = 0  # in induct.weights, the number that stands for all the training rows, as it does for START

# A weight, an exposure or a duration must lie in this range, so that no product of them overflows.
_MIN_ROLE_VALUE, MAX_ROLE_VALUE = 1e-60, 1e60

# Each row has the number of a node, then the task's own columns, and last a count of rows.
StatisticsRows = Iterable[Sequence[Any]]
Answers = Mapping[int, Value | None]  # the answer of each rule, by its number


class Observations(NamedTuple):
    """What a task reads of some rows in memory. Each array has shape (n_rows,), and is all 1 if the task lacks it."""

    actual: Floats
    weights: Floats
    exposures: Floats
    durations: Floats

    @classmethod
    def of(cls, actual: Floats) -> "Observations":
        """Return the observations of a task that has no other column than its target."""
        ones = np.ones(len(actual))
        return cls(actual, ones, ones, ones)

    def take(self, rows: Mask | Ints) -> "Observations":
        return Observations(*(column[rows] for column in self))


def positive_sql(column: str) -> str:
    """Return SQL that reads a weight, an exposure or a duration: a DOUBLE, or NULL unless it is finite and above 0."""
    number = f"CAST({column} AS DOUBLE)"
    return f"CASE WHEN {number} BETWEEN {_MIN_ROLE_VALUE} AND {MAX_ROLE_VALUE} THEN {number} END"


class Measure(NamedTuple):
    """One form of TEST's result.

    columns
        The SQL type of each column of the result, by name.
    query
        A function that returns the SQL for those columns, and for a column `place` that orders the rows.
    """

    columns: Mapping[str, str]
    query: Callable[["Task", Answers], str]


@dataclass(frozen=True)
class Task(Attribute, ABC):
    """The target column, together with what is asked of it.

    rows
        The number of training rows in each stratum.
    weights
        The weight of one row of each stratum, which is the cost of an error there.
    weight_column
        The column of WEIGHTED BY, which gives each row a sampling weight of its own.
    """

    noun: ClassVar[str]  # the task's name in messages and stored rows
    required_value: ClassVar[str] = "a class"  # for messages: what a row must have to be used
    predicts_number: ClassVar[bool]  # whether an answer is a number, rather than one of the column's values
    is_observed: ClassVar[bool] = True  # False if a row has no actual value but the model's own answer
    tables: ClassVar[Mapping[str, tuple[str, ...]]]  # its tables in the knowledge base, each with its sort key
    details: ClassVar[tuple[str, ...]]  # the DOUBLE columns that PREDICT adds beside the prediction
    measures: ClassVar[Mapping[str | None, Measure]]  # by the word after BY in TEST
    metric_names: ClassVar[tuple[str, ...]]  # the names of COMPARE's metrics, the main one first

    rows: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()
    weight_column: Attribute | None = field(default=None, kw_only=True)

    # Its columns

    @property
    def columns(self) -> tuple[str, ...]:
        """The source columns that the task reads. There are none if it has no target."""
        return self.name, *(column.name for column in self.role_columns.values())

    @property
    def role_columns(self) -> dict[str, Attribute]:
        """Its columns other than the target, by their roles: weight, exposure or duration."""
        return {"weight": self.weight_column} if self.weight_column else {}

    def weighted_by(self, column: Attribute) -> Self:
        """Return this task with a column of sampling weights."""
        return replace(self, weight_column=column)

    @property
    def role_clauses(self) -> list[str]:
        """The clauses of a statement that name the `role_columns`."""
        return [f"{ROLE_KEYWORDS[role]} {identifier(column.name)}" for role, column in self.role_columns.items()]

    @property
    def question(self) -> tuple[object, ...]:
        """What the predictions of two estimates must agree in for them to be compared."""
        return self.values

    def is_usable(self, column: Callable[[str], str] = quoted) -> str:
        """Return SQL for whether a row has a value in all of the task's columns. Only such rows are counted."""
        values = [
            self.read(column(self.name)),
            *(positive_sql(column(other.name)) for other in self.role_columns.values()),
        ]
        return " AND ".join(f"{value} IS NOT NULL" for value in values)

    def observations(self, column: Callable[[str], str] = quoted) -> dict[str, str]:
        """Return the SQL for what the statistics and outcomes read of a row: `actual`, `weight` and any other role."""
        roles = {role: f"CAST({column(other.name)} AS DOUBLE)" for role, other in self.role_columns.items()}
        return {"actual": self.actual(column(self.name)), "weight": "CAST(1 AS DOUBLE)"} | roles

    def select_observations(self) -> str:
        """Return the `observations` as a part of a SELECT list."""
        return ", ".join(f"{sql} AS {name}" for name, sql in self.observations().items())

    @property
    def outputs(self) -> tuple[str, ...]:
        """The columns that PREDICT adds with any kind of model. Each kind adds its own after these."""
        return "prediction", *self.details

    @property
    def title(self) -> str:
        """What is predicted, in words."""
        return identifier(self.name)

    @property
    def answer_noun(self) -> str:
        """What messages call a prediction."""
        return self.noun

    @property
    def is_constant(self) -> bool:
        """Whether all the training rows have the same actual value."""
        return sum(self.rows) in self.rows

    @property
    @abstractmethod
    def constant_value_text(self) -> str | None:
        """A phrase such as "class, 'good'" if the target has only one value, and otherwise None."""

    def actual(self, column: str) -> str:
        """Return SQL for the value with which a prediction is compared."""
        return self.read(column, exact=True)

    def predicted_value(self) -> str:
        """Return SQL for the value that a perfect model would predict for a row."""
        return self.actual(quoted(self.name))

    def stratum(self, column: str) -> str | None:
        """Return SQL for the index of a row's stratum, or None if that is the index of its value in `values`."""
        return None

    @abstractmethod
    def as_risk(self, value: Value) -> tuple["Task", Callable[[Node], float]]:
        """Return the task of estimating a value's probability, and a function that gives it for a node of this task."""

    # The counts of a rule

    @property
    @abstractmethod
    def empty_counts(self) -> Counts:
        """The counts of no rows."""

    @property
    @abstractmethod
    def training_counts(self) -> Counts:
        """The counts of all the training rows."""

    def pad(self, counts: Counts) -> Counts:
        """Return counts that were taken before the task gained some classes, with zeros for those."""
        return counts

    @abstractmethod
    def total(self, counts: Counts) -> int:
        """Return the number of rows."""

    @abstractmethod
    def pool_counts(self, parts: Sequence[Counts]) -> Counts:
        """Return the counts of several groups of rows taken together."""

    @abstractmethod
    def statistics_query(self, keys: str, relation: str) -> str:
        """Return a query that aggregates a relation's `observations` for each combination of some key columns."""

    @abstractmethod
    def statistics(self, rows: StatisticsRows) -> tuple[Self, dict[int, Counts]]:
        """Read the result of that query. Return this task with its totals, and the counts for each node's number."""

    @abstractmethod
    def tally(self, number: int, observed: Observations, rows: Floats) -> list[tuple[Any, ...]]:
        """Return what that query gives for some rows in memory. `rows` has the source rows that each represents."""

    def outcome(self, node: Node) -> tuple[int, int] | tuple[None, None]:
        """Return how many training rows a node gets right and wrong, if they were counted and answers are classes."""
        return None, None

    def discloses_values(self, counts: Counts, min_rows: int) -> bool:
        """Return whether some counts hold a mean of so few rows that it would give away a person's own value."""
        return False

    @abstractmethod
    def describe(self, node: Node) -> str:
        """Return a node's counts in words, as the comment beside its answer."""

    @abstractmethod
    def describe_counts(self, counts: Counts) -> str:
        """Return counts in words, where there is no answer to compare them with."""

    # Answers

    @property
    @abstractmethod
    def answer(self) -> Attribute:
        """An attribute with the type of a prediction."""

    @abstractmethod
    def best_answer(self, counts: Counts) -> Value:
        """Return the best answer for the rows that have these counts."""

    @property
    @abstractmethod
    def baseline_answer(self) -> Value:
        """The best answer for all the training rows together."""

    @abstractmethod
    def admit_answer(self, answer: Value) -> Self:
        """Return this task, extended if need be to allow an answer that someone wrote. Raise an error if it cannot."""

    def cast_answer(self, sql: str) -> str:
        """Return SQL for an answer in the type that PREDICT gives it."""
        return sql

    def detail(self, name: str, node: Node) -> float | None:
        """Return a node's value for one of the `details`."""
        return None

    def probabilities(self, node: Node) -> tuple[float, ...]:
        """Return the probability of each class at a rule or leaf."""
        raise Error(f"a model of a {self.noun} has no classes to give probabilities for")

    # Evaluation

    @abstractmethod
    def outcome_query(self, relation: str, prediction: str) -> str:
        """Return the query for the outcomes, given rows with `rule` and the `observations`, and their prediction."""

    @abstractmethod
    def compute_metrics(self, predicted: Any, observed: Observations) -> tuple[float | None, ...]:
        """Return COMPARE's metrics for some rows' predictions. A metric that is undefined for them is None."""

    # Storage

    @abstractmethod
    def records(self, leaves: Sequence[Node]) -> Records:
        """Return the rows of the task's own `tables`."""

    @classmethod
    @abstractmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        """Return the task that a model's rows hold, or None if they hold another kind of task."""

    @abstractmethod
    def node_record(self, node: Node) -> Record:
        """Return the fields that hold a node's answer and counts in induct.rules or induct.nodes."""

    @abstractmethod
    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        """Return a function from a node's number and row to a node with its answer and counts."""

    def role_records(self) -> list[Record]:
        """Return the task's rows of induct.roles."""
        return [
            {"role": role, "attribute": column.name, "type": column.type, "numbers": self._role_numbers(role)}
            for role, column in sorted(self.role_columns.items())
        ]

    def _role_numbers(self, role: str) -> list[float]:
        return []

    def weight_records(self, counts_by_part: Mapping[int, Counts]) -> list[Record]:
        """Return the rows of induct.weights. A task without `role_columns` needs none, since its rows are alike."""
        if not self.role_columns:
            return []
        all_counts = {**counts_by_part, ALL_ROWS: self.training_counts}
        return [{"rule": number, **self._weights_fields(all_counts[number])} for number in sorted(all_counts)]

    @abstractmethod
    def _weights_fields(self, counts: Counts) -> Record:
        """Return the fields of induct.weights that hold some counts."""

    @staticmethod
    def weights_by_part(records: Records) -> dict[int, Record]:
        return {row["rule"]: row for row in records["weights"]}

    @staticmethod
    def _roles_in(records: Records) -> dict[str, Record]:
        return {row["role"]: row for row in records["roles"]}

    @staticmethod
    def _read_role_column(row: Record) -> Attribute:
        column = Attribute(check_type(row["attribute"], str), check_type(row["type"], str))
        domain = domain_of(column.type)
        if domain is None or not domain.numeric:
            raise ValueError(f"the {row['role']} is not a number")
        return column

    @classmethod
    def _read_weight_column(cls, records: Records) -> Attribute | None:
        row = cls._roles_in(records).get("weight")
        return cls._read_role_column(row) if row else None
