"""Resolves the related terms that a user wrote, in rules or in a clause."""

from collections.abc import Sequence

from inductdb.binding.context import Context
from inductdb.binding.related.schemas import open_link
from inductdb.binding.sources import Relation
from inductdb.errors import Error, errors_at, suggestion
from inductdb.language import nodes
from inductdb.models import Attribute, domain_of
from inductdb.models.related.links import Link, related_column
from inductdb.models.related.terms import AGE, Filter, RelatedTerm
from inductdb.sql_text import fold_case, identifier
from inductdb.wording import listed


def written_terms(
    part: object, source: Relation, as_of: Attribute | None, links: Sequence[Link], context: Context
) -> list[RelatedTerm]:
    """Return the terms that stand in a node, or in a tuple of nodes."""
    distinct = {node.text: node for node in reversed(list(nodes.related_terms_in(part)))}
    return [bind_term(node, source, as_of, links, context) for node in reversed(distinct.values())]


def bind_term(
    node: nodes.RelatedTerm, source: Relation, as_of: Attribute | None, links: Sequence[Link], context: Context
) -> RelatedTerm:
    column_names: tuple[nodes.Name, ...]
    with errors_at(node.at):
        if node.function == AGE and len(node.names) == 1:
            link, relation, column_names = None, source, node.names
        else:
            link = _find_link(node, links, source)
            relation, column_names = open_link(link, context), node.names[1:]
        column = _column(column_names[0], relation, link) if column_names else None
        where = None
        if node.where:
            compared, value = _column(node.where[0], relation, link), node.where[1]
            with errors_at(value.at):
                where = Filter(compared, compared.coerce(value.value))
        term = RelatedTerm(node.function, link, column, where, node.window, as_of)
        if fold_case(term.name) != fold_case(node.text):  # the rest of the statement finds the term by its text
            raise Error(f"write this term as {term}")
    return term


def _find_link(node: nodes.RelatedTerm, links: Sequence[Link], source: Relation) -> Link:
    name = node.names[0]
    for link in links:
        if fold_case(link.name) == fold_case(name.text):
            return link
    if column := source.column(node.text):
        raise Error(f"a column with such a name stands in double quotes: {identifier(column)}")
    known = f"the links are {listed(links)}" if links else "RELATED names the tables that a term can use"
    raise Error(f'no link "{name.text}"{suggestion(name.text, (link.name for link in links)) or f"; {known}"}', name.at)


def _column(name: nodes.Name, relation: Relation, link: Link | None) -> Attribute:
    column = relation.require(name)
    if link and column in link.ignored:
        raise Error(f"{identifier(column)} is under the IGNORE of {link}", name.at)
    if domain_of(relation.columns[column]) is None:
        raise Error(f"{identifier(column)} is of type {relation.columns[column]}, which a term cannot use", name.at)
    return related_column(column, relation.columns[column])
