"""Checks that new rows can speak of the horizon of a stored model of a duration."""

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Duration, Predictor, Stored
from inductdb.sql_text import identifier, literal


def require_rows_for_horizon(stored: Stored[Predictor], labelled: str, source: Relation, context: Context) -> None:
    """Refuse rows that all end before the horizon, or that have no event by then. Other tasks have no horizon."""
    task = stored.model.target
    if not isinstance(task, Duration):
        return
    longest, first_event = _longest_and_first_event(task, labelled, context)
    if longest < task.horizon:
        raise Error(f"{_too_short(stored, task, source, longest)}; add older rows", source.at)
    if first_event is None or first_event > task.horizon:
        raise Error(
            f"no row of {source.title} has the event by {_horizon(stored, task)}; add the earlier rows too", source.at
        )


def notice_short_durations(stored: Stored[Predictor], labelled: str, source: Relation, context: Context) -> None:
    """Tell the user if test rows all end before the horizon. They can still be ranked, so they are not refused."""
    if isinstance(task := stored.model.target, Duration):
        longest, _ = _longest_and_first_event(task, labelled, context)
        if longest < task.horizon:
            context.notice(f"{_too_short(stored, task, source, longest)}, so the actual chance by then is unknown")


def _longest_and_first_event(task: Duration, labelled: str, context: Context) -> tuple[float, float | None]:
    [(longest, first_event)] = context.engine.run(f"""
        SELECT coalesce(max(duration), 'inf'::DOUBLE), min(duration) FILTER (actual = 1)
        FROM (SELECT {task.select_observations()} FROM {labelled})
    """)
    return longest, first_event


def _horizon(stored: Stored[Predictor], task: Duration) -> str:
    return f"the horizon of {stored}, {identifier(task.duration_column.name)} {literal(task.horizon)}"


def _too_short(stored: Stored[Predictor], task: Duration, source: Relation, longest: float) -> str:
    return f"no row of {source.title} was watched until {_horizon(stored, task)}: the longest is {longest:g}"
