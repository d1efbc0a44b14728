"""Builds the result of TEST as one query, so that it works on a table of any size and can be part of a view."""

from collections.abc import Mapping, Sequence

from inductdb.evaluation import cutoffs
from inductdb.models import Domain, Predictor, Stored
from inductdb.models.tasks.task import ANSWER, OUTCOMES
from inductdb.sql_text import literal, quoted

Tests = Sequence[tuple[Stored[Predictor], str]]  # each model with SQL for its labelled rows

_GROUPS, _ROWS = quoted("inductdb groups"), quoted("inductdb tested")
_POSITION, _PLACE = quoted("inductdb position"), quoted("inductdb place")


def measures_query(tests: Tests, by: str | None) -> str:
    """Return the query that measures some models. `by` is the word after BY, which chooses among a task's measures."""
    answer_type, selects = _answer_type(tests), []
    for stored, rows in tests:
        model, measure = stored.model, stored.model.target.measures[by]
        outcomes = model.rule_outcome_query(rows) if by == "RULE" else model.outcome_query(rows)
        figures = measure.query(model.target, model.answers)
        columns = _typed(measure.columns, answer_type)
        selects.append(f"WITH {OUTCOMES} AS ({outcomes}) SELECT {columns}, place AS {_PLACE} FROM ({figures})")
    return _one_after_another(tests, selects)


def grouped_measures_query(tests: Tests, groups: Mapping[str, str]) -> str:
    """Return the query for plain TEST's measures of each group.

    `groups` maps the name of each column of BY in the result to its name in the labelled rows.
    """
    keys, selects = [quoted(name) for name in groups.values()], []
    for stored, rows in tests:
        model, measure = stored.model, stored.model.target.measures[None]
        in_group = " AND ".join(f"{_ROWS}.{key} IS NOT DISTINCT FROM {_GROUPS}.{key}" for key in keys)
        outcomes = model.outcome_query(f"(FROM {_ROWS} WHERE {in_group})")
        figures = f"WITH {OUTCOMES} AS ({outcomes}) FROM ({measure.query(model.target, model.answers)})"
        names = ", ".join(f"{key} AS {quoted(name)}" for name, key in zip(groups, keys, strict=True))
        order = ", ".join(f"{key} ASC NULLS LAST" for key in keys)
        selects.append(f"""
            WITH {_ROWS} AS MATERIALIZED (FROM {rows})
            SELECT {names}, {_typed(measure.columns, _answer_type(tests))},
                   row_number() OVER (ORDER BY {order}) AS {_PLACE}
            FROM (SELECT DISTINCT {", ".join(keys)} FROM {_ROWS}) AS {_GROUPS}, LATERAL ({figures})
        """)
    return _one_after_another(tests, selects)


def cutoff_measures_query(tests: Tests, profit: cutoffs.Profit | None) -> str:
    columns = _typed(cutoffs.COLUMNS, "")
    queries = (cutoffs.cutoffs_query(stored.model, rows, profit) for stored, rows in tests)
    return _one_after_another(tests, [f"SELECT {columns}, place AS {_PLACE} FROM ({query})" for query in queries])


def _one_after_another(tests: Tests, selects: Sequence[str]) -> str:
    named = (
        f"SELECT {literal(stored.name)} AS model, {stored.version} AS version, *, {position} AS {_POSITION} "
        f"FROM ({select})"
        for position, ((stored, _), select) in enumerate(zip(tests, selects, strict=True))
    )
    order = f"{_POSITION} ASC, {_PLACE} ASC"
    return f"SELECT * EXCLUDE ({_POSITION}, {_PLACE}) FROM ({' UNION ALL '.join(named)}) ORDER BY {order}"


def _answer_type(tests: Tests) -> str:
    """All the models share one column of answers, which is text if their targets differ in type."""
    target, *other_targets = {stored.model.target.type: stored.model.target for stored, _ in tests}.values()
    return "VARCHAR" if other_targets or target.domain is Domain.TEXT else target.type


def _typed(columns: Mapping[str, str], answer_type: str) -> str:
    return ", ".join(
        f"{_cast(quoted(name), answer_type if sql_type is ANSWER else sql_type)} AS {quoted(name)}"
        for name, sql_type in columns.items()
    )


def _cast(column: str, sql_type: str) -> str:
    # Encoding and decoding removes the collation that the text was compared under, which would clash with the user's.
    return f"decode(encode(CAST({column} AS VARCHAR)))" if sql_type == "VARCHAR" else f"CAST({column} AS {sql_type})"
