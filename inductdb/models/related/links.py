"""A link: the way from a source's row to its rows in another table."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from inductdb import limits
from inductdb.errors import Error
from inductdb.models.attributes import Attribute, Domain, domain_of
from inductdb.models.records import Record, check_type
from inductdb.sql_text import identifier, quoted

# DuckDB reads a file or a URL if no table has such a name, and an imported model must read nothing but tables.
_PATH_CHARACTERS = re.compile(r"[./\\:*?[]")
_FILE_ENDING = re.compile(r"csv|tsv|txt|n?d?jsonl?|parquet|xlsx|avro|arrow|gz|zst|d?db|duckdb|sqlite", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    """A table that hangs from the source, or from another link.

    table
        The parts of the table's name.
    parent
        The link that it hangs from, or None for the source.
    on
        The pairs of columns that must be equal: one of the parent, and one of this table.
    time
        The column that dates its rows. A row is seen only if that is before the as-of date.
    is_unique
        Whether no two rows of the table have the same values in its columns of `on`.
    ignored
        The columns that no term may use.
    """

    name: str
    table: tuple[str, ...]
    parent: "Link | None"
    on: tuple[tuple[Attribute, Attribute], ...]
    time: Attribute | None
    is_unique: bool
    ignored: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.chain) > limits.LINK_DEPTH:
            raise Error(f"links go at most {limits.LINK_DEPTH} deep, and {self} is {len(self.chain)} from the source")
        if any(map(_PATH_CHARACTERS.search, self.table)) or (self.table[1:] and _FILE_ENDING.fullmatch(self.table[-1])):
            raise Error(f"{self.table_text} is named like a file; link to a table or a view with a plain name")

    def __str__(self) -> str:
        return identifier(self.name)

    @property
    def table_text(self) -> str:
        return ".".join(map(identifier, self.table))

    def table_sql(self, quote: Callable[[str], str] = quoted) -> str:
        return ".".join(map(quote, self.table))

    @cached_property
    def chain(self) -> tuple["Link", ...]:
        """The links from the source down to this one."""
        return (*self.parent.chain, self) if self.parent else (self,)

    @property
    def gives_one_row(self) -> bool:
        """Whether a source row has at most one row here. The link then gives columns, and otherwise aggregates."""
        return all(link.is_unique for link in self.chain)

    @property
    def dated_by(self) -> "Link | None":
        """The link whose time is the time of these rows: this one, or else the nearest above it that has a time."""
        return next((link for link in reversed(self.chain) if link.time), None)

    @property
    def must_stay_unique(self) -> bool:
        """Whether a second row for one key would make the terms wrong.

        In a link to one row, it would repeat the source's row. In an undated lookup below a link to many rows, as that
        of an order's product, it would count the order twice.
        """
        return self.gives_one_row or (self.is_unique and not self.time)

    @property
    def without_times(self) -> "Link":
        """This link with all its rows seen, whatever their times or those of the rows above them."""
        return replace(self, time=None, parent=self.parent and self.parent.without_times)

    def describes(self, column: str) -> bool:
        """Return whether a column of its table says something about a row: it is neither joined on nor ignored."""
        return column not in (*self.ignored, *(own.name for _, own in self.on))

    def clause(self) -> str:
        """Return the link as it is written under RELATED."""
        words = [self.table_text]
        if self.name != self.table[-1]:
            words.append(f"AS {self}")
        if self.parent:
            words.append(f"OF {self.parent}")
        pairs = [(identifier(above.name), identifier(own.name)) for above, own in self.on]
        if all(above == own for above, own in pairs):
            words.append(f"USING ({', '.join(own for _, own in pairs)})")
        else:
            words.append(f"ON ({', '.join(f'{above} = {own}' for above, own in pairs)})")
        words.append(f"TIME {identifier(self.time.name) if self.time else 'NONE'}")
        if self.ignored:
            words.append(f"IGNORE ({', '.join(map(identifier, self.ignored))})")
        return " ".join(words)


def related_column(name: str, sql_type: str) -> Attribute:
    """Return a column as a link or a term records it. The type of an ENUM would list its values, so it becomes text."""
    return Attribute(name, "VARCHAR" if domain_of(sql_type) is Domain.TEXT else sql_type)


def date_columns(link: Link, types: Mapping[str, str]) -> list[Attribute]:
    """Return the dates and timestamps that describe a link's rows, given the type of each column of its table."""
    dates = [name for name, sql_type in types.items() if (domain := domain_of(sql_type)) and domain.has_date]
    return [Attribute(name, types[name]) for name in dates if link.describes(name)]


def with_links_above(links: Iterable[Link]) -> tuple[Link, ...]:
    """Return some links and all that they hang from, each once and after its parent."""
    return tuple(dict.fromkeys(member for link in links for member in link.chain))


def link_records(links: Iterable[Link]) -> list[Record]:
    """Return the rows of induct.links."""
    return [
        {
            "position": position,
            "link": link.name,
            "table_name": list(link.table),
            "parent": link.parent.name if link.parent else None,
            "parent_columns": [above.name for above, _ in link.on],
            "parent_types": [above.type for above, _ in link.on],
            "own_columns": [own.name for _, own in link.on],
            "own_types": [own.type for _, own in link.on],
            **column_record("time", link.time),
            "is_unique": link.is_unique,
            "ignored": list(link.ignored),
        }
        for position, link in enumerate(links, 1)
    ]


def read_links(rows: Iterable[Record]) -> dict[str, Link]:
    """Return the links that some rows describe, by name. Raises ValueError or KeyError if they describe none."""
    links: dict[str, Link] = {}
    for row in rows:
        above, own = (
            [
                read_column(name, sql_type)
                for name, sql_type in zip(_read_names(row[f"{side}_columns"]), row[f"{side}_types"], strict=True)
            ]
            for side in ("parent", "own")
        )
        [name], table, time = (
            _read_names([row["link"]]),
            _read_names(row["table_name"]),
            read_column_record("time", row),
        )
        if not table or not own or name in links or (time and not time.domain.has_date):
            raise ValueError(f"{name[:40]!r} is not a valid link")
        links[name] = Link(
            name,
            table,
            None if row["parent"] is None else links[row["parent"]],
            tuple(zip(above, own, strict=True)),
            time,
            check_type(row["is_unique"], bool),
            _read_names(row["ignored"]),
        )
    return links


def column_record(role: str, column: Attribute | None) -> Record:
    return {f"{role}_column": column and column.name, f"{role}_type": column and column.type}


def read_column_record(role: str, row: Record) -> Attribute | None:
    return None if row[f"{role}_column"] is None else read_column(row[f"{role}_column"], row[f"{role}_type"])


def read_column(name: object, sql_type: object) -> Attribute:
    checked_name, checked_type = _read_names([name, sql_type])
    column = Attribute(checked_name, checked_type)
    if domain_of(column.type) is None:
        raise ValueError(f"{column.type[:40]!r} is not the type of a column that a link can read")
    return column


def _read_names(values: object) -> tuple[str, ...]:
    names = tuple(check_type(value, str) for value in check_type(values, list))
    if any(not name or "\0" in name for name in names):
        raise ValueError("a name is empty, or holds a NUL")
    return names
