"""What a model is asked of its target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records
from inductdb.models.spelling import Value, identifier, quoted

OUTCOMES = quoted("inductdb outcomes")  # the rows of `outcome_query`
ANSWER = "the target's type"

Tally = Iterable[Sequence[Any]]  # the number of a node, then the question's own columns, and last the rows
Answers = Mapping[int, Value | None]  # of each rule, by its number


class Measure(NamedTuple):
    """One form of TEST's result."""

    columns: Mapping[str, str]  # names and types
    query: Callable[["Task", Answers], str]  # for the columns, and a row's `place`


@dataclass(frozen=True)
class Task(Attribute, ABC):
    """The target column, with all that depends on what is asked of it.

    Samples and folds keep its strata in proportion. `rows` has the training rows of each, and `weights` what one
    of them counts for.
    """

    noun: ClassVar[str]
    loss: ClassVar[str | None] = None
    known: ClassVar[str] = "a class"  # what a row must have to count
    predicts_number: ClassVar[bool]  # so its answer is a number, and not one of the column's values
    tables: ClassVar[Mapping[str, tuple[str, ...]]]  # of the knowledge base, with the columns that order their rows
    details: ClassVar[tuple[str, ...]]  # the DOUBLE columns that PREDICT adds beside the prediction
    measures: ClassVar[Mapping[str | None, Measure]]  # by the word after BY
    trial_figures: ClassVar[tuple[str, ...]]  # of one fold of COMPARE, the main one first

    rows: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()

    @property
    def title(self) -> str:
        return identifier(self.name)

    @property
    @abstractmethod
    def only_value(self) -> str | None:
        """In words, what all the training rows have, if they are alike."""

    def actual(self, column: str) -> str:
        """SQL for what a prediction is compared with."""
        return self.read(column, exact=True)

    def stratum(self, column: str) -> str | None:
        """SQL for the number of a row's stratum, unless the strata are the legal values."""
        return None

    @abstractmethod
    def as_risk(self, value: Value) -> tuple["Task", Callable[[Node], float]]:
        """The question of how likely a value is, and what a node that answers this question says to that."""

    # A rule's statistics

    @property
    @abstractmethod
    def no_rows(self) -> Counts: ...

    @abstractmethod
    def total(self, counts: Counts) -> int: ...

    @abstractmethod
    def pooled(self, parts: Sequence[Counts]) -> Counts: ...

    @abstractmethod
    def tally_query(self, keys: str, relation: str) -> str:
        """A relation's `actual` values, summed up for each combination of some columns."""

    @abstractmethod
    def statistics(self, tally: Tally) -> tuple[Self, dict[int, Counts]]:
        """This question as a tally's rows pose it, and the statistics of the rows that stop at each node."""

    def outcome(self, node: Node) -> tuple[int, int] | tuple[None, None]:
        """The training rows at a node that its answer gets right and wrong, if an answer can be either."""
        return None, None

    @abstractmethod
    def describe(self, node: Node) -> str:
        """A node's statistics in words."""

    @abstractmethod
    def describe_rows(self, counts: Counts) -> str: ...

    # Its answer

    @property
    @abstractmethod
    def answer(self) -> Attribute:
        """The column that a prediction would fit."""

    @abstractmethod
    def best_answer(self, counts: Counts) -> Value: ...

    @property
    @abstractmethod
    def usual_answer(self) -> Value:
        """The best one for all the training rows."""

    @abstractmethod
    def admitting(self, answer: Value) -> Self:
        """This question with an answer that someone wrote, or an error if it cannot be one."""

    def cast_answer(self, sql: str) -> str:
        """An answer in the type that PREDICT gives it."""
        return sql

    def detail(self, name: str, node: Node) -> float | None:
        return None

    # Judging answers

    @abstractmethod
    def outcome_query(self, relation: str, prediction: str) -> str:
        """What the measures read, of rows with a `rule` and an `actual` value, given SQL for their prediction."""

    @abstractmethod
    def judge(self, predicted: Any, actual: Any) -> tuple[float | None, ...]:
        """The `trial_figures` of two arrays."""

    # Its rows in the knowledge base

    @abstractmethod
    def records(self, leaves: Sequence[Node]) -> Records: ...

    @classmethod
    @abstractmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        """The question that some rows hold, if it is of this kind."""

    @abstractmethod
    def node_record(self, node: Node) -> Record: ...

    @abstractmethod
    def node_reader(self, records: Records) -> Callable[[int, Record], Node]:
        """What makes a node's answer and statistics of its number and its row."""
