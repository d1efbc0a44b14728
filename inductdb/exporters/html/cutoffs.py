"""Turns the rows of TEST ... BY CUTOFF into the cut-offs that a reader of a page chooses among."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import NamedTuple

from inductdb import limits
from inductdb.exporters.html.numbers import percent
from inductdb.models import Predictor
from inductdb.models.records import Record
from inductdb.models.tasks.estimate import decimals_for

_MAX_LISTED = 12  # the table has so many of the cut-offs, and the slider has them all
_MIN_DIGITS = 3
_ANY_DOUBLE = Context(prec=800)  # has the digits to round one at any place


class Cutoff(NamedTuple):
    """A row of TEST ... BY CUTOFF, with a short risk and short points that flag exactly the same rows."""

    row: Record
    risk: Decimal
    points: Decimal | None
    is_listed: bool

    @property
    def risk_text(self) -> str:
        return f"{self.risk:%}"

    @property
    def points_text(self) -> str:
        return f"{self.points:,f}" if self.points is not None else ""

    @property
    def position(self) -> float:
        """Where it lies on the axis of cut-offs, which is in points for a scorecard."""
        return float(self.risk if self.points is None else self.points)

    def texts(self, n_rows: int) -> dict[str, str]:
        """Return what the page says of this cut-off, by the name of the place where it stands."""
        row = self.row
        counts = {name: row[name] for name in ("flagged", "caught", "false_alarms")} | {"rest": n_rows - row["flagged"]}
        return {
            "risk": self.risk_text,
            "points": self.points_text,
            **{name: f"{count:,}" for name, count in counts.items()},
            **{name: percent(row[name]) for name in ("flagged_share", "caught_share", "rate_of_rest")},
        }


def choose_cutoffs(rows: Sequence[Record], model: Predictor, n_rows: int, *, has_slopes: bool) -> list[Cutoff]:
    """Return the cut-offs that single out no rows, the highest first.

    Along a slope, the estimate of a row could reveal its values, so the steps between cut-offs are larger there.
    """
    min_rows, kept = limits.SHARED_ROWS if has_slopes else limits.GROUP_ROWS, list[Record]()
    for row in rows:
        step = row["flagged"] - (kept[-1]["flagged"] if kept else 0)
        if min(step, n_rows - row["flagged"]) >= min_rows:
            kept.append(row)
    listed = {round(place * (len(kept) - 1) / (_MAX_LISTED - 1)) for place in range(_MAX_LISTED)}
    return [Cutoff(row, _short_risk(row), _short_points(row, model), index in listed) for index, row in enumerate(kept)]


def opening_cutoff(cutoffs: Sequence[Cutoff], overall_risk: float) -> int:
    """Return the index of the cut-off that the page opens with: the one that is nearest to the overall risk."""
    return min(range(len(cutoffs)), key=lambda index: abs(cutoffs[index].row["cutoff"] - overall_risk))


def _short_risk(row: Record) -> Decimal:
    distance = min(row["cutoff"], 1 - row["cutoff"])
    decimals = decimals_for(distance, _MIN_DIGITS) if distance > 0 else 0
    return _round_towards(row["cutoff"], row["next_cutoff"], decimals, ROUND_FLOOR)


def _short_points(row: Record, model: Predictor) -> Decimal | None:
    if row["points"] is None:
        return None
    rounding = ROUND_CEILING if model.more_points_are_safer else ROUND_FLOOR
    return _round_towards(row["points"], row["next_points"], 0, rounding)


def _round_towards(number: float, neighbour: float | None, min_decimals: int, rounding: str) -> Decimal:
    """Round a number towards its neighbour, to the fewest decimals at which it does not reach that."""
    exact = Decimal(repr(number))
    for decimals in range(min_decimals, -int(exact.as_tuple().exponent)):
        short = exact.quantize(Decimal(1).scaleb(-decimals), rounding, _ANY_DOUBLE)
        if neighbour is None or (float(short) > neighbour if rounding == ROUND_FLOOR else float(short) < neighbour):
            return short.normalize() + 0
    return exact.normalize() + 0  # adding 0 turns 1E+2 into 100, and -0 into 0
