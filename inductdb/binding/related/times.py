"""Decides which column dates the rows of a link. A wrong guess would leak the future, so any doubt is an error."""

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation, resolve_column
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Attribute, domain_of
from inductdb.models.related.links import Link, date_columns
from inductdb.sql_text import identifier, quoted
from inductdb.wording import how_many, listed

_DATE_AS_TEXT = r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,})[-/. ]\d{4})([ T].*)?"
_TEXTS_CHECKED = 1000
_MAX_DUPLICATED_SHARE = 0.01  # If so few keys repeat, the table may be meant to have one row for each.


def bind_as_of(name: nodes.Name, source: Relation, context: Context) -> Attribute:
    column = date_column(name, source, "ASOF")
    require_dated_rows(column, source, context, name.at)
    return column


def require_dated_rows(as_of: Attribute, source: Relation, context: Context, at: int | None) -> None:
    is_undated = f"epoch_us({quoted(as_of.name)}) IS NULL"
    if n_undated := context.engine.run(f"SELECT count(*) FROM {source.sql} WHERE {is_undated}")[0][0]:
        raise Error(
            f"{identifier(as_of.name)} has no date in {how_many(n_undated, 'row')}, so it is unknown what they may "
            "see; give them one, or leave them out in a query",
            at,
        )


def date_column(name: nodes.Name, relation: Relation, clause: str) -> Attribute:
    column = resolve_column(name, relation.columns, relation.title)
    sql_type = relation.columns[column]
    if not ((domain := domain_of(sql_type)) and domain.has_date):
        raise Error(
            f"{clause} takes a date or a timestamp, and {identifier(column)} is {sql_type[:40]}; convert it in a view",
            name.at,
        )
    return Attribute(column, sql_type)


def require_no_dates(link: Link, table: Relation) -> None:
    """Refuse a link to many rows that has dates, in a statement without ASOF."""
    dates = [name for name, sql_type in table.columns.items() if (domain := domain_of(sql_type)) and domain.has_date]
    if dates:
        raise Error(
            f"{link} has dates, in {listed(map(identifier, dates))}, so some of its rows may be later than the "
            "target; name the source's own date with ASOF, or write TIME NONE if all its rows are known in time"
        )


def implied_time(link: Link, table: Relation, context: Context) -> Attribute | None:
    """Return the only date of a link to many rows, or None if it has none and takes the time of a link above it."""
    dates = date_columns(link, table.columns)
    or_none = "or TIME NONE if all its rows are known in time"
    if len(dates) == 1:
        if not link.parent or link.parent.gives_one_row:
            _require_history(link, dates[0], table, context)
        return dates[0]
    if not dates and (texts := _dates_as_text(link, table, context)):
        raise Error(
            f"{link} has its dates as text, in {listed(map(identifier, texts))}, so it is unclear when each row "
            "became known; convert them in a view, with CAST or strptime"
        )
    if dates or not link.dated_by:
        choices = [f"TIME {identifier(column.name)}" for column in dates] or ["TIME and a column of dates"]
        raise Error(f"it is unclear when each row of {link} became known; write {listed(choices, 'or')}, {or_none}")
    return None


def _require_history(link: Link, time: Attribute, table: Relation, context: Context) -> None:
    """Refuse a table of entities that has a few duplicates. Its date of birth, say, would be taken for its time."""
    keys = ", ".join(quoted(own.name) for _, own in link.on)
    [(n_keys, n_repeated, example)] = context.engine.run(f"""
        SELECT count(*), count_if(n > 1), min(key) FILTER (n > 1)
        FROM (SELECT concat_ws(', ', {keys}) AS key, count(*) AS n FROM {table.sql} GROUP BY {keys})
    """)
    if n_repeated and n_repeated <= _MAX_DUPLICATED_SHARE * n_keys:
        names = ", ".join(identifier(own.name) for _, own in link.on)
        raise Error(
            f"{link} has one row for each ({names}), except for {n_repeated:,} of them such as ({example[:60]}); "
            f"remove the duplicates in a view, or write TIME {identifier(time.name)} if its rows are events"
        )


def _dates_as_text(link: Link, table: Relation, context: Context) -> list[str]:
    names = [name for name, sql_type in table.columns.items() if sql_type == "VARCHAR" and link.describes(name)]
    if not names:
        return []
    shares = ", ".join(f"avg(CAST(regexp_full_match({quoted(name)}, '{_DATE_AS_TEXT}') AS INTEGER))" for name in names)
    [row] = context.engine.run(f"SELECT {shares} FROM (FROM {table.sql} LIMIT {_TEXTS_CHECKED})")
    return [name for name, share in zip(names, row, strict=True) if share and share > 0.5]
