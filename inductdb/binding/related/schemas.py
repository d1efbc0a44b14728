"""Opens the tables of links, and checks that they and the source still have the columns that some terms read."""

from collections.abc import Sequence
from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation, open_source
from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.models import Attribute, Domain, domain_of
from inductdb.models.related.links import Link, with_links_above
from inductdb.models.related.terms import RelatedTerm
from inductdb.sql_text import fold_case, identifier
from inductdb.storage import tables


def open_table(table: nodes.Table, context: Context) -> Relation:
    return open_source(table, context, materialize=False)


def open_link(link: Link, context: Context) -> Relation:
    """Open a link's table. Unlike a source, it is never a file, whatever an imported model calls it."""
    if not (_is_defined_by_with(link, context) or tables.exists(context.engine, link.table)):
        raise Error(f"the link {link} cannot be read: there is no table or view {link.table_text}")
    return replace(open_table(nodes.Table(link.table, 0), context), at=None)


def require_unhidden_links(terms: Sequence[RelatedTerm], model_name: str, context: Context) -> None:
    """Refuse a WITH clause that has the name of a stored model's linked table, since it would be read instead."""
    for link in with_links_above(term.link for term in terms if term.link):
        if _is_defined_by_with(link, context):
            raise Error(f"WITH {link.table_text} would hide the table that {model_name} links to; give it another name")


def _is_defined_by_with(link: Link, context: Context) -> bool:
    names = {fold_case(definition.name) for definition in context.scope.definitions}
    return len(link.table) == 1 and fold_case(link.table[0]) in names


def can_be_joined(first_type: str, second_type: str) -> bool:
    """Return whether columns of two types hold the same kind of value: numbers, text, or dates in one kind of zone."""
    first, second = domain_of(first_type), domain_of(second_type)
    if first is None or second is None:
        return False
    are_unzoned = {first, second} == {Domain.DATE, Domain.TIMESTAMP}
    return first is second or are_unzoned or (first.numeric and second.numeric)


def require_columns(terms: Sequence[RelatedTerm], source: Relation, context: Context) -> None:
    links = with_links_above(term.link for term in terms if term.link)
    relations: dict[Link | None, Relation] = {None: source} | {link: open_link(link, context) for link in links}
    for link in links:
        for above, own in link.on:
            _require(above, relations[link.parent], f"the link {link}")
            _require(own, relations[link], f"the link {link}")
        if link.time:
            _require(link.time, relations[link], f"the link {link}", is_time=True)
    for term in terms:
        for column in term.link_columns or filter(None, [term.column]):
            _require(column, relations[term.link], str(term), is_time=column.domain.has_date)
        if term.as_of and term.needs_as_of:
            _require(term.as_of, source, "ASOF")
    # INTO must not replace a table that a link reads. This check also knows of the tables that were opened since.
    context.check_source(source.node, source.sql)


def _require(column: Attribute, relation: Relation, user: str, *, is_time: bool = False) -> None:
    """Refuse a column that is absent or has another kind of type. For a time, a date is not a timestamp."""
    name = relation.column(column.name)
    if name is None:
        hint = suggestion(column.name, relation.columns)
        raise Error(f'no column "{column.name}" in {relation.title}, which {user} needs{hint}', relation.at)
    sql_type = relation.columns[name]
    if not (domain_of(sql_type) is column.domain if is_time else can_be_joined(sql_type, column.type)):
        raise Error(
            f"{identifier(name)} in {relation.title} is {sql_type[:40]}, where {user} needs {column.type}; "
            "CAST it, or learn the model again",
            relation.at,
        )
