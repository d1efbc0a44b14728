"""A model on two numeric attributes as a picture: each rule or leaf is a convex polygon."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inductdb.models import Attribute, Condition, FirstMatch, Value

WIDTH, HEIGHT = 600, 420
Point = tuple[float, float]


class Picture(NamedTuple):
    """In pixels. Regions come in the order of painting, so an earlier rule lies on top of a later one."""

    axes: tuple[str, str]
    ticks: tuple[list[tuple[float, str]], list[tuple[float, str]]]
    regions: list[tuple[int, Value, list[Point]]]
    dots: list[tuple[float, float, Value]]


def plane_of(model: FirstMatch) -> list[Attribute]:
    """The two numeric attributes on which alone a model depends, or none."""
    attributes = list(model.attributes if len(model.attributes) == 2 else model.used.values())
    fits = len(attributes) == 2 and all(each.domain.numeric and not each.nominal for each in attributes)
    return attributes if fits else []


def picture(model: FirstMatch, rows: Sequence[tuple[float, float, Value]]) -> Picture | None:
    names = plane_of(model)[0].name, plane_of(model)[1].name
    (left, right), (bottom, top) = _extent([row[0] for row in rows]), _extent([row[1] for row in rows])
    if not (0 < right - left < math.inf and 0 < top - bottom < math.inf):
        return None

    def pixel(x: float, y: float) -> Point:
        return round(WIDTH * ((x - left) / (right - left)), 1), round(HEIGHT * ((top - y) / (top - bottom)), 1)

    regions = []
    for path, leaf in reversed(list(model.root.paths())):
        polygon = [(left, bottom), (right, bottom), (right, top), (left, top)]
        for side in _half_planes(path, names):
            polygon = list(_clipped(polygon, *side))
        if polygon and leaf.label is not None:
            regions.append((leaf.number, leaf.label, [pixel(*corner) for corner in polygon]))
    across = [(pixel(x, top)[0], f"{x:.10g}") for x in _ticks(left, right)]
    up = [(pixel(left, y)[1], f"{y:.10g}") for y in _ticks(bottom, top)]
    return Picture(names, (across, up), regions, [(*pixel(x, y), label) for x, y, label in rows])


def _extent(values: list[float]) -> Point:
    low, high = min(values, default=0), max(values, default=0)
    margin = 0.03 * (high - low) or 1
    return low - margin, high + margin


def _ticks(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / 7))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (power * factor) <= 7)
    return [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]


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
