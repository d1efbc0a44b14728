"""The interface that every task implements. The package's docstring explains its words."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records
from inductdb.models.sql_text import Value, identifier, quoted

OUTCOMES = quoted("inductdb outcomes")  # the name under which a measure reads the rows of `outcome_query`
ANSWER = "the target's type"  # stands for that type in `Measure.columns`

# Each row has the number of a node, then the task's own columns, and last a count of rows.
StatisticsRows = Iterable[Sequence[Any]]
Answers = Mapping[int, Value | None]  # the answer of each rule, by its number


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
        The weight of one row of each stratum.
    """

    noun: ClassVar[str]  # the task's name in messages and stored rows
    required_value: ClassVar[str] = "a class"  # for messages: what a row must have to be used
    predicts_number: ClassVar[bool]  # whether an answer is a number, rather than one of the column's values
    loss: ClassVar[str | None]  # the name of the loss that an estimate is fitted by, or None if there is no estimate
    tables: ClassVar[Mapping[str, tuple[str, ...]]]  # its tables in the knowledge base, each with its sort key
    details: ClassVar[tuple[str, ...]]  # the DOUBLE columns that PREDICT adds beside the prediction
    measures: ClassVar[Mapping[str | None, Measure]]  # by the word after BY in TEST
    metric_names: ClassVar[tuple[str, ...]]  # the names of COMPARE's metrics, the main one first

    rows: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()

    # Its columns

    @property
    def columns(self) -> tuple[str, ...]:
        """The source columns that the task reads. There are none if it has no target."""
        return (self.name,)

    @property
    def outputs(self) -> tuple[str, ...]:
        """The columns that PREDICT adds with any kind of model. Each kind adds its own after these."""
        return "prediction", *self.details

    @property
    def title(self) -> str:
        """What is predicted, in words."""
        return identifier(self.name)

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

    @abstractmethod
    def total(self, counts: Counts) -> int:
        """Return the number of rows."""

    @abstractmethod
    def pool_counts(self, parts: Sequence[Counts]) -> Counts:
        """Return the counts of several groups of rows taken together."""

    @abstractmethod
    def statistics_query(self, keys: str, relation: str) -> str:
        """Return a query that aggregates a relation's `actual` column for each combination of some key columns."""

    @abstractmethod
    def statistics(self, rows: StatisticsRows) -> tuple[Self, dict[int, Counts]]:
        """Read the result of that query. Return this task with its totals, and the counts for each node's number."""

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
        """Return the query for the outcomes, given rows with `rule` and `actual`, and SQL for their prediction."""

    @abstractmethod
    def compute_metrics(self, predicted: Any, actual: Any) -> tuple[float | None, ...]:
        """Return COMPARE's metrics for two arrays of shape (n_rows,). A metric that is undefined for them is None."""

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
