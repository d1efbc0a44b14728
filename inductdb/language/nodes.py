"""The parts that statements share, as frozen values. `at` is an offset into the script, for error messages."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

from inductdb.errors import Error
from inductdb.language.tokens import Token
from inductdb.models import Value, Version, identifier, literal

T = TypeVar("T")

Tokens = list[Token]  # of a statement that is parsed only when its turn comes, since it may name variables
Body = tuple[Tokens, ...]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def node(statement: type[T]) -> type[T]:
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(statement)


@dataclass(frozen=True)
class Name:
    text: str
    at: int


@dataclass(frozen=True)
class Literal:
    value: Value
    at: int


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
    """A statement in parentheses. `text` includes them."""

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
    summands: tuple[tuple[float, Name], ...]
    operator: str
    operands: tuple[Literal, ...]
    or_null: bool


@dataclass(frozen=True)
class Rule:
    tests: tuple[Test, ...]
    label: Literal


@dataclass(frozen=True)
class Slope:
    points: Literal
    column: Name
    low: Literal
    high: Literal


Line = Rule | Slope  # of a scorecard; a rule's label is its points


@dataclass(frozen=True)
class Ordering:
    """A column under ORDERED, with its values from the lowest to the highest if they are listed."""

    column: Name
    values: tuple[Literal, ...]


@dataclass(frozen=True)
class CommonTable:
    """One table of a WITH clause. Both ranges are of offsets into the script."""

    name: str
    definition: range
    visible: range
    recursive: bool


class Statement:
    """Anything that a script holds between semicolons."""


@node
class Sql(Statement):
    """A statement for DuckDB, with any of ours that it holds in parentheses.

    `doubt` is why some part of it did not parse as ours. It is the better message if DuckDB cannot
    parse it either, or if it `is_last_resort`: ours left unfinished, which may still be SQL.
    """

    text: str
    at: int
    queries: tuple[Query, ...] = ()
    common_tables: tuple[CommonTable, ...] = ()
    doubt: Error | None = None
    is_last_resort: bool = False


@node
class Roles(Statement):
    target: Name | None = None
    risk: Literal | None = None
    quantity: Name | None = None
    attributes: tuple[Name, ...] = ()
    ignore: tuple[Name, ...] = ()
    nominal: tuple[Name, ...] = ()
    ordered: tuple[Ordering, ...] = ()
    monotone: tuple[tuple[Name, str], ...] = ()


@node
class Queryable(Statement):
    """Only reads, so it takes INTO, and may stand in parentheses."""

    into: Table | None = None
    replace: bool = False
