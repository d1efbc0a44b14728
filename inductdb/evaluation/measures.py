"""TEST's result as one query, so that it holds for any size of table, and whenever it is run."""

from collections.abc import Sequence

from inductdb.models import Domain, Predictor, Stored, literal, quoted
from inductdb.models.tasks.task import ANSWER, OUTCOMES


def measures_query(tests: Sequence[tuple[Stored[Predictor], str]], by: str | None) -> str:
    """Each model is given with its rows that have a known answer."""
    first, *others = {stored.model.target.type: stored.model.target for stored, _ in tests}.values()
    answer_type = "VARCHAR" if others or first.domain is Domain.TEXT else first.type
    parts = []
    for position, (stored, rows) in enumerate(tests):
        model, measure = stored.model, stored.model.target.measures[by]
        columns = ", ".join(
            f"{_cast(quoted(name), answer_type if sql_type is ANSWER else sql_type)} AS {quoted(name)}"
            for name, sql_type in measure.columns.items()
        )
        figures = measure.query(model.target, model.answers)
        outcomes = model.rule_outcome_query(rows) if by == "RULE" else model.outcome_query(rows)
        parts.append(
            f"(WITH {OUTCOMES} AS ({outcomes}) "
            f"SELECT {literal(stored.name)} AS model, {stored.version} AS version, {columns}, "
            f"{position} AS position, place FROM ({figures}))"
        )
    return f"SELECT * EXCLUDE (position, place) FROM ({' UNION ALL '.join(parts)}) ORDER BY position ASC, place ASC"


def _cast(column: str, sql_type: str) -> str:
    # By way of its bytes, text sheds the collation that it was compared under, which would clash with the user's.
    return f"decode(encode(CAST({column} AS VARCHAR)))" if sql_type == "VARCHAR" else f"CAST({column} AS {sql_type})"
