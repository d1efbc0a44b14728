"""Refuses a special code, such as -999 or 9999, in a quantity, an exposure or a duration. It would ruin every mean."""

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.evaluation.plain_codes import could_end_in_a_code, plain_codes
from inductdb.models import Task, Term, condition_text
from inductdb.models.conditions import membership
from inductdb.sql_text import identifier, quoted


def require_outcomes_without_codes(
    task: Task, labelled: str, source: Relation, context: Context, *, takes_special: bool = False
) -> None:
    """Look for codes in some labelled rows. With `takes_special`, the advice may name the role SPECIAL."""
    columns = [column for role, column in task.role_columns.items() if role != "weight"]
    for column in [task, *columns] if task.predicts_number and not task.nominal else columns:
        number = f"CAST({quoted(column.name)} AS DOUBLE)"
        [(lowest, highest)] = context.engine.run(f"SELECT min({number}), max({number}) FROM {labelled}")
        if lowest is None or not could_end_in_a_code(lowest, highest):
            continue
        [values] = context.engine.arrays(f"SELECT {number} FROM {labelled}")
        if not (codes := tuple(map(column.coerce, plain_codes(values, only_certain=True)))):
            continue
        is_code, is_amount = (
            condition_text(membership(Term.of(column.name), codes, negated=negated, or_null=False))
            for negated in (False, True)
        )
        advice = f"leave those rows out in a query, with WHERE {is_amount}"
        if takes_special:
            leave_out = f"SPECIAL ({is_code})" if column is task else f"a query with WHERE {is_amount}"
            advice = f"{leave_out} leaves those rows out, and SPECIAL () takes it as an amount"
        raise Error(
            f"{is_code} looks like a code for an unknown {identifier(column.name)}, and not an amount; {advice}",
            source.at,
        )
