"""Resolves the links of RELATED. Whatever could be read in two ways is refused, with what to write."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.related.schemas import can_be_joined, open_table
from inductdb.binding.related.times import date_column, implied_time, require_no_dates
from inductdb.binding.sources import Relation
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import Attribute
from inductdb.models.related.links import Link, related_column
from inductdb.models.related.terms import time_zone_fault
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import fold_case, identifier, quoted
from inductdb.storage import tables
from inductdb.storage.engine import CATALOG
from inductdb.storage.profile import has_identifier_name
from inductdb.wording import listed

_ColumnPairs = list[tuple[str, str]]  # a column of the parent, and the column of the link that must equal it


def bind_links(
    written: Sequence[nodes.Link], source: Relation, key: Collection[str], context: Context, *, has_as_of: bool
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
            _require_join_by_key(link, node, key)
            link = replace(link, time=_time(node, link, relations[parent], table, context, has_as_of=has_as_of))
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


def _time(
    node: nodes.Link, link: Link, parent: Relation, table: Relation, context: Context, *, has_as_of: bool
) -> Attribute | None:
    """Return the column that dates a link's rows, or None if they need none of their own."""
    if isinstance(node.time, nodes.Name):
        if not has_as_of:
            raise Error("TIME says when a related row came, so it needs ASOF to say when the source's row did")
        return date_column(node.time, table, "TIME")
    if node.says_time_none or link.gives_one_row:
        return None
    # Many orders look up one product, whose dates are not theirs. But a refund of one order is an event of its own.
    if link.is_unique and not _is_unique(parent, [above for above, _ in link.on], context):
        return None
    if has_as_of:
        return implied_time(link, table, context)
    require_no_dates(link, table)
    return None


def require_comparable_times(links: Sequence[Link], as_of: Attribute) -> None:
    for link in links:
        if link.time and (fault := time_zone_fault(link.time, as_of)):
            raise Error(fault)


def _require_join_by_key(link: Link, node: nodes.Link, key: Collection[str]) -> None:
    """Refuse to guess a join to many rows that bypasses the KEY. Each entity would get the rows of many others."""
    is_guessed = not (node.using or node.equalities)
    columns = [above.name for above, _ in link.on]
    if key and is_guessed and not link.parent and not link.is_unique and set(columns).isdisjoint(key):
        names = ", ".join(map(identifier, columns))
        raise Error(
            f"{link} would be joined on ({names}), which is not the KEY; write ON ({identifier(next(iter(key)))} = "
            f"column) after its name, or USING ({names}) if that is meant"
        )
