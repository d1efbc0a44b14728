"""A model on two numeric attributes as a picture: each rule or leaf is a convex polygon."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.exporters.html.charts import HEIGHT, WIDTH, Point
from inductdb.exporters.html.grids import Grid
from inductdb.models import Attribute, Condition, FirstMatch, Value

_CELL = 4  # pixels, of the grid on which numbers find their places


class Region(NamedTuple):
    number: int
    label: Value
    corners: list[Point]


class Picture(NamedTuple):
    """Regions come in the order of painting, so an earlier rule lies on top of a later one."""

    axes: tuple[str, str]
    grid: Grid
    regions: list[Region]
    places: dict[int, Point]  # for the number of each region that shows


def plane_of(model: FirstMatch) -> list[Attribute]:
    """The two numeric attributes on which alone a model depends, or none."""
    attributes = list(model.attributes if len(model.attributes) == 2 else model.inputs.values())
    fits = len(attributes) == 2 and all(each.domain.numeric and not each.nominal for each in attributes)
    return attributes if fits else []


def picture(model: FirstMatch, grid: Grid) -> Picture:
    names = plane_of(model)[0].name, plane_of(model)[1].name
    (left, right), (bottom, top) = grid.frame.across[:2], grid.frame.up[:2]
    xs, ys = np.meshgrid(np.linspace(left, right, WIDTH // _CELL), np.linspace(bottom, top, HEIGHT // _CELL))
    regions, owners = [], np.zeros(xs.shape, int)
    for path, leaf in reversed(list(model.root.paths())):
        polygon, inside = [(left, bottom), (right, bottom), (right, top), (left, top)], np.ones(xs.shape, bool)
        for a, b, c in _half_planes(path, names):
            polygon = list(_clipped(polygon, a, b, c))
            inside &= a * xs + b * ys <= c
        if polygon and leaf.label is not None:
            regions.append(Region(leaf.number, leaf.label, polygon))
            owners[inside] = leaf.number
    places = {number: (float(xs[cell]), float(ys[cell])) for number, cell in _middles(owners)}
    return Picture(names, grid, regions, places)


def _middles(owners: NDArray[np.int64]) -> Iterator[tuple[int, tuple[int, int]]]:
    """For each owner of some cells of a grid, the one that lies deepest among them."""
    depths, inner = np.zeros(owners.shape, int), owners
    while inner.any():
        depths += inner > 0
        around = np.lib.stride_tricks.sliding_window_view(np.pad(inner, 1), (3, 3))
        inner = inner * (around == inner[..., None, None]).all(axis=(2, 3))
    for number in np.unique(owners[owners > 0]):
        own = depths * (owners == number)
        deepest = np.argwhere(own == own.max())
        row, column = deepest[len(deepest) // 2]
        yield int(number), (row, column)


def _half_planes(condition: Condition, names: tuple[str, str]) -> Iterator[tuple[float, float, float]]:
    """Each as (a, b, c), for the points with a x + b y <= c."""
    for test in condition:
        summands = list(zip(test.term.columns, test.term.weights or (1.0,), strict=True))
        a, b = (sum(weight for column, weight in summands if column == name) for name in names)
        bounds = [min(max(float(str(each)), -1e300), 1e300) for each in test.operands]
        if test.operator in ("<", "<=", "BETWEEN"):
            yield a, b, bounds[-1]
        if test.operator in (">", ">=", "BETWEEN"):
            yield -a, -b, -bounds[0]
        if test.operator in ("=", "IN", "IS NULL"):  # these have no area
            yield 0, 0, -1


def _clipped(polygon: list[Point], a: float, b: float, c: float) -> Iterator[Point]:
    for (x, y), (next_x, next_y) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = a * x + b * y - c, a * next_x + b * next_y - c
        if here <= 0:
            yield x, y
        if (here <= 0) != (there <= 0):
            share = here / (here - there)
            yield x + share * (next_x - x), y + share * (next_y - y)
