"""A scorecard as the classic table, in which a row of data takes one bin of each attribute.

The lines that test only one column are merged into bins of that column, which do not overlap and cover every value. A
slope, or a line on several columns, cannot be merged, and is a row of the table as it stands.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.card_forms import CardForm
from inductdb.models.cells import Cells
from inductdb.models.conditions import Condition, condition_text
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


def is_step(line: Line) -> bool:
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
        if steps := [line for line in group if is_step(line)]:
            [name] = columns
            for tests, applying in partition(steps, attributes[name], can_be_missing=name not in required):
                bins.append(Bin(columns, tests, _total([line.points for line in applying], form)))
        bins += [Bin(columns, line.tests, line.points, line.slope) for line in group if not is_step(line)]
    return tuple(bins)


def partition(
    steps: Sequence[Line], attribute: Attribute, *, can_be_missing: bool
) -> Iterator[tuple[Condition, list[Line]]]:
    """Divide a column's values by the lines that apply to them. Yield the condition of each part, and those lines."""
    cells = Cells(Term.of(attribute.name), attribute, (test for line in steps for test in line.condition))
    masks = [cells.mask(line.condition) for line in steps]

    def lines_at(cell: int) -> tuple[int, ...]:
        return tuple(index for index, mask in enumerate(masks) if mask >> cell & 1)

    cells_by_lines: dict[tuple[int, ...], list[int]] = {}
    for cell in possible_cells(cells, attribute):
        cells_by_lines.setdefault(lines_at(cell), []).append(cell)
    parts = [part for group in cells_by_lines.values() for part in _expressible_parts(group, cells, attribute)]
    if can_be_missing:
        parts.append([cells.count - 1])
    for part in sorted(parts):
        yield cells.condition(sum(1 << cell for cell in part)), [steps[index] for index in lines_at(part[0])]


def possible_cells(cells: Cells, attribute: Attribute) -> list[int]:
    """Return the cells that can hold a value. Between two neighbouring whole numbers or days there is none."""
    return [cell for cell in range(cells.count - 1) if not _is_empty_gap(cell, cells, attribute)]


def _is_empty_gap(cell: int, cells: Cells, attribute: Attribute) -> bool:
    is_inner_gap = not cells.nominal and cell % 2 == 0 and 0 < cell < cells.count - 2
    if not is_inner_gap or attribute.domain not in (Domain.INTEGER, Domain.DATE):
        return False
    below, above = (attribute.position(point) for point in cells.points[cell // 2 - 1 : cell // 2 + 1])
    return math.isfinite(below) and above <= math.floor(below) + 1


def _expressible_parts(group: list[int], cells: Cells, attribute: Attribute) -> list[list[int]]:
    """Return some cells as one part if a condition can select them, and otherwise as runs of neighbours."""
    members = set(group)
    empty_gaps = {cell for cell in range(group[0], group[-1]) if _is_empty_gap(cell, cells, attribute)}
    joined = sorted(members | {gap for gap in empty_gaps if {gap - 1, gap + 1} <= members})
    for candidate in (joined, group):
        if cells.nominal or cells.is_expressible(sum(1 << cell for cell in candidate)):
            return [candidate]
    runs = groupby(enumerate(joined), key=lambda pair: pair[1] - pair[0])
    return [[cell for _, cell in run] for _, run in runs]


def _total(points: list[float], form: CardForm) -> float:
    """Combine points as they are printed, so that 0.1 and 0.2 give 0.3."""
    printed = [Decimal(repr(number)) for number in points]
    return float(math.prod(printed) if form.multiplies else sum(printed))
