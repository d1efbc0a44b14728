"""Resolves ASOF and the links of RELATED. Whatever could be read in two ways is refused, with what to write."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.related.schemas import can_be_joined, open_table
from inductdb.binding.sources import Relation, resolve_column
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import Attribute, domain_of, fold_case, identifier, quoted
from inductdb.models.related.links import Link, related_column
from inductdb.models.related.terms import time_zone_fault
from inductdb.models.sql_writer import SqlWriter
from inductdb.storage import tables
from inductdb.storage.engine import CATALOG
from inductdb.storage.profile import has_identifier_name
from inductdb.wording import how_many, listed

_ColumnPairs = list[tuple[str, str]]  # a column of the parent, and the column of the link that must equal it


def bind_as_of(name: nodes.Name, source: Relation, context: Context) -> Attribute:
    column = _date_column(name, source, "ASOF")
    is_undated = f"epoch_us({quoted(column.name)}) IS NULL"
    if n_undated := context.engine.run(f"SELECT count(*) FROM {source.sql} WHERE {is_undated}")[0][0]:
        raise Error(
            f"{identifier(column.name)} has no date in {how_many(n_undated, 'row')}, so it is unknown what they may "
            "see; give them one, or leave them out in a query",
            name.at,
        )
    return column


def bind_links(
    written: Sequence[nodes.Link], source: Relation, as_of: Attribute | None, key: Collection[str], context: Context
) -> tuple[Link, ...]:
    if len(written) > limits.LINKS:
        raise Error(f"RELATED takes at most {limits.LINKS} links, not {len(written):,}", written[0].table.at)
    links: dict[str, Link] = {}
    relations: dict[Link | None, Relation] = {None: source}
    for node in written:
        name = node.alias.text if node.alias else node.table.parts[-1]
        if fold_case(name) in links:
            raise Error(f"two links are named {identifier(name)}; give one another name with AS", node.table.at)
        parent = _parent(node, links)
        with errors_at(node.table.at):
            table = open_table(node.table, context)
            on = _join_columns(node, relations[parent], table, key, context)
            ignored = tuple(map(table.require, node.ignored))
            is_unique = _is_unique(table, [own for _, own in on], context)
            link = Link(name, _lasting_name(node.table), parent, on, None, is_unique, ignored)
            link = replace(link, time=_time(node, link, table, as_of))
        links[fold_case(name)], relations[link] = link, table
    return tuple(links.values())


def _parent(node: nodes.Link, earlier: dict[str, Link]) -> Link | None:
    if node.parent and fold_case(node.parent.text) not in earlier:
        choices = f", which is {listed(earlier.values(), 'or')}" if earlier else ""
        raise Error(f"OF must name a link that stands before this one{choices}", node.parent.at)
    return earlier[fold_case(node.parent.text)] if node.parent else None


def _lasting_name(table: nodes.Table) -> tuple[str, ...]:
    """Return a table's name without that of our own catalog, since other clients open the file under another."""
    return table.parts[1:] if len(table.parts) > 1 and fold_case(table.parts[0]) == CATALOG else table.parts


def _join_columns(
    node: nodes.Link, parent: Relation, table: Relation, key: Collection[str], context: Context
) -> tuple[tuple[Attribute, Attribute], ...]:
    if node.using and node.equalities:
        raise Error("a link takes USING or ON, not both")
    written = node.equalities or [(name, name) for name in node.using]
    pairs = [(parent.require(above), table.require(own)) for above, own in written]
    columns = []
    for above, own in dict.fromkeys(pairs or _implied_pairs(parent, table, key, context)):
        if not can_be_joined(parent.columns[above], table.columns[own]):
            raise Error(
                f"{identifier(above)} in {parent.title} is {parent.columns[above][:40]}, and {identifier(own)} in "
                f"{table.title} is {table.columns[own][:40]}, so they cannot be joined; CAST one in a view"
            )
        columns.append((related_column(above, parent.columns[above]), related_column(own, table.columns[own])))
    return tuple(columns)


def _implied_pairs(parent: Relation, table: Relation, key: Collection[str], context: Context) -> _ColumnPairs:
    """Return the columns of the one foreign key between two tables, or else the one identifier that both name."""
    choices = _foreign_keys(parent, table, context)
    shared = [(name, own) for name in parent.columns if (own := table.column(name))]
    if not choices:
        # A bare `id` in each of two tables numbers that table's own rows, and so does not join them.
        identifiers = [pair for pair in shared if pair[0] in key or has_identifier_name(pair[0])]
        choices = [[pair] for pair in identifiers if fold_case(pair[0]) != "id"]
    if len(choices) == 1:
        return choices[0]
    clauses = [
        f"ON ({', '.join(f'{identifier(above)} = {identifier(own)}' for above, own in pairs)})"
        for pairs in choices or ([pair] for pair in shared)
    ]
    candidates = f"; the candidates are {listed(clauses)}" if clauses else ""
    raise Error(
        f"it is unclear how {table.title} joins {parent.title}; "
        f"write USING (column, ...) or ON (column = column, ...) after its name{candidates}"
    )


def _foreign_keys(parent: Relation, table: Relation, context: Context) -> list[_ColumnPairs]:
    if not isinstance(parent.node, nodes.Table) or not isinstance(table.node, nodes.Table):
        return []
    above, own = (tables.location_of(context.engine, node.parts) for node in (parent.node, table.node))
    if above is None or own is None:
        return []
    downward = [[(to, of) for of, to in pairs] for pairs in tables.foreign_keys(context.engine, own, above)]
    return [*tables.foreign_keys(context.engine, above, own), *downward]


def _is_unique(table: Relation, columns: Sequence[Attribute], context: Context) -> bool:
    keys = [SqlWriter({}).read_related(quoted(column.name), column) for column in columns]
    rows = f"FROM {table.sql} WHERE {' AND '.join(f'{key} IS NOT NULL' for key in keys)}"
    # The first rows of a long table usually show a repeat, which saves grouping all of them.
    return not any(
        context.engine.run(f"SELECT 1 FROM ({some}) GROUP BY {', '.join(keys)} HAVING count(*) > 1 LIMIT 1")
        for some in (f"{rows} LIMIT 20000", rows)
    )


def _time(node: nodes.Link, link: Link, table: Relation, as_of: Attribute | None) -> Attribute | None:
    """Return the column that dates a link's rows, or None if they need none of their own."""
    if isinstance(node.time, nodes.Name):
        if as_of is None:
            raise Error("TIME says when a related row came, so it needs ASOF to say when the source's row did")
        return _comparable(_date_column(node.time, table, "TIME"), as_of)
    if node.time or link.is_unique:
        return None
    dates = [name for name, sql_type in table.columns.items() if _is_date(sql_type)]
    own_dates = [name for name in dates if name not in (*link.ignored, *(own.name for _, own in link.on))]
    if as_of is None:
        if dates:
            raise Error(
                f"{link} has dates, in {listed(map(identifier, dates))}, so some of its rows may be later than the "
                "target; name the source's own date with ASOF, or write TIME NONE if all its rows are known in time"
            )
        return None
    if len(own_dates) == 1:
        return _comparable(Attribute(own_dates[0], table.columns[own_dates[0]]), as_of)
    if own_dates or not link.dated_by:
        choices = [f"TIME {identifier(name)}" for name in own_dates or dates] or ["TIME and a column of dates"]
        raise Error(
            f"it is unclear when each row of {link} became known; write {listed(choices, 'or')}, "
            "or TIME NONE if all its rows are known in time"
        )
    return None


def _comparable(time: Attribute, as_of: Attribute) -> Attribute:
    if fault := time_zone_fault(time, as_of):
        raise Error(fault)
    return time


def _date_column(name: nodes.Name, relation: Relation, clause: str) -> Attribute:
    column = resolve_column(name, relation.columns, relation.title)
    if not _is_date(sql_type := relation.columns[column]):
        raise Error(
            f"{clause} takes a date or a timestamp, and {identifier(column)} is {sql_type[:40]}; convert it in a view",
            name.at,
        )
    return Attribute(column, sql_type)


def _is_date(sql_type: str) -> bool:
    domain = domain_of(sql_type)
    return domain is not None and domain.has_date
