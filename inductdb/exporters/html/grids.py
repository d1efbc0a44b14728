"""Rows counted in the cells of a grid. A chart shows these, because a dot for each row would show each person."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from inductdb.exporters.html.charts import Frame, Scale
from inductdb.models import Value

_ROWS_PER_CELL = 15  # if they were spread evenly; it sets the size of the grid
_MIN_CELLS, _MAX_CELLS = 6, 24  # along each side


class Cell(NamedTuple):
    column: int  # from the left
    row: int  # from the bottom
    rows: int
    classes: dict[Value, int]  # the rows of each, if the target has classes


class Grid(NamedTuple):
    frame: Frame
    size: int  # the cells along each side
    cells: Sequence[Cell]  # those with enough rows to be shown

    @property
    def rows(self) -> int:
        return sum(cell.rows for cell in self.cells)

    @property
    def fullest(self) -> int:
        return max((cell.rows for cell in self.cells), default=0)


def grid_size(rows: int) -> int:
    return min(max(round(math.sqrt(rows / _ROWS_PER_CELL)), _MIN_CELLS), _MAX_CELLS)


def rounded_range(low: float, high: float, *, is_signed: bool) -> Scale | None:
    """A range with round ends, and a margin for the rows beyond two values. It is None if they are too far apart."""
    span = high - low or abs(high) or 1.0
    if not 1e-150 < span < 1e150:
        return None
    step = 10.0 ** math.floor(math.log10(span / 2))
    start, end = step * math.floor((low - span / 5) / step), step * math.ceil((high + span / 5) / step)
    return Scale(start if is_signed else max(start, 0.0), end) if start < end else None
