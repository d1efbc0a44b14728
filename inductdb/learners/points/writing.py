"""From a draft to the lines that people read."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.ees.evaluate import matches
from inductdb.ees.examples import Floats
from inductdb.learners.common.selectors import Selector
from inductdb.learners.points import tuning
from inductdb.learners.points.bounds import Settler
from inductdb.learners.points.features import Appraiser, CodeTest, Feature, Ramp, code_range, ends, is_negated, opposite
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Objective, weighed
from inductdb.learners.points.proposing import Draft
from inductdb.learners.points.rounding import fitted, rounded
from inductdb.models import Condition, Test
from inductdb.models.conditions import membership
from inductdb.models.lines import Line, Slope


def written(
    appraiser: Appraiser, draft: Draft, taught: Objective, final: Objective, unit: float
) -> tuple[list[Line], Floats]:
    """The lines after START, in which a margin of 1 is `unit` points, and the margins that they give."""
    grid, draft = appraiser.grid, _made_positive(appraiser, draft)
    settler, lines, heights = Settler(grid, draft, taught), [Line(0.0)], draft.heights.copy()
    for place, feature in enumerate(draft.features[1:], 1):
        if isinstance(feature, Ramp):
            lines.append(Line(1.0, slope=Slope(grid.examples.attributes[feature.attribute].name, *ends(grid, feature))))
        else:
            spelt = zip(feature, settler.selectors(place, feature), strict=True)
            lines.append(Line(1.0, tuple(test for each in spelt for test in _tests(grid, *each))))
            heights[place] = matches(lines[-1].condition, grid.examples)
    sloped = np.array([line.slope is not None for line in lines])
    ridges = final.ridge * np.where(sloped, tuning.SLOPE_RIDGE * 4 * heights.var(axis=1), 1.0)
    ridges[0] = 0.0
    units = unit / np.array([line.most or 1.0 for line in lines])
    signs = np.array([traits.sign for traits in map(appraiser.traits, draft.features) if traits])
    points = rounded(
        final, *fitted(final, heights, ridges, draft.points), units, signs, (~sloped & final.is_chance).tolist()
    )
    order = _reading_order(grid, draft.features, np.abs(points / units) * heights.std(axis=1))
    lines = [
        _led_by(replace(lines[place], points=float(points[place])), grid.examples.attributes[lead].name)
        for place, lead in order
        if points[place]
    ]
    return lines, weighed(points / units, heights)


def _made_positive(appraiser: Appraiser, draft: Draft) -> Draft:
    """A lone test becomes its opposite if that is shorter, or as short and adds points: only those are reasons."""
    grid, features, points, heights = appraiser.grid, list(draft.features), draft.points.copy(), draft.heights.copy()
    for line, feature in enumerate(draft.features):
        if isinstance(feature, Ramp) or len(feature) != 1:
            continue
        other = opposite(grid, feature[0])
        if not appraiser.traits((other,)) or grid.stands_for[heights[line] == 0].sum() < grid.least_rows:
            continue
        if (_length(grid, other), points[line] > 0) < (_length(grid, feature[0]), points[line] < 0):
            points[0] += points[line]
            features[line], points[line], heights[line] = (other,), -points[line], 1 - heights[line]
    return Draft(features, points, heights, draft.score)


def _length(grid: Grid, test: CodeTest) -> int:
    """What a test's spelling may have more of than its opposite's: OR IS NULL, and the values of a ranked ENUM."""
    (attribute, codes), (low, high) = test, code_range(grid, test)
    size, listed = grid.sizes[attribute], grid.columns.listed[attribute]
    if codes in (1 << size, (1 << size) - 1):
        return 0
    return int((codes >> size) + listed[high] - listed[low])


def _tests(grid: Grid, test: CodeTest, selector: Selector) -> Condition:
    attribute, term = grid.examples.attributes[test[0]], selector.term
    if selector.allowed is not None:
        groups, negated = grid.ees.codings[test[0]].groups, is_negated(grid, test)
        assert groups is not None
        listed = np.flatnonzero((selector.allowed != negated) & (groups >= 0))
        return membership(
            term, tuple(attribute.values[each] for each in listed), negated=negated, or_null=selector.missing
        )
    if selector.low == np.inf:
        return (Test(term, "IS NULL"),)
    bounds = [
        (operator, bound) for operator, bound in ((">", selector.low), ("<=", selector.high)) if bound is not None
    ]
    tests = tuple(Test(term, operator, (attribute.value_at(bound),), selector.missing) for operator, bound in bounds)
    return tests or (Test(term, "IS NOT NULL"),)


def _reading_order(grid: Grid, features: list[Feature], effects: Floats) -> list[tuple[int, int]]:
    """Each line after START with its weightiest attribute: by the weight of those, lone tests first, by threshold."""
    places = [_places(grid, feature) for feature in features]
    weights: dict[int, float] = defaultdict(float)
    for own, effect in zip(places, effects, strict=True):
        for attribute in own:
            weights[attribute] += effect / len(own)
    leads = {line: max(places[line], key=lambda each: (weights[each], -each)) for line in range(1, len(features))}

    def key(line: int, lead: int) -> tuple[float, ...]:
        return -weights[lead], lead, len(places[line]) > 1, places[line][lead], -effects[line]

    return sorted(leads.items(), key=lambda each: key(*each))


def _places(grid: Grid, feature: Feature) -> dict[int, int]:
    """For each attribute of a line, the code at which it first changes; 0 for a nominal one."""
    if isinstance(feature, Ramp):
        return {feature.attribute: feature.low}
    ranges = {test[0]: code_range(grid, test) for test in feature}
    return {each: 0 if grid.columns.nominal[each] else low or high for each, (low, high) in ranges.items()}


def _led_by(line: Line, column: str) -> Line:
    return replace(line, condition=tuple(sorted(line.condition, key=lambda test: test.term.column != column)))
