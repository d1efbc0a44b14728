"""Checks that new rows can speak of the horizon of a stored model of a duration."""

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Duration, Predictor, Stored, identifier, literal


def require_rows_for_horizon(stored: Stored[Predictor], labelled: str, source: Relation, context: Context) -> None:
    """Refuse rows that all end before the horizon, or that have no event by then. Other tasks have no horizon."""
    task = stored.model.target
    if not isinstance(task, Duration):
        return
    [(longest, first_event)] = context.engine.run(
        f"SELECT max(duration), min(duration) FILTER (actual = 1) FROM (SELECT {task.select_observations()} "
        f"FROM {labelled})"
    )
    horizon = f"the horizon of {stored}, {identifier(task.duration_column.name)} {literal(task.horizon)}"
    if longest < task.horizon:
        raise Error(
            f"no row of {source.title} was watched until {horizon}: the longest is {longest:g}; add older rows",
            source.at,
        )
    if first_event is None or first_event > task.horizon:
        raise Error(f"no row of {source.title} has the event by {horizon}; add the earlier rows too", source.at)
