"""How many rows of one table are also in another, and how many of that one repeat."""

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.exporters.html.evidence import Matches
from inductdb.models import caseless, domain_of, exactly, quoted
from inductdb.storage.tables import row_digest


def matches(test: Relation, training: Relation, context: Context) -> Matches | None:
    """Rows are the same if they are equal in every column that both tables have."""
    names = {caseless(name): name for name in training.columns}
    pairs = {name: names[caseless(name)] for name in test.columns if caseless(name) in names}
    if not pairs:
        return None
    types = {name: _common_type(test.columns[name], training.columns[other]) for name, other in pairs.items()}

    def digests(source: Relation) -> str:
        casts = {name: f"TRY_CAST({quoted(name)} AS {sql_type})" for name, sql_type in types.items()}
        columns = (
            f"{exactly(sql) if types[name] == 'VARCHAR' else sql} AS {quoted(name)}" for name, sql in casts.items()
        )
        return f"SELECT {row_digest(types)} AS digest FROM (SELECT {', '.join(columns)} FROM {source.sql})"

    tested, trained = (f"(SELECT digest, count(*) AS n FROM ({digests(each)}) GROUP BY 1)" for each in (test, training))
    sums = "sum(a.n) FILTER (b.n > 0), sum(a.n), sum(b.n) FILTER (b.n > 1), sum(b.n)"
    [counts] = context.engine.run(f"SELECT {sums} FROM {tested} a FULL JOIN {trained} b USING (digest)")
    return Matches(*(int(each or 0) for each in counts))


def _common_type(one: str, other: str) -> str:
    """A column may have changed its type on its way through a file."""
    if one == other:
        return one
    if all(domain and domain.numeric for domain in map(domain_of, (one, other))):
        return "FLOAT" if "FLOAT" in (one, other) else "DOUBLE"
    return "VARCHAR"
