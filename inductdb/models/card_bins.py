"""A scorecard as the classic table, in which a row of data takes one bin of each attribute.

The lines that test only one column are merged into bins of that column, which do not overlap and cover every value. A
slope, or a line on several columns, cannot be merged, and is a row of the table as it stands.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.card_forms import CardForm
from inductdb.models.cells import Cells
from inductdb.models.conditions import Condition, Test, condition_text
from inductdb.models.lines import Line, Slope
from inductdb.models.terms import Term


class Bin(NamedTuple):
    """A row of the table. `tests` says which rows of data it applies to."""

    columns: tuple[str, ...]
    tests: Condition
    points: float
    slope: Slope | None = None

    @property
    def text(self) -> str:
        return str(self.slope) if self.slope else condition_text(self.tests)


def is_single_column_line(line: Line) -> bool:
    """Return whether a line has a condition on a single column, and on no sum."""
    return not line.slope and len(line.columns) == 1 and not any(test.term.is_computed for test in line.condition)


def bins_of(
    lines: Sequence[Line], attributes: Mapping[str, Attribute], required: Collection[str], form: CardForm
) -> tuple[Bin, ...]:
    """Return the table of the lines after START. The columns come in the order of their first lines."""
    lines_by_columns: dict[tuple[str, ...], list[Line]] = {}
    for line in lines:
        lines_by_columns.setdefault(line.columns, []).append(line)
    bins = []
    for columns, group in lines_by_columns.items():
        if steps := [line for line in group if is_single_column_line(line)]:
            [name] = columns
            for tests, applying in partition(steps, attributes[name], can_be_missing=name not in required):
                bins.append(Bin(columns, tests, _total([line.points for line in applying], form)))
        bins += [Bin(columns, line.tests, line.points, line.slope) for line in group if not is_single_column_line(line)]
    return tuple(bins)


def partition(
    steps: Sequence[Line], attribute: Attribute, *, can_be_missing: bool
) -> Iterator[tuple[Condition, list[Line]]]:
    """Divide a column's values by the lines that apply to them. Yield the condition of each part, and those lines."""
    cells = column_cells(attribute, (test for line in steps for test in line.condition))
    masks = [cells.mask(line.condition) for line in steps]

    def lines_at(cell: int) -> tuple[int, ...]:
        return tuple(index for index, mask in enumerate(masks) if mask >> cell & 1)

    possible = set(possible_cells(cells, attribute))
    cells_by_lines: dict[tuple[int, ...], list[int]] = {}
    # A cell that no value can fall in stays with its neighbours, so that they are not split into two bins.
    for cell in sorted(possible) if cells.nominal else range(cells.count - 1):
        cells_by_lines.setdefault(lines_at(cell), []).append(cell)
    parts = [part for group in cells_by_lines.values() for part in _expressible_parts(group, cells)]
    parts = [part for part in parts if possible.intersection(part)]
    if can_be_missing:
        parts.append([cells.count - 1])
    for part in sorted(parts):
        yield cells.condition(_mask(part)), [steps[index] for index in lines_at(part[0])]


def column_cells(attribute: Attribute, tests: Iterable[Test]) -> Cells:
    """Return the cells into which some tests divide a column.

    The column's training values play no part. So a bin names no value that the lines do not, and the bins stay the
    same when an export withholds those values.
    """
    values = attribute.declared_order if attribute.domain is Domain.BOOLEAN else ()
    return Cells(Term.of(attribute.name), replace(attribute, values=values), tests)


def possible_cells(cells: Cells, attribute: Attribute) -> list[int]:
    """Return the cells that can hold a value of the column's type, without the cell of a missing value."""
    present = range(cells.count - 1)
    if attribute.domain is Domain.BOOLEAN:
        return [cell for cell in present if cells.mask_of_values(cells.points) >> cell & 1]
    if cells.nominal or not (attribute.domain.numeric or attribute.domain is Domain.DATE):
        return list(present)
    return [cell for cell in present if extremes_of(cell, cells, attribute)]


def extremes_of(cell: int, cells: Cells, attribute: Attribute) -> tuple[float, ...]:
    """Return the lowest and the highest position in a cell of numbers or dates, or nothing if it holds no value.

    Real numbers come arbitrarily close to the ends of a gap, so those ends are given.
    """
    low, high = (_position(index, cells, attribute) for index in ((cell - 1) // 2, cell // 2))
    is_gap = cell % 2 == 0
    if is_gap and low == high:  # the gap beyond an infinity
        return ()
    if attribute.domain is not Domain.REAL:
        if math.isfinite(low):
            low = math.floor(low) + 1 if is_gap else math.ceil(low)
        if math.isfinite(high):
            high = math.ceil(high) - 1 if is_gap else math.floor(high)
    return (low, high) if low <= high else ()


def _position(index: int, cells: Cells, attribute: Attribute) -> float:
    if not 0 <= index < len(cells.points):
        return math.copysign(math.inf, index)
    point = cells.points[index]
    return point if isinstance(point, int) else attribute.position(point)  # a float would round a large whole number


def _expressible_parts(group: list[int], cells: Cells) -> list[list[int]]:
    """Return some cells as one part if a condition can select them, and otherwise as runs of neighbours."""
    if cells.nominal or cells.is_expressible(_mask(group)):
        return [group]
    runs = groupby(enumerate(group), key=lambda pair: pair[1] - pair[0])
    return [[cell for _, cell in run] for _, run in runs]


def _mask(part: list[int]) -> int:
    return sum(1 << cell for cell in part)


def _total(points: list[float], form: CardForm) -> float:
    """Combine points as they are printed, so that 0.1 and 0.2 give 0.3."""
    printed = [Decimal(repr(number)) for number in points]
    return float(math.prod(printed) if form.multiplies else sum(printed))
