"""The base classes of all models. Each kind declares its behaviour here, so other code need not ask which it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.codes import Codes, find_codes
from inductdb.models.conditions import Condition, Test, is_null_test, terms_of
from inductdb.models.layout import LINE_WIDTH, wrap_phrases
from inductdb.models.node import Counts, Node
from inductdb.models.ranks import as_stored, with_listed_ranks
from inductdb.models.records import Records
from inductdb.models.related.terms import RelatedTerm, terms_among
from inductdb.models.sql_writer import SqlWriter
from inductdb.models.tasks.task import StatisticsRows, Task
from inductdb.models.terms import Term
from inductdb.sql_text import Value, identifier, quoted

SeenValues = Mapping[str, Sequence[str]]  # training values by column, for attributes that list no legal values


class Listing(NamedTuple):
    """The table that SHOW MODEL reads, the column that orders its rows, and the columns that are not shown."""

    table: str
    key: str
    hidden: tuple[str, ...]


class RowsInMemory(Protocol):
    """Rows that a model can be run on without SQL."""

    def __len__(self) -> int: ...

    def matching(self, condition: Condition) -> Any:
        """Return the mask of the rows that meet a condition."""

    def values(self, column: str) -> Any:
        """Return a numeric column as an array, with NaN where it is missing."""


@dataclass(frozen=True)
class Model(ABC):
    """Anything that can be stored under a name. `attributes` has the columns that it was made from, used or not."""

    kind: ClassVar[str]  # its value in the column `kind` of induct.models
    noun: ClassVar[str]  # its name in messages
    units: ClassVar[tuple[str, str]]  # what its size counts, in the singular and the plural
    made_by: ClassVar[str]  # the statement that learns one
    example: ClassVar[str]  # an example of that statement, for HELP
    learner_noun: ClassVar[str]  # what messages call a method that learns one
    tables: ClassVar[Mapping[str, tuple[str, ...]]]  # its tables in the knowledge base, each with its sort key
    listing: ClassVar[Listing]
    gives_classes: ClassVar[bool] = True  # False if its task must be a risk or a quantity

    attributes: tuple[Attribute, ...]
    target: Task

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of its `units`."""

    @property
    @abstractmethod
    def conditions(self) -> int | None:
        """The number of conditions as users count them: one for each term in each part. None if it has no parts."""

    @property
    @abstractmethod
    def terms(self) -> tuple[Term, ...]:
        """The distinct terms that the model tests."""

    @property
    @abstractmethod
    def inputs(self) -> dict[str, Attribute]:
        """The source columns that must be read to run the model, by name."""

    @property
    def leaves(self) -> tuple[Node, ...]:
        """The nodes that give an answer."""
        return ()

    @property
    def counts_by_part(self) -> dict[int, Counts]:
        """The counts of each rule, node or line that has been counted, by its number."""
        return {}

    @property
    def text_columns(self) -> set[str]:
        """The names of the columns, including the target, that a file must be read as text for."""
        columns = (*self.attributes, self.target) if self.target.columns else self.attributes
        keys = [column for term in self.related_terms for column in term.source_columns]
        return {column.name for column in (*columns, *keys) if column.domain is Domain.TEXT}

    @cached_property
    def related_terms(self) -> list[RelatedTerm]:
        """The inputs that are computed, and not read from the source."""
        return terms_among(self.inputs)

    @cached_property
    def term_aliases(self) -> dict[str, str]:
        """A short name for each of those inputs, for SQL that cannot know which names the source has."""
        return {term.name: f"inductdb term {number}" for number, term in enumerate(self.related_terms, 1)}

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self | None:
        """Return the model that gives every row the same answer, or None if this kind gives no answers."""
        return None

    def with_ranks_as_lists(self) -> Self:
        """Return the model as it is stored: a range of an ORDERED ENUM becomes a list, which any SQL can test."""
        return self

    # Text

    @abstractmethod
    def text(self, depth: int | None = None) -> str:
        """Return the model as people read it. A tree is cut off at `depth`."""

    def compact_text(self) -> str:
        """Return the text for a screen, which may leave out parts that say little."""
        return self.text()

    def keys_within(self, depth: int) -> list[int] | None:
        """Return the keys of the `listing`'s rows down to a depth, or None if the model has no levels."""
        return None

    # Storage

    @abstractmethod
    def records(self) -> Records:
        """Return the rows of the kind's own `tables`."""

    @classmethod
    @abstractmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self: ...

    # The values that it knows

    def tests_on(self, name: str) -> Sequence[Test]:
        """Return the model's tests of one column."""
        return ()

    def known_text(self, attribute: Attribute, seen: SeenValues) -> set[str]:
        """Return the values of a text column that occurred in training, or that the model's tests name."""
        operands = (operand for test in self.tests_on(attribute.name) for operand in test.operands)
        return set(map(str, [*attribute.values, *seen.get(attribute.name, ()), *operands]))

    def codes(self, attributes: Iterable[Attribute], seen: SeenValues) -> dict[str, Codes]:
        """Return the codes of each of these attributes that is text, and has values that look like another type."""
        codes_by_name = {}
        for attribute in attributes:
            if attribute.domain is Domain.TEXT and (codes := find_codes(self.known_text(attribute, seen))):
                codes_by_name[attribute.name] = codes
        return codes_by_name


@dataclass(frozen=True)
class Predictor(Model):
    """A model that gives an answer for a row. PREDICT, the macros and the stored counts all run its SQL.

    Where a method takes `column`, that is a function from an input's name to the SQL that refers to it. Where it takes
    `relation`, that is SQL for a table or a subquery.
    """

    learner_noun = "learner"
    part: ClassVar[str]  # what its numbered parts are called: rule, node or line
    parts_overlap: ClassVar[bool] = False  # whether several parts may apply to one row

    # The columns of REQUIRES. A row that lacks a value in one of them gets no answer.
    required: tuple[str, ...] = field(default=(), kw_only=True)

    # What it tests and reads

    @property
    @abstractmethod
    def conditions(self) -> int: ...

    @property
    @abstractmethod
    def tests(self) -> tuple[Test, ...]:
        """The tests of all its parts, in order."""

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return terms_of(self.tests)

    @cached_property
    def tested(self) -> frozenset[str]:
        """The names of the columns from which its terms are computed."""
        return frozenset(name for term in self.terms for name in term.columns)

    @cached_property
    def inputs(self) -> dict[str, Attribute]:
        """The tested columns and those of REQUIRES. A derived model may require a column that it does not test."""
        names = self.tested.union(self.required)
        return {attribute.name: attribute for attribute in self.attributes if attribute.name in names}

    def tests_on(self, name: str) -> Sequence[Test]:
        return self._tests_by_column.get(name, ())

    @cached_property
    def _tests_by_column(self) -> dict[str | None, list[Test]]:
        tests: dict[str | None, list[Test]] = {}
        for test in (*self.tests, *self.requirement):
            tests.setdefault(test.term.column, []).append(test)
        return tests

    @abstractmethod
    def with_conditions(self, change: Callable[[Condition], Condition]) -> Self:
        """Return the model with a function applied to each of its conditions."""

    def with_ranks_as_lists(self) -> Self:
        ranked = {attribute.name: attribute for attribute in self.attributes if attribute.is_ranked}
        if not ranked:
            return self
        model = self.with_conditions(lambda condition: with_listed_ranks(condition, ranked))
        return replace(model, attributes=tuple(map(as_stored, self.attributes)))

    def with_codes_outside_slopes(self) -> Self:
        """Return the model with no slope that gives points for a special code."""
        return self

    # Missing values

    def with_required(self, columns: Collection[str]) -> Self:
        """Return the model with exactly these attributes under REQUIRES."""
        names = (attribute.name for attribute in self.attributes)
        return replace(self, required=tuple(name for name in names if name in columns))

    @property
    def requirement(self) -> Condition:
        """The condition that a row must meet to get an answer."""
        return tuple(Test(Term.of(name), "IS NOT NULL") for name in self.required)

    def decides_missing(self, column: str) -> bool:
        """Return whether every row that lacks a column reaches a rule or a line whose only test accepts that."""
        return any(
            len(condition) == 1 and condition[0].term.column == column and condition[0].accepts_missing
            for condition in self._conditions_reached_without(column)
        )

    def _conditions_reached_without(self, column: str) -> Iterator[Condition]:
        """Yield the conditions that are tried on every row which lacks this column and no other."""
        for condition in self.part_conditions.values():
            yield condition
            may_take_the_row = all(test.accepts_missing for test in condition if column in test.term.columns)
            if may_take_the_row and not is_null_test(condition) and not self.parts_overlap:
                return

    def _requires_text(self) -> list[str]:
        """Return the lines of the REQUIRES clause, with which the model's text begins."""
        if not self.required:
            return []
        phrases = [f"{identifier(name)}," for name in self.required]
        phrases[0] = f"REQUIRES ({phrases[0]}"
        phrases[-1] = f"{phrases[-1].removesuffix(',')})"
        return wrap_phrases(phrases, LINE_WIDTH)

    # Its parts, each by its number

    @property
    @abstractmethod
    def answers(self) -> dict[int, Value | None]:
        """The answer of each part, or None for a part that only adds to an answer."""

    @property
    @abstractmethod
    def part_rows(self) -> dict[int, int | None]:
        """The number of training rows of each part, or None where they were not counted."""

    @property
    @abstractmethod
    def part_conditions(self) -> dict[int, Condition]:
        """The whole condition of each part."""

    @property
    def acting_conditions(self) -> dict[int, Condition]:
        """For each part, the condition that selects the rows on which it has most of its effect."""
        return self.part_conditions

    # Prediction

    def points(self, column: Callable[[str], str]) -> str:
        """Return SQL for a row's total of points, which is NULL for a model that has none."""
        return "CAST(NULL AS DOUBLE)"

    @property
    def more_points_are_safer(self) -> bool:
        """Whether the prediction falls as the points rise, as on a lender's scale."""
        return False

    @property
    @abstractmethod
    def added_columns(self) -> tuple[str, ...]:
        """The names of the columns that PREDICT adds."""

    @abstractmethod
    def prediction(self, column: Callable[[str], str]) -> str:
        """Return SQL for a row's answer."""

    def deciding_part(self, column: Callable[[str], str]) -> str:
        """Return SQL for the number of the part that gives a row its answer, or NULL if no single part does."""
        return "CAST(NULL AS INTEGER)"

    @abstractmethod
    def unanswered(self, column: Callable[[str], str]) -> str | None:
        """Return SQL for whether a row gets no answer, or None if every row gets one."""

    @abstractmethod
    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        """Return a query for a relation's rows, with the `added_columns` under the given names."""

    @abstractmethod
    def estimates(self, rows: RowsInMemory) -> Any:
        """Return the array of some rows' risks or quantities, with NaN where the model gives no answer."""

    def _writer(self, column: Callable[[str], str] = quoted) -> SqlWriter:
        return SqlWriter(self.inputs, column)

    # Counting and evaluation

    @abstractmethod
    def parts_query(self, relation: str) -> str:
        """Return a query for the number of each part that applies to any row, and its count. It needs no target."""

    @abstractmethod
    def outcome_query(self, relation: str) -> str:
        """Return the query for the outcomes that the task's measures read. Each row must have a target."""

    def rule_outcome_query(self, relation: str) -> str:
        """Return the query for the outcomes that the measure BY RULE reads."""
        return self.outcome_query(relation)

    @abstractmethod
    def statistics_query(self, relation: str) -> str:
        """Return the query for the statistics of each part. Each row must have a target."""

    @abstractmethod
    def with_statistics(self, rows: StatisticsRows) -> Self:
        """Return the model with the counts in the result of that query."""

    @abstractmethod
    def without_means_below(self, min_rows: int) -> Self:
        """Return the model without the mean of any part that has so few rows that it would give away their values."""

    # Derived models and constraints

    def reestimate(self) -> Self:
        """Return the model with the estimates that its counts call for."""
        return self

    @abstractmethod
    def for_risk(self, value: Value) -> Self:
        """Return the model as one that estimates the probability of a value."""

    @abstractmethod
    def trend_violation(self, trends: Mapping[str, int]) -> str | None:
        """Return a clause that says where the estimate can go against a column's trend, or None if it cannot."""

    def with_trends(self, trends: Mapping[str, int]) -> dict[str, Attribute]:
        """Return the inputs, each with its trend."""
        return {name: replace(attribute, trend=trends.get(name, 0)) for name, attribute in self.inputs.items()}
