"""Looks at the rows of a statement's links, for signs that they would leak the future or silently go unseen."""

from collections.abc import Collection, Sequence

from inductdb.binding.context import Context
from inductdb.binding.related.computing import with_named_terms
from inductdb.binding.related.schemas import open_link
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Attribute, Domain
from inductdb.models.related.links import Link, date_columns
from inductdb.models.related.sql import is_before
from inductdb.models.related.terms import MICROSECONDS_PER_DAY, RelatedTerm, time_zone_fault
from inductdb.sql_text import identifier, literal, quoted
from inductdb.wording import how_many, listed

# A few rows without a match, or with a late date, are ordinary dirt. These are the least that point to a leak.
_MIN_UNMATCHED_SHARE, _MIN_LATE_SHARE, _MIN_LATE_ROWS = 0.05, 0.5, 20
# A table has stopped being filled if the as-of dates run past its end by both of these.
_MAX_GAP_DAYS, _MAX_GAP_SHARE_OF_HISTORY = 7, 0.1


def check_links(
    links: Sequence[Link], without_time: Collection[Link], source: Relation, as_of: Attribute | None, context: Context
) -> None:
    """Give notices of the rows that cannot be seen. `without_time` has the links that the user wrote without TIME."""
    for link in links:
        table = open_link(link, context)
        if link.time:
            _notice_undated_rows(link, table, context)
        if not link.parent:
            _notice_unmatched_keys(link, table, source, context)
        if as_of and link.gives_one_row and link in without_time:
            _check_late_rows(link, table, source, as_of, context)


def _notice_undated_rows(link: Link, table: Relation, context: Context) -> None:
    assert link.time
    [(n_rows, n_dated)] = context.engine.run(f"SELECT count(*), count({quoted(link.time.name)}) FROM {table.sql}")
    if n_dated < n_rows:
        context.notice(
            f"{link} has no {identifier(link.time.name)} in {n_rows - n_dated:,} of its {n_rows:,} rows, "
            "so those are never seen"
        )


def _notice_unmatched_keys(link: Link, table: Relation, source: Relation, context: Context) -> None:
    for above, own in link.on:
        key, name = quoted(above.name), identifier(above.name)
        if n_missing := context.engine.run(f"SELECT count(*) FROM {source.sql} WHERE {key} IS NULL")[0][0]:
            context.notice(f"{name} is missing in {how_many(n_missing, 'row')}, which can have no row in {link}")
        if own.domain is not Domain.TEXT:
            continue
        near_misses = context.engine.run(f"""
            WITH wanted AS (SELECT DISTINCT CAST({key} AS VARCHAR) AS key FROM {source.sql}),
                 present AS (SELECT DISTINCT CAST({quoted(own.name)} AS VARCHAR) AS key FROM {table.sql})
            SELECT wanted.key, present.key
            FROM wanted JOIN present ON lower(trim(wanted.key)) = lower(trim(present.key))
            WHERE present.key NOT IN (SELECT key FROM wanted WHERE key IS NOT NULL) ORDER BY ALL ASC LIMIT 1
        """)
        for wanted, present in near_misses:
            context.notice(
                f"{name} {literal(wanted)} does not match {literal(present)} in {link}, since case and spaces count; "
                "if they mean the same, spell the keys alike in a view"
            )


def _check_late_rows(link: Link, table: Relation, source: Relation, as_of: Attribute, context: Context) -> None:
    """Refuse a link to one row if only some source rows have that row, and it is mostly dated after them.

    Such a row, as that of a cancellation, tells the future just by existing. If nearly all source rows have one, it
    may well be known in time, as is a flight with its planned departure. That gets only a notice.
    """
    dates = [column for column in date_columns(link, table.columns) if not time_zone_fault(column, as_of)]
    if not dates:
        return
    undated = link.without_times
    _, key = link.on[0]
    cells = {f"inductdb cell {number}": column for number, column in enumerate([key, *dates])}
    terms = {name: RelatedTerm(None, undated, column) for name, column in cells.items()}
    found, *times = map(quoted, cells)
    moment = f"epoch_us({quoted(as_of.name)})"
    tests = ", ".join(is_before(f"epoch_us({time})", column, moment) for time, column in zip(times, dates, strict=True))
    [(n_rows, n_found, n_late)] = context.engine.run(
        f"SELECT count(*), count({found}), count(*) FILTER (NOT list_bool_or([{tests}])) "
        f"FROM {with_named_terms(source, terms, context, check=False).sql}"
    )
    if not n_late:
        return
    finding = f"the row of {link} has no date before {identifier(as_of.name)} for {how_many(n_late, 'row')}"
    clauses = listed((f"TIME {identifier(column.name)}" for column in dates), "or")
    advice = f"write {clauses} if it exists only from that date, or TIME NONE if it is known in time"
    if n_late >= max(_MIN_LATE_SHARE * n_found, _MIN_LATE_ROWS) and n_rows - n_found >= _MIN_UNMATCHED_SHARE * n_rows:
        raise Error(f"{finding}, so it could tell the future; {advice}")
    context.notice(f"{finding}, and is seen all the same; {advice}")


def notice_stale_links(terms: Sequence[RelatedTerm], source: Relation, context: Context) -> None:
    """Tell the user of a linked table that is empty, or that ends long before the as-of dates.

    Every row would then look like one with no recent history, and get an ordinary-looking prediction.
    """
    dated = {term.link.dated_by: term.as_of for term in terms if term.link and term.is_aggregate and term.link.dated_by}
    for link, as_of in dated.items():
        assert link.time and as_of
        time = quoted(link.time.name)
        [(first, last, latest_as_of)] = context.engine.run(f"""
            SELECT epoch_us(min({time})), epoch_us(max({time})),
                   (SELECT epoch_us(max({quoted(as_of.name)})) FROM {source.sql})
            FROM {open_link(link, context).sql} WHERE isfinite({time})
        """)
        if last is None:
            context.notice(f"{link} has no dated rows, so the predictions may be wrong")
        elif latest_as_of is not None:
            gap, history = (
                (end - start) // MICROSECONDS_PER_DAY for start, end in ((last, latest_as_of), (first, last))
            )
            if gap > max(_MAX_GAP_DAYS, _MAX_GAP_SHARE_OF_HISTORY * history):
                context.notice(
                    f"{link} ends {gap:,} days before the latest {identifier(as_of.name)}; "
                    "if it is not up to date, the predictions are wrong"
                )
