"""Counts of rows in the cells of a grid. Charts show these, because a dot for each row would reveal individuals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from inductdb.exporters.html.charts import Axes, Scale
from inductdb.sql_text import Value

_ROWS_PER_CELL = 15  # a grid is sized to have about this many, if the rows were spread evenly
_MIN_CELLS, _MAX_CELLS = 6, 24  # along each side


class Cell(NamedTuple):
    column: int  # from the left
    row: int  # from the bottom
    rows: int
    weight: float  # of those rows together; it decides how the cell is drawn
    classes: dict[Value, int]  # the number of rows of each class, if the target has classes
    class_weights: dict[Value, float]


class CountGrid(NamedTuple):
    frame: Axes
    size: int  # the number of cells along each side
    cells: Sequence[Cell]  # only those that have enough rows to be shown

    @property
    def rows(self) -> int:
        """The number of rows that are shown."""
        return sum(cell.rows for cell in self.cells)

    @property
    def max_cell_rows(self) -> int:
        return max((cell.rows for cell in self.cells), default=0)

    @property
    def max_cell_weight(self) -> float:
        return max((cell.weight for cell in self.cells), default=0.0)


def grid_size(rows: int) -> int:
    """Return the number of cells along each side of a grid for so many rows."""
    return min(max(round(math.sqrt(rows / _ROWS_PER_CELL)), _MIN_CELLS), _MAX_CELLS)


def rounded_range(low: float, high: float, *, is_signed: bool) -> Scale | None:
    """Return a scale with round ends that holds two values and a margin, or None if they are too extreme to plot.

    Unless `is_signed` is set, the scale does not go below 0.
    """
    span = high - low or abs(high) or 1.0
    if not 1e-150 < span < 1e150:
        return None
    step = 10.0 ** math.floor(math.log10(span / 2))
    start, end = step * math.floor((low - span / 5) / step), step * math.ceil((high + span / 5) / step)
    return Scale(start if is_signed else max(start, 0.0), end) if start < end else None
