"""The nodes of the syntax tree that several statements share. They are frozen dataclasses.

Many of them record their offset into the script, so that an error message can point at them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import TYPE_CHECKING, TypeVar, dataclass_transform

from inductdb.errors import Error
from inductdb.language.tokens import Token
from inductdb.sql_text import Value, identifier, literal

if TYPE_CHECKING:
    from inductdb.models import Version
    from inductdb.models.related.terms import Window

T = TypeVar("T")

# A statement inside a block stays a list of tokens until it runs, because its variables have no values before that.
Tokens = list[Token]
Body = tuple[Tokens, ...]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def node(statement: type[T]) -> type[T]:
    """Make a class a frozen dataclass with keyword-only fields, as the node of every statement is."""
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(statement)


@dataclass(frozen=True)
class Name:
    text: str
    at: int


@dataclass(frozen=True)
class Literal:
    value: Value
    at: int
    has_exponent: bool = False  # as in 1e3, which SQL reads as a DOUBLE


@dataclass(frozen=True)
class RelatedTerm(Name):
    """A term such as `customers.country` or `count(orders)`. It stands where a column can, and `text` is its name.

    `names` has the link, the column, or both.
    """

    function: str | None
    names: tuple[Name, ...]
    where: tuple[Name, Literal] | None = None
    window: Window | None = None


@dataclass(frozen=True)
class Table:
    parts: tuple[str, ...]
    at: int

    def __str__(self) -> str:
        return ".".join(map(identifier, self.parts))


@dataclass(frozen=True)
class File:
    path: str
    at: int

    def __str__(self) -> str:
        return literal(self.path)


@dataclass(frozen=True)
class Query:
    """A statement in parentheses. `text` includes the parentheses."""

    statement: Statement
    text: str
    at: int

    def __str__(self) -> str:
        return self.text


Source = Table | File | Query


@dataclass(frozen=True)
class ModelName:
    name: str
    version: Version
    at: int | None = None

    def __str__(self) -> str:
        return self.name if self.version is None else f"{self.name}@{self.version}"


@dataclass(frozen=True)
class Call:
    """A method with its options, as in `anneal(seed = 1)`."""

    name: Name
    settings: tuple[Setting, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class Setting:
    name: Name
    value: Literal | Call | ModelName | Table | dict[Literal, Literal] | list[Literal]
    at: int


@dataclass(frozen=True)
class Test:
    """A comparison of a weighted sum of columns, most often one column, with literals. `or_null` lets NULL pass too."""

    summands: tuple[tuple[float, Name], ...]
    operator: str
    operands: tuple[Literal, ...]
    or_null: bool


@dataclass(frozen=True)
class Rule:
    tests: tuple[Test, ...]
    label: Literal


@dataclass(frozen=True)
class Step:
    """A line of a scorecard of the form `IF tests THEN ADD points`. The verb is ADD or TIMES."""

    tests: tuple[Test, ...]
    verb: Name
    points: Literal


@dataclass(frozen=True)
class Slope:
    """A line of a scorecard of the form `ADD points PER column FROM low TO high EXCEPT (codes)`."""

    verb: Name
    points: Literal
    column: Name
    low: Literal
    high: Literal
    excluded: tuple[Literal, ...] = ()


Line = Step | Slope


@dataclass(frozen=True)
class Codes:
    """A column under SPECIAL, with its codes."""

    column: Name
    values: tuple[Literal, ...]


@dataclass(frozen=True)
class Ordering:
    """A column under ORDERED, with its values from the lowest to the highest if they are listed."""

    column: Name
    values: tuple[Literal, ...]


@node
class Link:
    """One link under RELATED. `time` has the column after TIME, or else says whether TIME NONE is written."""

    table: Table
    alias: Name | None = None
    parent: Name | None = None
    using: tuple[Name, ...] = ()
    equalities: tuple[tuple[Name, Name], ...] = ()
    time: Name | bool = False
    ignored: tuple[Name, ...] = ()

    @property
    def says_time_none(self) -> bool:
        return self.time is True


@dataclass(frozen=True)
class CommonTable:
    """One table of a WITH clause, with the offsets into the script at which it is defined and visible."""

    name: str
    definition: range
    visible: range
    recursive: bool


class Statement:
    """The base class of the nodes of all statements."""


@node
class Sql(Statement):
    """A statement for DuckDB. `queries` are the inductdb statements that it holds in parentheses.

    If part of the text looked like an inductdb statement but did not parse as one, that error is kept. It is shown
    instead of DuckDB's error if DuckDB finds a syntax error too. If `is_last_resort`, the text is an unfinished
    inductdb statement that might still be valid SQL, and the kept error replaces any error of DuckDB's.
    """

    text: str
    at: int
    queries: tuple[Query, ...] = ()
    common_tables: tuple[CommonTable, ...] = ()
    parse_error: Error | None = None
    is_last_resort: bool = False


@node
class Roles(Statement):
    """A statement with clauses that give columns their roles, such as TARGET and IGNORE."""

    target: Name | None = None
    risk: Literal | None = None
    quantity: Name | None = None
    exposure: Name | None = None
    duration: Name | None = None
    horizon: Literal | None = None
    weighted_by: Name | None = None
    special: tuple[Codes, ...] | None = None  # None without the clause, and empty for SPECIAL ()
    attributes: tuple[Name, ...] = ()
    ignore: tuple[Name, ...] = ()
    nominal: tuple[Name, ...] = ()
    ordered: tuple[Ordering, ...] = ()
    monotone: tuple[tuple[Name, str], ...] = ()
    key: tuple[Name, ...] = ()
    as_of: Name | None = None
    related: tuple[Link, ...] = ()


@node
class Queryable(Statement):
    """A statement that only reads and returns rows. It can take INTO, or stand in parentheses as a subquery."""

    into: Table | None = None
    replace: bool = False

    @property
    def copied_source(self) -> Source | None:
        """The source whose rows and columns are all in the result, if there is one. INTO may replace its table."""
        return None


def related_terms_in(part: object) -> Iterator[RelatedTerm]:
    """Yield the related terms that are written in a node or in a tuple of nodes, but not those of a nested query."""
    if isinstance(part, RelatedTerm):
        yield part
    elif isinstance(part, tuple):
        for member in part:
            yield from related_terms_in(member)
    elif is_dataclass(part) and not isinstance(part, Query):
        yield from related_terms_in(tuple(vars(part).values()))
