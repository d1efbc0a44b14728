"""Adds related terms to a source as columns."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.related.join_sizes import require_bounded_joins
from inductdb.binding.related.schemas import require_columns
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models.related.sql import query_with_terms
from inductdb.models.related.terms import RelatedTerm, terms_among
from inductdb.sql_text import fold_case


def with_terms(source: Relation, terms: Iterable[RelatedTerm], context: Context, *, check: bool = True) -> Relation:
    """Return a source with a column for each term that it lacks. Without `check`, the caller has checked the links.

    A column of the source that only has a term's name, as in the result of APPLY, may be stale and is computed again.
    """
    present = {term.name: term for term in terms_among(source.columns)}
    new: dict[str, RelatedTerm] = {term.name: term for term in terms if present.get(term.name) != term}
    if not new:
        return source
    require_distinct_names([*present, *new])
    return with_named_terms(source, new, context, check=check)


def with_terms_beside(
    source: Relation, terms: Iterable[RelatedTerm], context: Context
) -> tuple[Relation, dict[str, str]]:
    """Return a source with a column for each term and all its own columns, and the name of each term's column.

    A term gets another name if its own is taken, by a user's column or by another model's term with other links.
    """
    present = {term.name: term for term in terms_among(source.columns)}
    columns: dict[str, str] = {}
    new: dict[str, RelatedTerm] = {}
    for number, term in enumerate(terms, len(source.columns)):
        columns[term.name] = term.name
        if present.get(term.name) != term:
            if source.column(term.name):
                columns[term.name] = f"inductdb term {number}"
            new[columns[term.name]] = term
    require_distinct_names(columns)
    return (with_named_terms(source, new, context) if new else source), columns


def with_named_terms(
    source: Relation, terms: Mapping[str, RelatedTerm], context: Context, *, check: bool = True
) -> Relation:
    """Return a source with each term as a column of the given name, in place of any column that has it."""
    if check:
        require_columns(list(terms.values()), source, context)
        require_bounded_joins(list(terms.values()), source, context)
        context.work.begin("computing the related terms")
    replaced = [column for name in terms if (column := source.column(name))]
    embedded_sql = f"({query_with_terms(source.embedded_sql, terms, replaced)})"
    sql = context.scope.standalone(embedded_sql)
    if not context.scope.runs_later:
        copy = context.engine.temporary(f"FROM {sql}")
        if embedded_sql == sql:  # it reads none of the WITH clauses around it
            embedded_sql = copy
        sql = copy
    types = context.engine.columns(sql)
    columns = {name: types[name] for name in (*(name for name in source.columns if name not in replaced), *terms)}
    return replace(source, sql=sql, embedded_sql=embedded_sql, columns=columns, original=source.without_terms)


def require_distinct_names(names: Iterable[str]) -> None:
    """Refuse two terms that differ only in case, since SQL would take them for one column."""
    spellings: dict[str, str] = {}
    for name in names:
        if spellings.setdefault(fold_case(name), name) != name:
            raise Error(
                f"{spellings[fold_case(name)]} and {name} differ only in case; spell the values alike in a view"
            )
