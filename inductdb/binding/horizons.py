"""The horizon of a duration: the time within which the chance of the event is asked."""

import math

from inductdb.binding.context import Context
from inductdb.binding.literals import number
from inductdb.binding.roles import Roles
from inductdb.errors import Error
from inductdb.sql_text import identifier, literal, quoted

_MAX_SHIFT = 0.2  # the share by which the default horizon may differ from the median duration
_MAX_DIGITS = 17


def bind_horizon(roles: Roles, has_event: str, context: Context) -> float:
    """Return the horizon of HORIZON, or else a round number near the median duration. `has_event` is SQL."""
    name = identifier(roles.role_columns["duration"].name)
    duration = f"CAST({quoted(roles.role_columns['duration'].name)} AS DOUBLE)"
    [(median, first_event, longest)] = context.engine.run(f"""
        SELECT quantile_disc({duration}, 0.5), min({duration}) FILTER ({has_event}), max({duration})
        FROM {roles.labelled}
    """)
    if roles.horizon:
        horizon = number(roles.horizon)
        if not horizon > 0:
            raise Error(f"a horizon is above 0, not {literal(horizon)}", roles.horizon.at)
        if longest is not None and horizon > longest:
            raise Error(f"no row was watched until the horizon: the longest {name} is {longest:g}", roles.horizon.at)
        if first_event is not None and horizon < first_event:
            raise Error(f"no event happened by the horizon: the first is at {name} {first_event:g}", roles.horizon.at)
        return horizon
    if median is None:
        raise Error(
            f"{roles.source.title} has no rows to choose a horizon from; give one with HORIZON", roles.source.at
        )
    middle = max(median, first_event)
    horizon = _round_number_near(
        middle, max(first_event, middle * (1 - _MAX_SHIFT)), min(longest, middle * (1 + _MAX_SHIFT))
    )
    context.notice(
        f"the prediction is the chance of the event by {name} {literal(horizon)}, near the median; HORIZON sets another"
    )
    return horizon


def _round_number_near(middle: float, low: float, high: float) -> float:
    """Return the number with the fewest digits between two bounds, as near to `middle` as that allows."""
    magnitude = math.floor(math.log10(middle))
    candidates = (round(middle, decimals) for decimals in range(-magnitude, _MAX_DIGITS - magnitude))
    return next((candidate for candidate in candidates if low <= candidate <= high), middle)
