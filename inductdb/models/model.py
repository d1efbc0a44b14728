"""What each kind of model declares, so that no other code need ask which kind it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.codes import Codes, codes_among
from inductdb.models.conditions import Condition, Term, Test, is_null_test
from inductdb.models.layout import LINE_WIDTH, wrapped
from inductdb.models.node import Node
from inductdb.models.ranks import as_stored, with_listed_ranks
from inductdb.models.records import Records
from inductdb.models.spelling import Value, identifier, quoted
from inductdb.models.tasks.task import Tally, Task

# The parameters of a model's macros: names that hide no column, and that mark a macro as ours.
MACRO_ROW, MACRO_TABLE = "the row", "the table"

SeenValues = Mapping[str, Sequence[str]]  # training values by column, for attributes that list no legal values


class Listing(NamedTuple):
    """The table that SHOW MODEL reads."""

    table: str
    key: str
    hidden: tuple[str, ...]


class Rows(Protocol):
    """Rows that a model can be run on in memory. Both methods give an array."""

    def __len__(self) -> int: ...

    def matching(self, condition: Condition) -> Any: ...

    def values(self, column: str) -> Any: ...


@dataclass(frozen=True)
class Model(ABC):
    kind: ClassVar[str]  # as induct.models has it
    noun: ClassVar[str]
    units: ClassVar[tuple[str, str]]  # what its size counts: one, and several
    made_by: ClassVar[str]  # the statement that learns one
    example: ClassVar[str]  # of that statement, for HELP
    learner_noun: ClassVar[str]
    tables: ClassVar[Mapping[str, tuple[str, ...]]]  # of the knowledge base, with the columns that order their rows
    listing: ClassVar[Listing]
    gives_classes: ClassVar[bool] = True  # or else it needs a risk or a quantity

    attributes: tuple[Attribute, ...]
    target: Task

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    @abstractmethod
    def conditions(self) -> int | None: ...

    @property
    @abstractmethod
    def inputs(self) -> dict[str, Attribute]:
        """The attributes that it reads, by name."""

    @property
    def leaves(self) -> tuple[Node, ...]:
        """Its parts that give an answer."""
        return ()

    def with_ranks_as_lists(self) -> Self:
        """This model as it is stored, once what was ORDERED for a learner is said in a way that SQL shares."""
        return self

    @property
    def text_columns(self) -> set[str]:
        return {each.name for each in (*self.attributes, self.target) if each.name and each.domain is Domain.TEXT}

    @abstractmethod
    def text(self, depth: int | None = None) -> str:
        """As people read it, down to a depth if it has levels."""

    def glance(self) -> str:
        """Its text for a screen, which may fold away what says little."""
        return self.text()

    def keys_within(self, depth: int) -> list[int] | None:
        """The keys of its listing's rows down to a depth, if it has levels."""
        return None

    @abstractmethod
    def records(self) -> Records:
        """Its rows of its own `tables`."""

    @classmethod
    @abstractmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self: ...

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self | None:
        """The model that gives every row one answer, if this kind gives answers."""
        return None

    def tests_on(self, name: str) -> Sequence[Test]:
        """Return its tests of one column."""
        return ()

    def known_text(self, attribute: Attribute, seen: SeenValues) -> set[str]:
        """Return the values of a text column that it has met in training, or that its tests name."""
        named = (operand for test in self.tests_on(attribute.name) for operand in test.operands)
        return set(map(str, [*attribute.values, *seen.get(attribute.name, ()), *named]))

    def codes(self, attributes: Iterable[Attribute], seen: SeenValues) -> dict[str, Codes]:
        """Return the codes of each of these attributes that is text, and has values that look like another type."""
        texts = (attribute for attribute in attributes if attribute.domain is Domain.TEXT)
        return {each.name: codes for each in texts if (codes := codes_among(self.known_text(each, seen)))}

    def macros(self, seen: SeenValues) -> list[str]:
        """What follows the name in each CREATE MACRO that runs it."""
        return []


@dataclass(frozen=True)
class Predictor(Model):
    """A model that answers its question for any row. PREDICT, the macros and the stored counts all run its SQL."""

    learner_noun = "learner"
    part: ClassVar[str]  # what its numbers number
    parts_overlap: ClassVar[bool] = False  # so a row may meet several

    # The columns of REQUIRES. A row that lacks a value in one of them gets no answer.
    required: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    @abstractmethod
    def conditions(self) -> int: ...

    @property
    @abstractmethod
    def tests(self) -> tuple[Test, ...]: ...

    @cached_property
    def inputs(self) -> dict[str, Attribute]:
        names = self.tested.union(self.required)
        return {attribute.name: attribute for attribute in self.attributes if attribute.name in names}

    @cached_property
    def tested(self) -> frozenset[str]:
        """The names of the columns in its conditions. A derived model may require others too."""
        return frozenset(name for test in self.tests for name in test.term.columns)

    def requiring(self, columns: Collection[str]) -> Self:
        """This model with just these attributes under REQUIRES."""
        return replace(self, required=tuple(each.name for each in self.attributes if each.name in columns))

    @property
    def requirement(self) -> Condition:
        """The condition that a row must meet to get an answer."""
        return tuple(Test(Term.of(name), "IS NOT NULL") for name in self.required)

    def decides_missing(self, column: str) -> bool:
        """Whether every row that lacks a column gets its answer from a rule or a line that is about just that."""
        return any(
            len(condition) == 1 and condition[0].term.column == column and condition[0].accepts_missing
            for condition in self._conditions_reached_without(column)
        )

    def _conditions_reached_without(self, column: str) -> Iterator[Condition]:
        """The conditions that are tried on every row that lacks a column, but for rows that lack another one too."""
        for condition in self.part_conditions.values():
            yield condition
            can_take_a_row = all(test.accepts_missing for test in condition if column in test.term.columns)
            if can_take_a_row and not is_null_test(condition) and not self.parts_overlap:
                return

    def requires_lines(self) -> list[str]:
        """The lines with which its text begins, if it requires any column."""
        if not self.required:
            return []
        phrases = [f"{identifier(name)}," for name in self.required]
        phrases[0] = f"REQUIRES ({phrases[0]}"
        phrases[-1] = f"{phrases[-1].removesuffix(',')})"
        return wrapped(phrases, LINE_WIDTH)

    @abstractmethod
    def with_conditions(self, change: Callable[[Condition], Condition]) -> Self: ...

    def with_ranks_as_lists(self) -> Self:
        ranked = {each.name: each for each in self.attributes if each.is_ranked}
        if not ranked:
            return self
        spelt = self.with_conditions(lambda condition: with_listed_ranks(condition, ranked))
        return replace(spelt, attributes=tuple(map(as_stored, self.attributes)))

    @property
    @abstractmethod
    def answers(self) -> dict[int, Value | None]:
        """What each part gives, by its number. It is None for one that only adds to an answer."""

    @property
    @abstractmethod
    def part_rows(self) -> dict[int, int | None]:
        """The training rows of each part, where they were counted."""

    @property
    @abstractmethod
    def part_conditions(self) -> dict[int, Condition]:
        """The whole condition of each part."""

    @property
    @abstractmethod
    def added_columns(self) -> tuple[str, ...]:
        """The names of what PREDICT adds to a row."""

    @abstractmethod
    def prediction(self, column: Callable[[str], str]) -> str:
        """SQL for a row's answer, given the SQL for each of its columns."""

    def deciding_part(self, column: Callable[[str], str]) -> str:
        """SQL for the number of the part that gives a row its answer, if one part does."""
        return "CAST(NULL AS INTEGER)"

    @abstractmethod
    def parts_query(self, relation: str) -> str:
        """The number of each part that some rows meet, and how many do. It needs no target."""

    @abstractmethod
    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        """A relation's rows with the `added_columns` under these names."""

    @abstractmethod
    def estimates(self, rows: Rows) -> Any:
        """The array of some rows' risks or quantities, with NaN where it gives none."""

    @abstractmethod
    def outcome_query(self, relation: str) -> str:
        """What the question's measures read, of rows with a known answer."""

    def rule_outcome_query(self, relation: str) -> str:
        """The same for the measures BY RULE."""
        return self.outcome_query(relation)

    @abstractmethod
    def tally_query(self, relation: str) -> str:
        """What `with_tally` reads, of rows with a known answer."""

    @abstractmethod
    def with_tally(self, tally: Tally) -> Self:
        """This model with the statistics of other rows."""

    @abstractmethod
    def without_means_below(self, min_rows: int) -> Self:
        """This model without the mean quantity of any part with so few rows that it would give a person's away."""

    def reestimated(self) -> Self:
        """This model with the estimates that its statistics call for."""
        return self

    @abstractmethod
    def breach(self, trends: Mapping[str, int]) -> str | None:
        """A clause that says where the estimate can go against a column's trend, if it can."""

    def with_trends(self, trends: Mapping[str, int]) -> dict[str, Attribute]:
        return {name: replace(each, trend=trends.get(name, 0)) for name, each in self.inputs.items()}

    @abstractmethod
    def for_risk(self, value: Value) -> Self:
        """This model as one that says how likely a value is."""

    @abstractmethod
    def unanswered(self, column: Callable[[str], str]) -> str | None:
        """SQL for whether a row gets no answer, if any can."""

    def tests_on(self, name: str) -> Sequence[Test]:
        return self._tests_by_column.get(name, ())

    @cached_property
    def _tests_by_column(self) -> dict[str | None, list[Test]]:
        tests: dict[str | None, list[Test]] = {}
        for test in (*self.tests, *self.requirement):
            tests.setdefault(test.term.column, []).append(test)
        return tests

    def macros(self, seen: SeenValues) -> list[str]:
        # Each holds the whole model: one that called the other would fail once its file is attached.
        row, table, codes = quoted(MACRO_ROW), quoted(MACRO_TABLE), self.codes(self.inputs.values(), seen)

        def checked(value: str, prefix: str) -> str:
            stops = " ".join(each.stop(name, prefix + quoted(name)) for name, each in codes.items())
            return f"CASE {stops} ELSE {value} END" if stops else value

        def column(prefix: str, name: str) -> str:
            return self.inputs[name].at_own_precision(prefix + quoted(name))

        rows = f"(FROM query_table({table}) WHERE {checked('TRUE', '')})" if codes else f"query_table({table})"
        return [
            f"({row}) AS {checked(self.prediction(partial(column, f'{row}.')), f'{row}.')}",
            f"({table}) AS TABLE {self.prediction_query(rows, partial(column, ''), self.added_columns)}",
        ]
