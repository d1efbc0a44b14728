"""A related term: a column of a link, the age of a date, or an aggregate of a link's rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from inductdb import limits
from inductdb.errors import Error, suggestion
from inductdb.models.attributes import Attribute, Domain
from inductdb.models.records import Record, check_type
from inductdb.models.related.links import Link, column_record, read_column_record
from inductdb.sql_text import UnquotedName, Value, identifier, literal, plain
from inductdb.wording import listed

MICROSECONDS_PER_HOUR = 3_600_000_000
MICROSECONDS_PER_DAY = 24 * MICROSECONDS_PER_HOUR

AGE = "days_since"
TOTALS = ("count", "count_distinct", "sum")  # these are 0 over no rows, and grow with the length of the history
AGES_OF_ROWS = ("days_since_first", "days_since_last")
_OF_NUMBERS = ("sum", "avg", "min", "max")
AGGREGATES = ("count", "count_distinct", "share", *_OF_NUMBERS, "last", *AGES_OF_ROWS)


class Window(NamedTuple):
    """The time up to the as-of date, as in WITHIN 90 DAYS. It includes its first moment."""

    length: int
    unit: str  # HOURS or DAYS

    @property
    def microseconds(self) -> int:
        return self.length * {"HOURS": MICROSECONDS_PER_HOUR, "DAYS": MICROSECONDS_PER_DAY}[self.unit]

    def __str__(self) -> str:
        return f"WITHIN {self.length} {self.unit.removesuffix('S') if self.length == 1 else self.unit}"


class Filter(NamedTuple):
    """The WHERE of an aggregate."""

    column: Attribute
    value: Value


def term_text(
    function: str | None, names: Iterable[str], where: tuple[str, Value] | None = None, window: Window | None = None
) -> str:
    """Return a term as it is printed. `names` has its link, its column, or both."""
    words = [".".join(map(identifier, names))]
    if where:
        words.append(f"WHERE {identifier(where[0])} = {literal(where[1])}")
    if window:
        words.append(str(window))
    return f"{function}({' '.join(words)})" if function else words[0]


@dataclass(frozen=True)
class RelatedTerm:
    """A value for each source row. Making one that has no meaning raises an error.

    function
        An aggregate, `days_since`, or None for the column itself.
    link
        None only for the age of a date in the source.
    as_of
        The source's column of as-of dates, if there is one.
    """

    function: str | None
    link: Link | None
    column: Attribute | None = None
    where: Filter | None = None
    window: Window | None = None
    as_of: Attribute | None = None

    def __post_init__(self) -> None:
        if fault := self._aggregate_fault() if self.is_aggregate else self._column_fault():
            raise Error(f"{self} has no meaning: {fault}")

    def __str__(self) -> str:
        names = [part.name for part in (self.link, self.column) if part]
        return term_text(self.function, names, self.where and (self.where.column.name, self.where.value), self.window)

    @property
    def name(self) -> "TermName":
        return TermName(self)

    @property
    def is_aggregate(self) -> bool:
        return self.function not in (None, AGE)

    @property
    def picks_one_value(self) -> bool:
        """Whether it gives one of a column's values unchanged. Such a term can give a special code, like the column."""
        return self.function in (None, "min", "max", "last")

    @property
    def reads_date(self) -> bool:
        return self.column is not None and self.column.domain.has_date

    @property
    def needs_as_of(self) -> bool:
        return self.as_of is not None and (self.reads_date or bool(self.link and self.link.dated_by))

    @property
    def link_columns(self) -> list[Attribute]:
        """The columns that it reads from its link's table."""
        return [column for column in (self.column, self.where and self.where.column) if column] if self.link else []

    @property
    def source_columns(self) -> list[Attribute]:
        """The columns that it reads from the source."""
        own = [above for above, _ in self.link.chain[0].on] if self.link else [self.column]
        return [column for column in (*own, self.as_of if self.needs_as_of else None) if column]

    def _column_fault(self) -> str | None:
        if self.column is None or not (self.link or self.function):
            return "it names no column of a link"
        if self.where or self.window:
            return "only an aggregate takes WHERE or WITHIN"
        if self.link and not self.link.gives_one_row:
            return (
                f"{self.link} has many rows for a source row, so it needs an aggregate, such as last or avg; "
                f"to leave the column out, write IGNORE ({identifier(self.column.name)}) after the link"
            )
        if self.function and not self.reads_date:
            return f"{AGE} takes a date or a timestamp"
        if not self.function and self.reads_date and self.as_of:
            return f"under ASOF a date is tested by its age, as in {AGE}({self})"
        return self._time_fault(needs_as_of=bool(self.function))

    def _aggregate_fault(self) -> str | None:
        function, link, column = self.function or "", self.link, self.column
        if function not in AGGREGATES:
            known = (*AGGREGATES, AGE)
            return (
                f"there is no function {identifier(function)}{suggestion(function, known) or f'; use {listed(known)}'}"
            )
        if link is None:
            return "it names no link"
        if link.gives_one_row:
            return f"{link} has at most one row for a source row, so its columns are written as {link}.column"
        if function == "share" and (column or not self.where):
            return f"share takes a link and a WHERE, as in share({link} WHERE column = value)"
        if function in (*_OF_NUMBERS, "count_distinct", "last") and not column:
            return f"{function} takes a column, as in {function}({link}.column)"
        if column and function in _OF_NUMBERS and not column.domain.numeric:
            return f"{function} takes numbers, and {identifier(column.name)} holds {column.domain.noun}"
        if column and function in AGES_OF_ROWS and not self.reads_date:
            return f"{function} takes a link, or a column of dates"
        if column and function == "last" and (self.reads_date or column.domain is Domain.TIME):
            return "last takes no date or time; days_since_last gives an age"
        if self.where and self.where.column.domain.ordered and not self.where.column.domain.numeric:
            return "WHERE compares text, a number or a boolean"
        if self.window and not 1 <= self.window.length <= limits.WINDOW_LENGTH:
            return f"a window is 1 to {limits.WINDOW_LENGTH:,} hours or days"
        if not link.dated_by and (self.window or function == "last" or (function in AGES_OF_ROWS and not column)):
            return f"the rows of {link} have no time"
        return self._time_fault(needs_as_of=function in AGES_OF_ROWS)

    def _time_fault(self, *, needs_as_of: bool) -> str | None:
        if self.as_of is None:
            return "it needs ASOF" if needs_as_of or (self.link and self.link.dated_by) else None
        if not self.as_of.domain.has_date:
            return "ASOF takes a date or a timestamp"
        return time_zone_fault(self.column, self.as_of) if self.column and self.reads_date else None

    def to_record(self) -> Record:
        """Return the term's row of induct.terms."""
        return {
            "attribute": str(self),
            "function": self.function,
            "link": self.link.name if self.link else None,
            **column_record("value", self.column),
            **column_record("where", self.where.column if self.where else None),
            "where_value": plain(self.where.value) if self.where else None,
            "window_length": self.window.length if self.window else None,
            "window_unit": self.window.unit if self.window else None,
            **column_record("as_of", self.as_of),
        }

    @classmethod
    def from_record(cls, row: Record, links: Mapping[str, Link]) -> Self:
        where, window = read_column_record("where", row), None
        if row["window_length"] is not None:
            if row["window_unit"] not in ("HOURS", "DAYS"):
                raise ValueError("a window is in HOURS or DAYS")
            window = Window(check_type(row["window_length"], int), row["window_unit"])
        return cls(
            None if row["function"] is None else check_type(row["function"], str),
            None if row["link"] is None else links[row["link"]],
            read_column_record("value", row),
            Filter(where, where.coerce(check_type(row["where_value"], str))) if where else None,
            window,
            read_column_record("as_of", row),
        )


def time_zone_fault(time: Attribute, as_of: Attribute) -> str | None:
    """Return why it cannot be told whether a time is before the as-of date, if it cannot."""
    if (time.domain is Domain.INSTANT) == (as_of.domain is Domain.INSTANT):
        return None
    zoned, unzoned = (time, as_of) if time.domain is Domain.INSTANT else (as_of, time)
    name = identifier(zoned.name)
    return (
        f"{name} has a time zone and {identifier(unzoned.name)} has none, so it is unclear which is earlier; "
        f"convert one in a view, as in {name} AT TIME ZONE 'UTC'"
    )


class TermName(UnquotedName):
    """The name of an attribute that is a related term. It is the term's text, and `term` is the term itself.

    So wherever the name goes, as into a test or a slope, it can still be told from a column that has such a name.
    """

    term: RelatedTerm

    def __new__(cls, term: RelatedTerm) -> Self:
        name = super().__new__(cls, str(term))
        name.term = term
        return name

    def __reduce__(self) -> tuple[type[Self], tuple[RelatedTerm]]:
        return type(self), (self.term,)


def terms_among(names: Iterable[str]) -> list[RelatedTerm]:
    """Return the related terms that some of these names stand for."""
    return [name.term for name in dict.fromkeys(names) if isinstance(name, TermName)]
