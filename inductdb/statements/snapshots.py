"""SNAPSHOTS builds a table to learn from: each row of a source at regular dates, with what happened next."""

from datetime import date, timedelta
from typing import cast

from inductdb import limits
from inductdb.binding.columns import unused_name
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import bind_whole_number
from inductdb.binding.related.join_sizes import require_bounded_joins
from inductdb.binding.related.links import bind_links
from inductdb.binding.related.schemas import open_link
from inductdb.binding.related.written import bind_term
from inductdb.binding.sources import Relation, open_source
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import Attribute, Domain
from inductdb.models.related.links import Link
from inductdb.models.related.sql import query_with_terms
from inductdb.models.related.terms import AGES_OF_ROWS, MICROSECONDS_PER_DAY, RelatedTerm, time_zone_fault
from inductdb.sql_text import fold_case, literal, quoted
from inductdb.statements.declaration import Statement
from inductdb.wording import how_many

_AS_OF = "as_of"
_EPOCH = date(1970, 1, 1)
# A time is stray if it is among the latest hundredth, and later than the others by a tenth of their span and a month.
_STRAY_SHARE, _STRAY_DISTANCE, _MIN_STRAY_DAYS = 0.01, 0.1, 30


@nodes.node
class Snapshots(nodes.Queryable):
    """`outcome` has the aggregate, then an operator and a value if it is compared, and last the name of the column."""

    source: nodes.Source
    related: tuple[nodes.Link, ...]
    every: nodes.Literal
    period: tuple[nodes.Literal, nodes.Literal] | None = None
    outcome: tuple[nodes.RelatedTerm, nodes.Name] | tuple[nodes.RelatedTerm, str, nodes.Literal, nodes.Name]


def snapshots(node: Snapshots, context: Context) -> Outcome:
    if context.scope.runs_later:
        raise Error("the dates of SNAPSHOTS depend on today's rows, so it cannot stand in a view or a macro; use INTO")
    step = bind_whole_number(node.every, "EVERY", 1, limits.WINDOW_LENGTH)
    source = open_source(node.source, context, materialize=True)
    name = node.outcome[-1]
    if taken := source.column(_AS_OF) or source.column(name.text):
        raise Error(f"{source.title} already has a column {taken}, which SNAPSHOTS adds", source.at)
    if fold_case(name.text) == _AS_OF:
        raise Error(f"{_AS_OF} is the column of the dates; give the outcome another name", name.at)
    links = bind_links(node.related, source, (), context, has_as_of=True)
    as_of = _as_of_column(links)
    term = _bind_outcome(node.outcome[0], source, as_of, links, context)

    context.work.begin("taking snapshots")
    dates = _dates(node, step, term, links, context)
    moment = "day AT TIME ZONE 'UTC'" if as_of.domain is Domain.INSTANT else "CAST(day AS DATE)"
    days = f"generate_series({literal(dates[0])}::TIMESTAMP, {literal(dates[-1])}::TIMESTAMP, INTERVAL {step} DAYS)"
    order = quoted(unused_name("order", source.columns))
    numbered = f"SELECT *, row_number() OVER () AS {order} FROM {source.sql}"
    rows = context.engine.temporary(f"""
        SELECT * EXCLUDE ({order}) FROM ({numbered}), (SELECT {moment} AS {_AS_OF} FROM {days} AS days(day))
        ORDER BY {_AS_OF} ASC, {order} ASC
    """)
    counts = [RelatedTerm("count", link, as_of=as_of) for link in links if link.dated_by and not link.gives_one_row]
    require_bounded_joins(counts, Relation(rows, rows, {}, source.text, source.stem, source.at, source.node), context)
    past = {f"inductdb count {number}": count for number, count in enumerate(counts)}
    with_history = (
        f"(SELECT * EXCLUDE ({', '.join(map(quoted, past))}) FROM ({query_with_terms(rows, past)}) "
        f"WHERE {' OR '.join(f'{quoted(alias)} > 0' for alias in past)})"
    )
    query = query_with_terms(with_history, {name.text: term}, looks_ahead=True)
    return Outcome(f"SELECT * REPLACE ({_outcome_sql(node, term)} AS {quoted(name.text)}) FROM ({query})")


def _as_of_column(links: tuple[Link, ...]) -> Attribute:
    """Return the column of dates. It has a time zone if the related rows do, since it is compared with their times."""
    times = [link.time for link in links if link.time]
    for time in times[1:]:
        if fault := time_zone_fault(time, times[0]):
            raise Error(fault)
    is_zoned = any(time.domain is Domain.INSTANT for time in times)
    return Attribute(_AS_OF, (Domain.INSTANT if is_zoned else Domain.DATE).value)


def _bind_outcome(
    node: nodes.RelatedTerm, source: Relation, as_of: Attribute, links: tuple[Link, ...], context: Context
) -> RelatedTerm:
    term = bind_term(node, source, as_of, links, context)
    if not term.window:
        raise Error("an outcome is an aggregate with a window, as in count(orders WITHIN 90 DAYS)", node.at)
    if term.function in AGES_OF_ROWS:
        raise Error(f"{term.function} looks back, and an outcome looks forward; count the rows of its window", node.at)
    assert term.link and term.link.dated_by and term.link.dated_by.time
    if term.link.dated_by.time.domain is Domain.DATE and term.window.microseconds % MICROSECONDS_PER_DAY:
        raise Error(f"the rows of {term.link} have dates without hours, so the window must be whole days", node.at)
    return term


def _outcome_sql(node: Snapshots, term: RelatedTerm) -> str:
    column = quoted(node.outcome[-1].text)
    if len(node.outcome) == 2:
        return column
    _, operator, value, _ = node.outcome
    sql_type = term.column.type if term.column and term.function == "last" else "DOUBLE"
    with errors_at(value.at):
        operand = literal(Attribute(term.name, sql_type).coerce(value.value))
    return f"coalesce({column} {operator} {operand}, FALSE)"  # the maximum of no rows, say, passes no comparison


def _dates(node: Snapshots, step: int, outcome: RelatedTerm, links: tuple[Link, ...], context: Context) -> list[date]:
    """Return the dates whose whole window lies within the outcome's rows."""
    assert outcome.link and outcome.link.dated_by and outcome.window
    ranges = {link: _time_range(link, context) for link in links if link.time}
    last_time = ranges[outcome.link.dated_by][1]
    if last_time is None:
        raise Error(f"{outcome.link.dated_by} has no dated rows, so no outcome is known")
    last_time = _without_stray_times(outcome.link.dated_by, last_time, context)
    first = min(low for low, _ in ranges.values() if low is not None) // MICROSECONDS_PER_DAY + step
    last = last_known = (last_time - outcome.window.microseconds) // MICROSECONDS_PER_DAY
    if node.period:
        first, end = (_day_number(bound) for bound in node.period)
        if end < first:
            raise Error("BETWEEN takes the earlier date first", node.period[0].at)
        last = min(end, last_known)
    days = range(first, last + 1, step)
    if not days:
        raise Error(
            f"the rows of {outcome.link.dated_by} end on {_date(last_time // MICROSECONDS_PER_DAY)}, so no date from "
            f"{_date(first)} on has its whole window; shorten the window, or name earlier dates with BETWEEN"
        )
    if len(days) > limits.SNAPSHOT_DATES:
        raise Error(
            f"from {_date(first)} to {_date(last)} there are {len(days):,} dates, and the limit is "
            f"{limits.SNAPSHOT_DATES:,}; name a shorter period with BETWEEN"
        )
    if node.period and days[-1] + step <= end:
        context.notice(f"left out the dates after {_date(days[-1])}, whose windows pass the last related row")
    return list(map(_date, days))


def _time_range(link: Link, context: Context) -> tuple[int | None, int | None]:
    assert link.time
    time, table = f"epoch_us({quoted(link.time.name)})", open_link(link, context)
    [(first, last)] = context.engine.run(f"SELECT min({time}), max({time}) FROM {table.sql}")
    return first, last


def _without_stray_times(link: Link, last_time: int, context: Context) -> int:
    """Return when a link's rows really end. One mistyped year must not add years in which nothing seems to happen."""
    assert link.time
    times = f"SELECT epoch_us({quoted(link.time.name)}) AS time FROM {open_link(link, context).sql}"
    [((early, late),)] = context.engine.run(
        f"SELECT quantile_disc(time, [{_STRAY_SHARE}, {1 - _STRAY_SHARE}]) FROM ({times})"
    )
    limit = late + max(round(_STRAY_DISTANCE * (late - early)), _MIN_STRAY_DAYS * MICROSECONDS_PER_DAY)
    if last_time <= limit:
        return last_time
    [(end, n_stray)] = context.engine.run(
        f"SELECT max(time) FILTER (time <= {limit}), count_if(time > {limit}) FROM ({times})"
    )
    context.notice(
        f"took {link} to end on {_date(end // MICROSECONDS_PER_DAY)}, since after that it has only "
        f"{how_many(n_stray, 'row')}, up to {_date(last_time // MICROSECONDS_PER_DAY)}"
    )
    return int(end)


def _day_number(bound: nodes.Literal) -> int:
    with errors_at(bound.at):
        return (cast(date, Attribute(_AS_OF, "DATE").coerce(bound.value)) - _EPOCH).days


def _date(day_number: int) -> date:
    return _EPOCH + timedelta(days=min(max(day_number, (date.min - _EPOCH).days), (date.max - _EPOCH).days))


STATEMENT = Statement(
    name="SNAPSHOTS",
    node=Snapshots,
    run=snapshots,
    summary="build a table to learn from: each row at regular dates, with an outcome",
    syntax="""\
        SNAPSHOTS source RELATED (link, ...) EVERY n DAYS [BETWEEN date AND date]
          OUTCOME aggregate [comparison value] AS column [INTO table [REPLACE]]""",
    example="SNAPSHOTS shop.customers RELATED (shop.orders) EVERY 90 DAYS\n"
    "    OUTCOME count(orders WITHIN 90 DAYS) = 0 AS churn INTO history",
)
