"""The joins that compute related terms. PREDICT, LEARN, the macros and every exported dialect use this SQL.

A link to one row is a LEFT JOIN. A link to many rows is a LEFT JOIN of a subquery, which has three layers:

1. the distinct pairs of a key and an as-of date in the source;
2. their range join with the link's rows, which leaves each row that is before the date, with its age;
3. the aggregates of those rows, for each key and date.

Every time is turned into microseconds since 1970, so the arithmetic is the same in all databases.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import dropwhile

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.related.links import Link, with_links_above
from inductdb.models.related.terms import AGES_OF_ROWS, MICROSECONDS_PER_DAY, TOTALS, RelatedTerm
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import quoted

SOURCE = quoted("inductdb rows")  # the alias of the source in DuckDB, which hides none of the user's
_ROW_NUMBER = quoted("inductdb order")
_MOMENTS, _PAIRS = "inductdb_moments", "inductdb_pairs"

# The last digits of a sum depend on the order of adding. Without them, a sum of cents is the same in every run.
_SUM_PRECISION = "1e9"
_TINY = "1e-4"  # A sum of smaller values is not rounded, since too few of its digits would be left.


class TermJoins:
    """Writes the joins that follow `FROM source AS alias`, and an expression over them for each term.

    With `looks_ahead`, a window begins at the as-of date and does not end there. That is for the outcome of SNAPSHOTS.
    """

    def __init__(
        self, terms: Sequence[RelatedTerm], source: str, alias: str, writer: SqlWriter, *, looks_ahead: bool = False
    ) -> None:
        self._terms, self._source, self._alias, self._writer = terms, source, alias, writer
        self._looks_ahead = looks_ahead
        self._as_of = next((term.as_of for term in terms if term.needs_as_of), None)
        self._links = with_links_above(term.link for term in terms if term.link)
        self._aggregates: dict[Link, list[RelatedTerm]] = {}
        for term in terms:
            if term.link and term.is_aggregate:
                self._aggregates.setdefault(term.link, []).append(term)

    def joins(self) -> str:
        lookups = [link for term in self._terms if term.link for link in self._lookups_for(term.link)]
        joins = [*map(self._lookup, dict.fromkeys(lookups)), *map(self._aggregate_join, self._aggregates)]
        return "".join(f"\n{join}" for join in joins)

    def expression(self, term: RelatedTerm) -> str:
        if term.link and term.is_aggregate:
            value = f"{self._alias_of(term.link, 'totals')}.term_{self._aggregates[term.link].index(term) + 1}"
            if term.function not in TOTALS:
                return value
            # Without an as-of date nothing is known, which is not the same as no rows.
            total = f"COALESCE({value}, 0)"
            return f"CASE WHEN {self._source_time()} IS NOT NULL THEN {total} END" if term.needs_as_of else total
        assert term.column
        column = self._column_of(term.link, term.column)
        if not term.function:
            return column
        return self._days(self._age(self._writer.read_related(column, term.column), term.column, self._source_time()))

    def checks(self) -> list[str]:
        """Return conditions that hold, or else stop the query because the key of a link to one row now repeats."""
        checks, writer = [], self._writer
        for link in self._links:
            if link.must_stay_unique:
                keys = [writer.read_related(self._column_of(link, own), own) for _, own in link.on]
                names = ", ".join(own.name for _, own in link.on)
                complaint = (
                    f"the link {link} had one row for each ({names}) when it was linked; "
                    "remove the duplicates that it now has, such as those of "
                )
                first_key = writer.cast(self._column_of(link, link.on[0][1]), "TEXT")
                failure = writer.raise_error(f"{writer.literal(complaint)} || MIN({first_key})")
                checks.append(
                    f"NOT EXISTS (\n  SELECT 1 FROM {self._table(link)}\n"
                    f"  WHERE {' AND '.join(f'{key} IS NOT NULL' for key in keys)}\n  GROUP BY {', '.join(keys)}\n"
                    f"  HAVING CASE WHEN COUNT(*) > 1 THEN {failure} ELSE FALSE END\n)"
                )
        return checks

    # Links to one row

    def _lookups_for(self, link: Link) -> Sequence[Link]:
        """Return the links to one row that are joined to the source itself, on the way to a link."""
        return link.chain if link.gives_one_row else link.chain[: -len(range_joined(link))]

    def _lookup(self, link: Link) -> str:
        read = self._writer.read_related
        tests = [
            f"{key} = {read(self._column_of(link, own), own)}"
            for key, (_, own) in zip(self._parent_keys(link), link.on, strict=True)
        ]
        if link.time and not self._looks_ahead:
            tests.append(is_before(read(self._column_of(link, link.time), link.time), link.time, self._source_time()))
        return f"LEFT JOIN {self._table(link)} ON {' AND '.join(tests)}"

    def _parent_keys(self, link: Link) -> list[str]:
        return [self._writer.read_related(self._column_of(link.parent, above), above) for above, _ in link.on]

    # Links to many rows

    def moment_keys(self, link: Link) -> dict[str, str]:
        """Return the SQL, by alias, of all that a link's aggregates depend on in a source row."""
        keys = {f"key_{number}": key for number, key in enumerate(self._parent_keys(range_joined(link)[0]), 1)}
        if any(term.needs_as_of for term in self._aggregates[link]):
            keys["as_of"] = self._source_time()
        return keys

    def moments(self, link: Link) -> str:
        """Return the query for the source's moments, which are its distinct combinations of the `moment_keys`."""
        columns = ", ".join(f"{sql} AS {alias}" for alias, sql in self.moment_keys(link).items())
        lookups = "".join(f"\n{self._lookup(above)}" for above in self._lookups_for(link))
        return f"SELECT DISTINCT {columns}\nFROM {self._source} AS {self._alias}{lookups}"

    def pairs(self, link: Link, columns: Mapping[str, str]) -> str:
        """Return the query for each of the `moments` with each row that it sees, and some `columns` of those."""
        keys = [f"{_MOMENTS}.{alias}" for alias in self.moment_keys(link)]
        selected = ",\n  ".join([*keys, *(f"{sql} AS {alias}" for alias, sql in columns.items())])
        lines = [f"SELECT {selected}", f"FROM {_nested(self.moments(link))} AS {_MOMENTS}"]
        for depth, member in enumerate(range_joined(link)):
            above = [self._column_of(member.parent, column) for column, _ in member.on] if depth else keys
            tests = [f"{key} = {self._column_of(member, own)}" for key, (_, own) in zip(above, member.on, strict=False)]
            tests += self._time_tests(member, link)
            lines.append(f"JOIN {self._rows(member, link)} AS {self._alias_of(member)}\n  ON {' AND '.join(tests)}")
        return "\n".join(lines)

    def row_age(self, link: Link) -> str:
        """Return SQL, within `pairs`, for the microseconds from a row's time to the as-of date."""
        assert link.dated_by and link.dated_by.time
        return f"{_MOMENTS}.as_of - {self._column_of(link.dated_by, link.dated_by.time)}"

    def row_value(self, link: Link, column: Attribute) -> str:
        """Return SQL, within `pairs`, for a column of a row. Under ASOF, a date is replaced by its age."""
        value = self._column_of(link, column)
        if column.domain.has_date and self._as_of and not self._looks_ahead:
            return self._age(value, column, f"{_MOMENTS}.as_of")
        return value

    def _time_tests(self, member: Link, link: Link) -> list[str]:
        """Return the tests of the time of one of the links that lead to `link`."""
        if not member.time:
            return []
        time, as_of = self._column_of(member, member.time), f"{_MOMENTS}.as_of"
        windows = [term.window.microseconds for term in self._aggregates[link] if term.window]
        if self._looks_ahead:
            return [f"{time} >= {as_of}", f"{time} < {as_of} + {windows[0]}"] if member == link.dated_by else []
        tests = [is_before(time, member.time, as_of)]
        if member == link.dated_by and len(windows) == len(self._aggregates[link]):
            tests.append(f"{time} >= {as_of} - {max(windows)}")
        return tests

    def _rows(self, member: Link, link: Link) -> str:
        """Return a subquery for the columns of one table that are needed on the way to `link`."""
        needed = [own for _, own in member.on] + ([member.time] if member.time else [])
        needed += [above for below in link.chain if below.parent == member for above, _ in below.on]
        if member == link:
            needed += [column for term in self._aggregates[link] for column in term.link_columns]
        columns = ",\n  ".join(
            f"{self._writer.read_related(self._column_of(member, column), column)} AS {self._writer.quote(column.name)}"
            for column in dict.fromkeys(needed)
        )
        return _nested(f"SELECT {columns}\nFROM {self._table(member)}{self._writer.evaluate_once}")

    def _aggregate_join(self, link: Link) -> str:
        terms, keys, totals = self._aggregates[link], self.moment_keys(link), self._alias_of(link, "totals")
        read = dict.fromkeys(column for term in terms for column in term.link_columns)
        aliases = {column: f"value_{number}" for number, column in enumerate(read, 1)}
        columns = {alias: self.row_value(link, column) for column, alias in aliases.items()}
        if link.dated_by:
            columns["age"] = self.row_age(link)
        pairs, groups = f"{_nested(self.pairs(link, columns))} AS {_PAIRS}", list(keys)

        aggregates, window_columns = [], []
        for number, term in enumerate(terms, 1):
            sql = self._aggregate(term, aliases, ", ".join(keys))
            if term.function == "last" and not self._writer.has_arg_max:
                window_columns.append(f"{sql} AS last_{number}")
                sql = f"last_{number}"
                groups.append(sql)
            aggregates.append(f"{self._writer.comment(str(term))}{sql} AS term_{number}")
        if window_columns:
            selected = ",\n  ".join(["*", *window_columns])
            pairs = _nested(f"SELECT {selected}\nFROM {pairs}") + f" AS {_PAIRS}"

        selected = ",\n  ".join([", ".join(keys), *aggregates])
        query = f"SELECT {selected}\nFROM {pairs}\nGROUP BY {', '.join(groups)}"
        tests = " AND ".join(f"{sql} = {totals}.{alias}" for alias, sql in keys.items())
        return f"LEFT JOIN {_nested(query)} AS {totals}\n  ON {tests}"

    def _aggregate(self, term: RelatedTerm, aliases: Mapping[Attribute, str], keys: str) -> str:
        """Return SQL for an aggregate of the pairs. `last` may be a window function, which is equal in a group."""
        writer, function = self._writer, term.function or ""
        in_window = [f"age <= {term.window.microseconds}"] if term.window and not self._looks_ahead else []
        tests = [*in_window]
        if term.where:
            tests.append(f"{aliases[term.where.column]} = {writer.literal(term.where.value)}")
        value = _only_if(tests, aliases[term.column] if term.column else "age" if function in AGES_OF_ROWS else "1")

        if function in AGES_OF_ROWS:
            return self._days(f"{'MAX' if function == 'days_since_first' else 'MIN'}({value})")
        if function == "count_distinct":
            return f"COUNT(DISTINCT {value})"
        if function == "share":
            return f"{writer.cast(f'COUNT({value})', 'DOUBLE')} / NULLIF(COUNT({_only_if(in_window, '1')}), 0)"
        if function == "last":
            order = f"CASE WHEN {value} IS NOT NULL THEN age END ASC NULLS LAST, {value} DESC"
            if writer.has_arg_max:
                return f"arg_max({value}, (-age, {value}))"
            return f"FIRST_VALUE({value}) OVER (PARTITION BY {keys} ORDER BY {order})"
        if function not in ("sum", "avg"):
            return f"{function.upper()}({value})"
        total = f"SUM({writer.cast(value, 'DOUBLE')})"
        if term.column and term.column.domain is Domain.REAL:
            rounded = f"ROUND({total} * {_SUM_PRECISION}) / {_SUM_PRECISION}"
            are_tiny = f"MIN({value}) > -{_TINY} AND MAX({value}) < {_TINY}"
            total = f"CASE WHEN {are_tiny} THEN {total} ELSE {rounded} END"
        return total if function == "sum" else f"{total} / NULLIF(COUNT({value}), 0)"

    # Names and times

    def _alias_of(self, link: Link, suffix: str = "link") -> str:
        return self._writer.quote(f"{link.name} {suffix}")

    def _table(self, link: Link) -> str:
        return f"{link.table_sql(self._writer.quote)} AS {self._alias_of(link)}"

    def _column_of(self, link: Link | None, column: Attribute) -> str:
        return f"{self._alias_of(link) if link else self._alias}.{self._writer.quote(column.name)}"

    def _source_time(self) -> str:
        assert self._as_of
        return self._writer.read_related(self._column_of(None, self._as_of), self._as_of)

    def _age(self, time: str, column: Attribute, as_of: str) -> str:
        return _only_if([is_before(time, column, as_of)], f"{as_of} - {time}")

    def _days(self, microseconds: str) -> str:
        return f"{self._writer.cast(microseconds, 'DOUBLE')} / {MICROSECONDS_PER_DAY}"


def range_joined(link: Link) -> tuple[Link, ...]:
    """Return the links that are joined within the subquery of a link's aggregates. Those above only lead to its key."""
    return tuple(dropwhile(lambda member: member.is_unique and member != link.dated_by, link.chain))


def is_before(time: str, column: Attribute, as_of: str) -> str:
    """Return SQL for whether a time is before the as-of date. A date may mean any hour, so its day must be over."""
    return f"{time} + {MICROSECONDS_PER_DAY} <= {as_of}" if column.domain is Domain.DATE else f"{time} < {as_of}"


def query_with_terms(
    source: str,
    terms: Mapping[str, RelatedTerm],
    replaced: Iterable[str] = (),
    writer: SqlWriter | None = None,
    *,
    looks_ahead: bool = False,
) -> str:
    """Return DuckDB's query for a source's rows in their order, with a column for each term under the given name.

    The source's `replaced` columns are left out.
    """
    joins = TermJoins(list(terms.values()), SOURCE, SOURCE, writer or SqlWriter({}), looks_ahead=looks_ahead)
    own_columns = f"{SOURCE}.* EXCLUDE ({', '.join([_ROW_NUMBER, *map(quoted, replaced)])})"
    columns = ",\n  ".join(
        [own_columns, *(f"{joins.expression(term)} AS {quoted(name)}" for name, term in terms.items())]
    )
    return (
        f"WITH {SOURCE} AS MATERIALIZED (SELECT *, row_number() OVER () AS {_ROW_NUMBER} FROM {source})\n"
        f"SELECT {columns}\nFROM {SOURCE}{joins.joins()}{where(joins.checks())}\nORDER BY {SOURCE}.{_ROW_NUMBER} ASC"
    )


def value_with_terms(row: str, terms: Mapping[str, RelatedTerm], value: Callable[[Mapping[str, str]], str]) -> str:
    """Return DuckDB's subquery for a value of one row, which is a struct. `value` takes each term's SQL by its name."""
    needed = dict.fromkeys(quoted(column.name) for term in terms.values() for column in term.source_columns)
    row = f"({row})"  # Inside a FROM clause, DuckDB would take a macro's bare parameter for the name of a table.
    source = f"(SELECT {', '.join(f'{row}.{name} AS {name}' for name in needed)})"
    joins = TermJoins(list(terms.values()), source, SOURCE, SqlWriter({}))
    selected = value({name: joins.expression(term) for name, term in terms.items()})
    return f"(SELECT {selected} FROM {source} AS {SOURCE}{joins.joins()}{where(joins.checks())})"


def where(tests: Sequence[str]) -> str:
    return f"\nWHERE {' AND '.join(tests)}" if tests else ""


def _only_if(tests: Sequence[str], value: str) -> str:
    return f"CASE WHEN {' AND '.join(tests)} THEN {value} END" if tests else value


def _nested(query: str) -> str:
    """Return a query in parentheses. It is not indented, since a line break may be part of a name or of a text."""
    return f"(\n{query}\n)"
