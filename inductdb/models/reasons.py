"""Reason codes: the attributes that explain why a row's prediction is as high as it is.

A row's *shortfall* in an attribute is how much higher its prediction is than it would be in that attribute's best bin,
on the scale on which the card's lines add up. A line on several columns is shared equally among them. The reasons are
the attributes with the largest shortfalls above 0, largest first, and of two that are equal the one whose first line
comes first. PREDICT and every exported form of a scorecard follow this definition.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from inductdb.models.attributes import Attribute
from inductdb.models.card_bins import column_cells, extremes_of, is_single_column_line, possible_cells
from inductdb.models.conditions import Test
from inductdb.models.lines import Line
from inductdb.models.terms import Term

MAX_REASONS = 4  # the most that a row gets
_NOISY_DIGITS = 3  # the last digits of a DOUBLE, which depend on the order of adding


class Shortfall(NamedTuple):
    """A row's shortfall is the sum of what these lines add to it, from first to last, less `best`.

    Then `rounder` is added and taken away again. That large number rounds off the last digits, in the same way in any
    language. Otherwise 0.1 + 0.2 would fall short of 0.3, and a row in a best bin could get that attribute as a reason.
    """

    column: str
    lines: tuple[Line, ...]
    best: float
    rounder: float

    def formula(self, total: str, number: Callable[[float], str]) -> str:
        """Return the shortfall as an expression in SQL or in code, given one for the sum of its lines."""
        return f"({total} - {number(self.best)} + {number(self.rounder)} - {number(self.rounder)})"


def shortfalls_of(
    lines: Sequence[Line], attributes: Mapping[str, Attribute], required: Collection[str]
) -> tuple[Shortfall, ...]:
    """Return the shortfall of each column, given additive lines without START."""
    lines_by_column: dict[str, list[Line]] = {}
    for line in lines:
        for name in line.columns:
            lines_by_column.setdefault(name, []).append(replace(line, points=line.points / len(line.columns)))
    largest = max((abs(line.max_effect) for line in lines if line.columns), default=0.0)
    rounder = float(f"1e{math.ceil(math.log10(largest or 1)) + _NOISY_DIGITS}")
    shortfalls = []
    for name, shares in lines_by_column.items():
        best = min(_totals(shares, attributes[name], can_be_missing=name not in required))
        shortfalls.append(Shortfall(name, tuple(shares), best, rounder))
    return tuple(shortfalls)


def _totals(lines: Sequence[Line], attribute: Attribute, *, can_be_missing: bool) -> Iterator[float]:
    """Yield the lines' total at every place along a column where it could be lowest.

    A line on several columns has no bins. At best it applies if its points are negative, and otherwise it does not.
    """
    own_tests = [test for line in lines if line.slope or is_single_column_line(line) for test in line.tests]
    ends = [Test(Term.of(attribute.name), "IN", (line.slope.low, line.slope.high)) for line in lines if line.slope]
    cells = column_cells(attribute, [*own_tests, *ends])
    masks = [cells.mask(line.tests) if line.slope or is_single_column_line(line) else 0 for line in lines]
    # Within a cell the slopes are straight, so the total is lowest at one of its ends.
    places = [
        (cell, float(place))
        for cell in possible_cells(cells, attribute)
        for place in (extremes_of(cell, cells, attribute) if ends else (math.nan,))
    ]
    for cell, place in [*places, (cells.count - 1, math.nan)] if can_be_missing else places:
        total = 0.0
        for line, mask in zip(lines, masks, strict=True):
            if not line.slope and not is_single_column_line(line):
                total += min(line.points, 0.0)
            elif mask >> cell & 1:
                # The end of a gap may be a special code, which the values inside the gap are not.
                total += line.points * (float(line.slope._replace(excluded=()).distance(place)) if line.slope else 1.0)
        yield total
