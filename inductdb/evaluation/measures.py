"""Builds the result of TEST as one query, so that it works on a table of any size and can be part of a view."""

from collections.abc import Sequence

from inductdb.models import Domain, Predictor, Stored, literal, quoted
from inductdb.models.tasks.task import ANSWER, OUTCOMES


def measures_query(tests: Sequence[tuple[Stored[Predictor], str]], by: str | None) -> str:
    """Return the query that measures some models. Each comes with SQL for its labelled rows.

    `by` is the word after BY, which chooses among the task's measures.
    """
    # All the models share one column of answers, which is text if their targets differ in type.
    target, *other_targets = {stored.model.target.type: stored.model.target for stored, _ in tests}.values()
    answer_type = "VARCHAR" if other_targets or target.domain is Domain.TEXT else target.type
    selects = []
    for position, (stored, rows) in enumerate(tests):
        model, measure = stored.model, stored.model.target.measures[by]
        columns = ", ".join(
            f"{_cast(quoted(name), answer_type if sql_type is ANSWER else sql_type)} AS {quoted(name)}"
            for name, sql_type in measure.columns.items()
        )
        figures = measure.query(model.target, model.answers)
        outcomes = model.rule_outcome_query(rows) if by == "RULE" else model.outcome_query(rows)
        selects.append(
            f"(WITH {OUTCOMES} AS ({outcomes}) "
            f"SELECT {literal(stored.name)} AS model, {stored.version} AS version, {columns}, "
            f"{position} AS position, place FROM ({figures}))"
        )
    return f"SELECT * EXCLUDE (position, place) FROM ({' UNION ALL '.join(selects)}) ORDER BY position ASC, place ASC"


def _cast(column: str, sql_type: str) -> str:
    # Encoding and decoding removes the collation that the text was compared under, which would clash with the user's.
    return f"decode(encode(CAST({column} AS VARCHAR)))" if sql_type == "VARCHAR" else f"CAST({column} AS {sql_type})"
