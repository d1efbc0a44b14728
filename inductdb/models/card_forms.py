"""The forms of a scorecard: how its lines are combined, and how their total becomes a prediction.

form        for          a line's points are       the prediction is
Sum         a quantity   an amount                 the sum, or a floor if that is higher
Product     a quantity   a factor                  the product
LogOdds     a risk       20 to double the odds     1 / (1 + 2^(-sum / 20))
Scale       a risk       a lender's own; safer up  1 / (1 + odds * 2^((sum - score) / pdo))
LogHazard   a duration   20 to double the hazard   1 - 2^(-2^(sum / 20))

Each form is a generalised linear model. A learner fits *raw predictions*, such as log odds, under the form's `loss`.
The form converts between those and the points that people read.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from inductdb.errors import Error
from inductdb.models.records import Record, check_type
from inductdb.sql_text import literal

MAX_QUANTITY = 1e150  # past this a square would overflow
POINTS_TO_DOUBLE = 20  # the points that double the odds or the hazard
CERTAIN_POINTS = 160  # from here on the chance of an event is 1 to every digit, and a power could underflow
_MAX_DOUBLINGS = 1000  # a DOUBLE holds up to 2^1024
_MAX_FACTOR_DECIMALS = 15


class Functions(NamedTuple):
    """The names of some functions in a dialect of SQL, or in a programming language."""

    power: str = "POWER"
    least: str = "LEAST"
    greatest: str = "GREATEST"


@dataclass(frozen=True)
class CardForm(ABC):
    name: ClassVar[str]  # its value in induct.forms
    loss: ClassVar[str]  # the name of the loss that its points are fitted by
    verb: ClassVar[str] = "ADD"
    multiplies: ClassVar[bool] = False
    has_whole_points: ClassVar[bool] = False  # whether a learner rounds the points of a step to whole numbers

    # From points to a prediction

    @abstractmethod
    def estimate_of(self, total: Any) -> Any:
        """Return the prediction for a total of points, or for an array of totals."""

    @abstractmethod
    def formula(self, total: str, functions: Functions) -> str:
        """Return `estimate_of` as an expression in SQL or in code. `total` must not be NULL."""

    def additive(self, points: float) -> float:
        """Return a line's points on a scale on which lines add up, and on which more means a higher prediction."""
        return points

    # Between points and raw predictions

    @abstractmethod
    def effect_of(self, points: float) -> float:
        """Return what a line with these points adds to the raw prediction."""

    @abstractmethod
    def points_for(self, effect: float) -> float:
        """Return the points of a line that adds this to the raw prediction."""

    @abstractmethod
    def raw_for(self, estimate: float) -> float:
        """Return the raw prediction that gives an estimate."""

    def intercept_of(self, start: float) -> float:
        """Return the raw prediction of START alone."""
        return self.effect_of(start)

    def start_for(self, intercept: float) -> float:
        """Return the points of a START that gives a raw prediction."""
        return self.points_for(intercept)

    def round_points(self, points: float, digits: int) -> float:
        """Round a line's points so that their effect keeps so many significant digits."""
        return float(f"{points:.{digits}g}")

    # Limits and text

    @property
    def max_total_effect(self) -> float:
        """Past this total of the lines' effects, without their signs, a prediction could overflow."""
        return _MAX_DOUBLINGS * math.log(2)

    def require_valid(self, points: float) -> None:
        """Raise an error if no line of this form can have these points."""
        if not math.isfinite(points):
            raise Error(f"points are a finite number, not {points}")

    @property
    def opening(self) -> list[str]:
        """The lines of text before START."""
        return []

    @property
    def closing(self) -> list[str]:
        """The lines of text after the last line."""
        return []

    @property
    def learner_settings(self) -> dict[str, Any]:
        """The options with which `points` learns a card of this form."""
        return {}

    @property
    def text(self) -> str:
        """The form's name, and the lines of a card that give its numbers."""
        return ", ".join([self.name, *self.opening, *self.closing])

    def to_record(self) -> Record:
        return {"form": self.name, "numbers": [number for number in astuple(self) if number is not None]}


@dataclass(frozen=True)
class Sum(CardForm):
    name, loss = "add", "squared"

    floor: float | None = None

    def __post_init__(self) -> None:
        if self.floor is not None and not abs(self.floor) < MAX_QUANTITY:
            raise Error(f"a floor is a number below {MAX_QUANTITY:g} in size, not {literal(self.floor)}")

    def estimate_of(self, total: Any) -> Any:
        return total if self.floor is None else np.maximum(total, self.floor)

    def formula(self, total: str, functions: Functions) -> str:
        if self.floor is None:
            return total
        # With an exponent, SQL reads a long number as a DOUBLE and not as a DECIMAL.
        floor = literal(self.floor) if literal(self.floor).endswith("e0") else repr(self.floor)
        return f"{functions.greatest}({total}, {floor})"

    def effect_of(self, points: float) -> float:
        return points

    def points_for(self, effect: float) -> float:
        return effect

    def raw_for(self, estimate: float) -> float:
        return estimate

    @property
    def max_total_effect(self) -> float:
        return MAX_QUANTITY

    @property
    def closing(self) -> list[str]:
        return [] if self.floor is None else [f"AT LEAST {literal(self.floor)}"]

    @property
    def learner_settings(self) -> dict[str, Any]:
        return {"form": self.name}


@dataclass(frozen=True)
class Product(CardForm):
    name, loss, verb, multiplies = "times", "poisson", "TIMES", True

    def estimate_of(self, total: Any) -> Any:
        return total

    def formula(self, total: str, functions: Functions) -> str:
        return total

    def additive(self, points: float) -> float:
        return math.log(points)

    def effect_of(self, points: float) -> float:
        return math.log(points)

    def points_for(self, effect: float) -> float:
        return math.exp(effect)

    def raw_for(self, estimate: float) -> float:
        return math.log(estimate)

    def round_points(self, points: float, digits: int) -> float:
        """Near 1 the digits that matter are those of the distance from 1, as in 1.012. Far from it they are its own."""
        distance = abs(points - 1)
        if not 0 < distance < 0.5:
            return super().round_points(points, digits)
        return round(points, min(digits - 1 - math.floor(math.log10(distance)), _MAX_FACTOR_DECIMALS))

    @property
    def max_total_effect(self) -> float:
        return math.log(MAX_QUANTITY)

    def require_valid(self, points: float) -> None:
        if not 0 < points < math.inf:
            raise Error(f"in a card that multiplies, START and every factor are above 0, not {literal(points)}")

    @property
    def learner_settings(self) -> dict[str, Any]:
        return {"form": self.name}


@dataclass(frozen=True)
class _Doubling(CardForm):
    """A form in which POINTS_TO_DOUBLE points double the exponential of the raw prediction."""

    has_whole_points = True

    def effect_of(self, points: float) -> float:
        return points * math.log(2) / POINTS_TO_DOUBLE

    def points_for(self, effect: float) -> float:
        return effect * POINTS_TO_DOUBLE / math.log(2)


@dataclass(frozen=True)
class LogOdds(_Doubling):
    name, loss = "odds", "logistic"

    def estimate_of(self, total: Any) -> Any:
        return 1 / (1 + 2.0 ** (-total / POINTS_TO_DOUBLE))

    def formula(self, total: str, functions: Functions) -> str:
        return f"1 / (1 + {functions.power}(2, -{total} / {POINTS_TO_DOUBLE}))"

    def raw_for(self, estimate: float) -> float:
        return math.log(estimate / (1 - estimate))


@dataclass(frozen=True)
class LogHazard(_Doubling):
    """The raw prediction is the logarithm of the cumulative hazard at the horizon, in units of ln 2."""

    name, loss = "hazard", "hazard"

    def estimate_of(self, total: Any) -> Any:
        return 1 - 2.0 ** -(2.0 ** (np.minimum(total, CERTAIN_POINTS) / POINTS_TO_DOUBLE))

    def formula(self, total: str, functions: Functions) -> str:
        capped = f"{functions.least}({total}, {CERTAIN_POINTS})"
        return f"1 - {functions.power}(2, -{functions.power}(2, {capped} / {POINTS_TO_DOUBLE}))"

    def raw_for(self, estimate: float) -> float:
        return math.log(-math.log2(1 - estimate))


@dataclass(frozen=True)
class Scale(CardForm):
    """A lender's scale. At `score` the odds against the risk are `odds` to 1, and `pdo` more points double them."""

    name, loss, has_whole_points = "scale", "logistic", True

    score: float = 600.0
    odds: float = 50.0
    pdo: float = 20.0

    def __post_init__(self) -> None:
        if not (abs(self.score) <= 1e9 and 1e-6 <= self.odds <= 1e6 and 1 <= self.pdo <= 1e6):
            raise Error("a scale has ODDS from 1e-6 to 1e6, PDO from 1 to 1e6, and a score of at most 1e9 in size")

    def estimate_of(self, total: Any) -> Any:
        return 1 / (1 + self.odds * 2.0 ** ((total - self.score) / self.pdo))

    def formula(self, total: str, functions: Functions) -> str:
        sign = "+" if self.score < 0 else "-"
        doublings = f"({total} {sign} {literal(abs(self.score))}) / {literal(self.pdo)}"
        return f"1 / (1 + {literal(self.odds)} * {functions.power}(2, {doublings}))"

    def additive(self, points: float) -> float:
        return 0.0 - points

    def effect_of(self, points: float) -> float:
        return -points * math.log(2) / self.pdo

    def points_for(self, effect: float) -> float:
        return -effect * self.pdo / math.log(2)

    def raw_for(self, estimate: float) -> float:
        return math.log(estimate / (1 - estimate))

    def intercept_of(self, start: float) -> float:
        return self.effect_of(start - self.score) - math.log(self.odds)

    def start_for(self, intercept: float) -> float:
        return self.score + self.points_for(intercept + math.log(self.odds))

    @property
    def opening(self) -> list[str]:
        return [f"SCALE {literal(self.score)} AT ODDS {literal(self.odds)} PDO {literal(self.pdo)}"]

    @property
    def learner_settings(self) -> dict[str, Any]:
        return {"score": self.score, "odds": self.odds, "pdo": self.pdo}


_FORMS = {form.name: form for form in (Sum, Product, LogOdds, LogHazard, Scale)}


def read_form(row: Record) -> CardForm:
    """Return the form in a row of induct.forms."""
    form: CardForm = _FORMS[row["form"]](*(check_type(number, float) for number in row["numbers"]))
    if form.to_record()["numbers"] != row["numbers"]:
        raise ValueError(f"the form {form.name} lacks some of its numbers")
    return form
