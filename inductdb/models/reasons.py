"""Reason codes: the attributes that explain why a row's prediction is as high as it is.

A row's *shortfall* in an attribute is how much higher its prediction is than it would be in that attribute's best bin,
on the scale on which the card's lines add up. A line on several columns is shared equally among them. The reasons are
the attributes with the largest shortfalls above 0, largest first, and of two that are equal the one whose first line
comes first. PREDICT and every exported form of a scorecard follow this definition.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from inductdb.models.attributes import Attribute
from inductdb.models.card_bins import is_step, possible_cells
from inductdb.models.cells import Cells
from inductdb.models.conditions import Test
from inductdb.models.lines import Line
from inductdb.models.terms import Term

MAX_REASONS = 4  # the most that a row gets


class Shortfall(NamedTuple):
    """A row's shortfall is the sum of what these lines add to it, from first to last, less `best`."""

    column: str
    lines: tuple[Line, ...]
    best: float


def shortfalls_of(
    lines: Sequence[Line], attributes: Mapping[str, Attribute], required: Collection[str]
) -> tuple[Shortfall, ...]:
    """Return the shortfall of each column, given additive lines without START."""
    lines_by_column: dict[str, list[Line]] = {}
    for line in lines:
        for name in line.columns:
            lines_by_column.setdefault(name, []).append(replace(line, points=line.points / len(line.columns)))
    return tuple(
        Shortfall(name, tuple(shares), min(_totals(shares, attributes[name], can_be_missing=name not in required)))
        for name, shares in lines_by_column.items()
    )


def _totals(lines: Sequence[Line], attribute: Attribute, *, can_be_missing: bool) -> Iterator[float]:
    """Yield the lines' total at every place along a column where it could be lowest.

    Each total is added up exactly as a row's is, so that a row in the best place has a shortfall of exactly 0.
    """
    term = Term.of(attribute.name)
    own_tests = [test for line in lines if line.slope or is_step(line) for test in line.tests]
    ends = [Test(term, "IN", (line.slope.low, line.slope.high)) for line in lines if line.slope]
    cells = Cells(term, attribute, [*own_tests, *ends])
    masks = [cells.mask(line.tests) if line.slope or is_step(line) else 0 for line in lines]
    for cell in [*possible_cells(cells, attribute), *([cells.count - 1] if can_be_missing else [])]:
        # Within a gap the slopes are straight, so the total is lowest at one of its ends.
        places: list[Any] = cells.points[max((cell - 1) // 2, 0) : cell // 2 + 1] if ends else []
        for place in places or [0.0]:
            total = 0.0
            for line, mask in zip(lines, masks, strict=True):
                if not line.slope and not is_step(line):
                    total += min(line.points, 0.0)
                elif mask >> cell & 1:
                    units = float(line.slope._replace(excluded=()).distance(float(place))) if line.slope else 1.0
                    total += line.points * units
            yield total
