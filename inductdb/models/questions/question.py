"""What a model is asked of its target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from inductdb.models.attributes import Attribute
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record, Records
from inductdb.models.spelling import Value, quoted

OUTCOMES = quoted("inductdb outcomes")  # the rows, `n`, for each `rule`, `prediction` and `actual` value
ANSWER = "the target's type"

Tally = Iterable[Sequence[Any]]  # the number of a node, then the question's own columns


class Measure(NamedTuple):
    """One form of TEST's result."""

    columns: Mapping[str, str]  # names and types
    query: Callable[["Question", Sequence[int]], str]  # given the rules' numbers: the columns, and each row's `place`


@dataclass(frozen=True)
class Question(Attribute, ABC):
    """The target column, with all that depends on what is asked of it.

    Samples and folds keep the strata in `values` in proportion. Beside each stand its training rows, and what
    one of them counts for.
    """

    tables: ClassVar[Mapping[str, tuple[str, ...]]]  # of the knowledge base, with the columns that order their rows
    details: ClassVar[tuple[str, ...]]  # the DOUBLE columns that PREDICT adds beside the prediction
    measures: ClassVar[Mapping[str | None, Measure]]  # by the word after BY
    trial_figures: ClassVar[tuple[str, ...]]  # of one fold of COMPARE, the main one first

    rows: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()

    # A rule's statistics

    @property
    @abstractmethod
    def no_rows(self) -> Counts: ...

    @abstractmethod
    def tally_query(self, keys: str, relation: str) -> str:
        """A relation's `actual` values, summed up for each combination of some columns."""

    @abstractmethod
    def statistics(self, tally: Tally) -> tuple[Self, dict[int, Counts]]:
        """This question as a tally's rows pose it, and the statistics of the rows that stop at each node."""

    @abstractmethod
    def outcome(self, node: Node) -> tuple[int, int] | tuple[None, None]:
        """The training rows at a node that its answer gets right and wrong."""

    @abstractmethod
    def describe(self, node: Node) -> str:
        """A node's statistics in words."""

    @abstractmethod
    def describe_rows(self, counts: Counts) -> str: ...

    # Its answer

    @abstractmethod
    def best_answer(self, counts: Counts) -> Value: ...

    @abstractmethod
    def admitting(self, answer: Value) -> Self:
        """This question with an answer that someone wrote, or an error if it cannot be one."""

    @abstractmethod
    def cast_answer(self, sql: str) -> str:
        """An answer, read as `read` would, in the type that PREDICT gives it."""

    @abstractmethod
    def detail(self, name: str, node: Node) -> float | None: ...

    @abstractmethod
    def judge(self, predicted: Any, actual: Any) -> tuple[float, ...]:
        """The `trial_figures` of two arrays."""

    # Its rows in the knowledge base

    @abstractmethod
    def records(self) -> Records: ...

    @classmethod
    @abstractmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        """The question that some rows hold, if it is of this kind."""

    @abstractmethod
    def node_record(self, node: Node) -> Record: ...

    @abstractmethod
    def read_node(self, row: Record) -> Node: ...
