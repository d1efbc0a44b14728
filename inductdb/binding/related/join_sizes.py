"""Refuses a join that would explode, before it is run. Only the rows of each key are counted, which is quick."""

from collections.abc import Sequence

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Attribute
from inductdb.models.related.links import Link
from inductdb.models.related.sql import SOURCE, TermJoins, range_joined
from inductdb.models.related.terms import RelatedTerm
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import identifier, quoted


def require_bounded_joins(terms: Sequence[RelatedTerm], source: Relation, context: Context) -> None:
    joins = TermJoins(terms, source.sql, SOURCE, SqlWriter({}))
    for link in dict.fromkeys(term.link for term in terms if term.link and term.is_aggregate):
        chain = range_joined(link)
        # This holds how many rows so far lead to each key of the next link.
        first_keys = ", ".join(alias for alias in joins.moment_keys(link) if alias != "as_of")
        paths = f"SELECT {first_keys}, CAST(count(*) AS DOUBLE) AS n FROM ({joins.moments(link)}) GROUP BY ALL"
        for member, below in zip(chain, [*chain[1:], None], strict=True):
            own_keys = _keys([own for _, own in member.on])
            tests = " AND ".join(f"paths.key_{number} = {key}" for number, key in enumerate(own_keys, 1))
            joined = f"({paths}) AS paths JOIN {member.table_sql()} AS link ON {tests}"
            _require_bounded(member, paths, joined, context)
            if below:
                keys = enumerate(_keys([above for above, _ in below.on]), 1)
                columns = ", ".join(f"{key} AS key_{number}" for number, key in keys)
                paths = f"SELECT {columns}, sum(paths.n) AS n FROM {joined} GROUP BY ALL"


def _require_bounded(link: Link, paths: str, joined: str, context: Context) -> None:
    def first_row(query: str) -> Sequence[float]:
        return context.engine.run(f"FROM {context.scope.standalone(f'({query})')}")[0]

    if link.is_unique:
        return
    most_paths, all_paths = first_row(f"SELECT coalesce(max(n), 0), coalesce(sum(n), 0) FROM ({paths})")
    if most_paths <= limits.JOINED_PAIRS_PER_ROW:  # no row of the link is used more often than that
        return
    n_pairs, n_rows = first_row(f"SELECT coalesce(sum(paths.n), 0), count(*) FROM {joined}")
    if n_pairs > max(limits.JOINED_PAIRS, limits.JOINED_PAIRS_PER_ROW * (n_rows + all_paths)):
        columns = ", ".join(identifier(own.name) for _, own in link.on)
        raise Error(
            f"the link {link} would make up to {n_pairs:,.0f} pairs of rows, since very many rows on both sides share "
            f"a value of ({columns}); join on more columns, or sum its table up by day in a view"
        )


def _keys(columns: Sequence[Attribute]) -> list[str]:
    return [SqlWriter({}).read_related(f"link.{quoted(column.name)}", column) for column in columns]
