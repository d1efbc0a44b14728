"""Counts the rows of a test table that are also in the training table, and the training rows that are duplicates."""

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.exporters.html.evidence import DuplicateCounts
from inductdb.models import domain_of, fold_case, quoted, without_collation
from inductdb.storage.tables import row_digest


def count_matches(test: Relation, training: Relation, context: Context) -> DuplicateCounts | None:
    """Count matching rows, which are equal in every column that both tables have.

    Return None if there is no such column.
    """
    training_names = {fold_case(name): name for name in training.columns}
    common_columns = {
        name: training_names[fold_case(name)] for name in test.columns if fold_case(name) in training_names
    }
    if not common_columns:
        return None
    types = {
        name: _common_type(test.columns[name], training.columns[training_name])
        for name, training_name in common_columns.items()
    }

    def digests(source: Relation) -> str:
        casts = {name: f"TRY_CAST({quoted(name)} AS {sql_type})" for name, sql_type in types.items()}
        columns = (
            f"{without_collation(sql) if types[name] == 'VARCHAR' else sql} AS {quoted(name)}"
            for name, sql in casts.items()
        )
        return f"SELECT {row_digest(types)} AS digest FROM (SELECT {', '.join(columns)} FROM {source.sql})"

    test_digests, training_digests = (
        f"(SELECT digest, count(*) AS n FROM ({digests(source)}) GROUP BY 1)" for source in (test, training)
    )
    sums = "sum(a.n) FILTER (b.n > 0), sum(a.n), sum(b.n) FILTER (b.n > 1), sum(b.n)"
    [counts] = context.engine.run(f"SELECT {sums} FROM {test_digests} a FULL JOIN {training_digests} b USING (digest)")
    return DuplicateCounts(*(int(count or 0) for count in counts))


def _common_type(first: str, second: str) -> str:
    """Return a type in which to compare two columns. One may have changed its type on its way through a file."""
    if first == second:
        return first
    if all(domain and domain.numeric for domain in map(domain_of, (first, second))):
        return "FLOAT" if "FLOAT" in (first, second) else "DOUBLE"
    return "VARCHAR"
