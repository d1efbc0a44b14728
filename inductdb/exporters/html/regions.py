"""Draws the decision regions of a model with two numeric attributes. Each rule or leaf is a convex polygon."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.exporters.html.charts import HEIGHT, WIDTH, Point
from inductdb.exporters.html.grids import CountGrid
from inductdb.models import Attribute, Condition, FirstMatch
from inductdb.sql_text import Value

_RASTER_STEP = 4  # in pixels; a raster of this resolution finds room for each region's number
_DIGIT_WIDTH, _DIGIT_HEIGHT = 8, 15  # in pixels, with a margin


class Region(NamedTuple):
    number: int
    label: Value
    corners: list[Point]


class Picture(NamedTuple):
    """A model's regions, with the rows counted in a grid on top of them."""

    axes: tuple[str, str]  # the names of the two attributes
    grid: CountGrid
    regions: list[Region]  # in the order of painting, so that an earlier rule covers a later one
    number_positions: dict[int, Point]  # where to print the number of each region that has room for it


def plotted_attributes(model: FirstMatch) -> list[Attribute]:
    """Return the two numeric attributes that a model depends on, or an empty list if it cannot be drawn in a plane."""
    attributes = list(model.attributes if len(model.attributes) == 2 else model.inputs.values())
    are_numeric = all(attribute.domain.numeric and not attribute.nominal for attribute in attributes)
    return attributes if len(attributes) == 2 and are_numeric else []


def picture(model: FirstMatch, grid: CountGrid) -> Picture:
    """Return the picture of a model's regions within a grid's frame."""
    x_attribute, y_attribute = plotted_attributes(model)
    names = x_attribute.name, y_attribute.name
    left, right = grid.frame.x_scale.low, grid.frame.x_scale.high
    bottom, top = grid.frame.y_scale.low, grid.frame.y_scale.high
    xs, ys = np.meshgrid(
        np.linspace(left, right, WIDTH // _RASTER_STEP), np.linspace(bottom, top, HEIGHT // _RASTER_STEP)
    )
    regions = []
    raster = np.zeros(xs.shape, int)  # the number of the region that is visible at each point, or 0
    for condition, leaf in reversed(list(model.root.paths())):
        polygon = [(left, bottom), (right, bottom), (right, top), (left, top)]
        is_inside = np.ones(xs.shape, bool)
        for a, b, c in _half_planes(condition, names):
            polygon = list(_clip_polygon(polygon, a, b, c))
            is_inside &= a * xs + b * ys <= c
        if polygon and leaf.label is not None:
            regions.append(Region(leaf.number, leaf.label, polygon))
            raster[is_inside] = leaf.number
    cells = _without_collisions(dict(_innermost_cells(raster)), raster)
    number_positions = {number: (float(xs[cell]), float(ys[cell])) for number, cell in cells.items()}
    return Picture(names, grid, regions, number_positions)


def _without_collisions(cells: dict[int, tuple[int, int]], raster: NDArray[np.int64]) -> dict[int, tuple[int, int]]:
    """Return the cells of the numbers that can be printed without touching. A larger region goes first."""
    kept: dict[int, tuple[int, int]] = {}
    areas = np.bincount(raster.ravel())
    for number in sorted(cells, key=lambda number: -areas[number]):
        row, column = cells[number]
        if all(
            abs(row - other_row) * _RASTER_STEP >= _DIGIT_HEIGHT
            or abs(column - other_column) * _RASTER_STEP >= _DIGIT_WIDTH * (len(f"{number}{other}") + 1) / 2
            for other, (other_row, other_column) in kept.items()
        ):
            kept[number] = row, column
    return dict(sorted(kept.items()))


def _innermost_cells(raster: NDArray[np.int64]) -> Iterator[tuple[int, tuple[int, int]]]:
    """Yield the number of each region in a raster, with the row and column of the cell farthest from its border."""
    # The regions are eroded by one cell at a time. A cell's depth is the number of rounds that it survives.
    depths, eroded = np.zeros(raster.shape, int), raster
    while eroded.any():
        depths += eroded > 0
        neighbourhoods = np.lib.stride_tricks.sliding_window_view(np.pad(eroded, 1), (3, 3))
        is_interior = (neighbourhoods == eroded[..., None, None]).all(axis=(2, 3))
        eroded = np.where(is_interior, eroded, 0)
    for number in np.unique(raster[raster > 0]):
        region_depths = np.where(raster == number, depths, 0)
        deepest = np.argwhere(region_depths == region_depths.max())
        row, column = deepest[len(deepest) // 2]
        yield int(number), (row, column)


def _half_planes(condition: Condition, names: tuple[str, str]) -> Iterator[tuple[float, float, float]]:
    """Yield the half-planes whose intersection is a condition. Each is (a, b, c), for the points with ax + by <= c."""
    for test in condition:
        summands = list(zip(test.term.columns, test.term.weights or (1.0,), strict=True))
        a, b = (sum(weight for column, weight in summands if column == name) for name in names)
        bounds = [min(max(float(str(operand)), -1e300), 1e300) for operand in test.operands]  # finite, for clipping
        if test.operator in ("<", "<=", "BETWEEN"):
            yield a, b, bounds[-1]
        if test.operator in (">", ">=", "BETWEEN"):
            yield -a, -b, -bounds[0]
        if test.operator in ("=", "IN", "IS NULL"):  # these have no area, so they get a half-plane that is empty
            yield 0, 0, -1


def _clip_polygon(polygon: list[Point], a: float, b: float, c: float) -> Iterator[Point]:
    """Yield the corners of the part of a convex polygon in which ax + by <= c."""
    for (x, y), (next_x, next_y) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        excess, next_excess = a * x + b * y - c, a * next_x + b * next_y - c
        if excess <= 0:
            yield x, y
        if (excess <= 0) != (next_excess <= 0):  # this edge crosses the line
            fraction = excess / (excess - next_excess)
            yield x + fraction * (next_x - x), y + fraction * (next_y - y)
