"""Adds related terms to a source as columns."""

from collections.abc import Iterable
from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.related.join_sizes import require_bounded_joins
from inductdb.binding.related.schemas import require_columns
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import fold_case
from inductdb.models.related.sql import query_with_terms
from inductdb.models.related.terms import RelatedTerm, terms_among


def with_terms(source: Relation, terms: Iterable[RelatedTerm], context: Context, *, check: bool = True) -> Relation:
    """Return a source with a column for each term that it lacks. Without `check`, the caller has checked the links.

    A column of the source that only has a term's name, as in the result of APPLY, may be stale and is computed again.
    """
    present = {term.name: term for term in terms_among(source.columns)}
    new: dict[str, RelatedTerm] = {term.name: term for term in terms if present.get(term.name) != term}
    if not new:
        return source
    require_distinct_names([*present, *new])
    if check:
        require_columns(list(new.values()), source, context)
        require_bounded_joins(list(new.values()), source, context)
        context.work.begin("computing the related terms")
    replaced = [column for name in new if (column := source.column(name))]
    embedded_sql = f"({query_with_terms(source.embedded_sql, new, replaced)})"
    sql = context.scope.standalone(embedded_sql)
    if not context.scope.runs_later:
        copy = context.engine.temporary(f"FROM {sql}")
        if embedded_sql == sql:  # it reads none of the WITH clauses around it
            embedded_sql = copy
        sql = copy
    types = context.engine.columns(sql)
    columns = {name: types[name] for name in (*(name for name in source.columns if name not in replaced), *new)}
    return replace(source, sql=sql, embedded_sql=embedded_sql, columns=columns, original=source.without_terms)


def require_distinct_names(names: Iterable[str]) -> None:
    """Refuse two terms that differ only in case, since SQL would take them for one column."""
    spellings: dict[str, str] = {}
    for name in names:
        if spellings.setdefault(fold_case(name), name) != name:
            raise Error(
                f"{spellings[fold_case(name)]} and {name} differ only in case; spell the values alike in a view"
            )
