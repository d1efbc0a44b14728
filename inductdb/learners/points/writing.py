"""From a draft to the lines that people read."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.evaluate import matches
from inductdb.learners.points import tuning
from inductdb.learners.points.bounds import Settler
from inductdb.learners.points.features import CodeTest, Feature, Ramp
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Draft, Objective, weighed
from inductdb.learners.points.rounding import rounded
from inductdb.models import Condition, Test
from inductdb.models.conditions import membership
from inductdb.models.lines import Line, Slope
from inductdb.search.selectors import Selector
from inductdb.work import Work


def written(grid: Grid, draft: Draft, objective: Objective, unit: float, work: Work) -> tuple[list[Line], Floats]:
    """The lines after START, in which a margin of 1 is `unit` points, and the margins that they give."""
    lines, draft = _spelt(grid, _made_positive(grid, draft, objective), objective, work)
    units = unit / np.array([line.most for line in lines])
    traits = [each for each in map(grid.traits, draft.features) if each]
    points = rounded(objective, draft, units, traits, work)
    order = _reading_order(grid, draft.features, np.abs(points / units) * draft.heights.std(axis=1))
    finished = [_finished(lines[line], float(points[line]), lead) for line, lead in order if points[line]]
    return finished, weighed(points / units, draft.heights)


def _made_positive(grid: Grid, draft: Draft, objective: Objective) -> Draft:
    """A lone test may become its opposite.

    Only lines that add points are reasons, and what nearly every row has is no reason. So a line should add, unless
    it would then do so for nearly all. That is worth an OR IS NULL for a risk, whose reasons go to people.
    """
    draft = Draft(list(draft.features), draft.points.copy(), draft.heights.copy(), draft.score)
    for line, (feature, points) in enumerate(zip(draft.features, draft.points.tolist(), strict=True)):
        if isinstance(feature, Ramp) or len(feature) != 1:
            continue
        other = _other_side(grid, feature[0], points, draft.margins, objective)
        heights = grid.heights((other,))
        adding = np.average(heights if points < 0 else draft.heights[line], weights=grid.stands_for)
        is_better = (points < 0) == (adding <= tuning.COMMON_SHARE)
        growth = _length(grid, other) - _length(grid, feature[0])
        is_plainer = (
            growth <= objective.is_chance * (points < 0) if is_better else growth < 0 and not objective.is_chance
        )
        if is_plainer and grid.traits((other,)) and (heights * grid.stands_for).sum() >= grid.min_rows_needed:
            draft.points[0] += points
            draft.features[line], draft.points[line], draft.heights[line] = (other,), -points, heights
    return draft


def _other_side(grid: Grid, test: CodeTest, points: float, margins: Floats, objective: Objective) -> CodeTest:
    """A test's opposite, without the missing values if it hardly matters which side they are on."""
    (attribute, codes), size = grid.opposite(test), grid.sizes[test[0]]
    if codes >> size and codes.bit_count() > 1:
        rows = np.flatnonzero(grid.ees.binned[attribute] == size)
        if objective.changes(margins, points, rows).sum() < 2 * objective.slack:
            return attribute, codes ^ 1 << size
    return attribute, codes


def _length(grid: Grid, test: CodeTest) -> int:
    """What a test's spelling may have more of than its opposite's: OR IS NULL, and the values of a ranked ENUM."""
    (attribute, codes), (low, high) = test, grid.code_range(test)
    size, listed = grid.sizes[attribute], grid.columns.listed[attribute]
    return 0 if codes in (1 << size, (1 << size) - 1) else int((codes >> size) + listed[high] - listed[low])


def _spelt(grid: Grid, draft: Draft, objective: Objective, work: Work) -> tuple[list[Line], Draft]:
    """Lines of one point each, and the draft as they stand. Lines whose bounds settle alike become one."""
    settler = Settler(grid, draft, objective)
    places: dict[Line, list[int]] = defaultdict(list)
    for place, feature in enumerate(draft.features):
        work.check()
        if isinstance(feature, Ramp):
            line = Line(1.0, slope=Slope(grid.dataset.attributes[feature.attribute].name, *grid.ends(feature)))
        else:
            selectors = zip(feature, settler.selectors(place, feature), strict=True)
            line = Line(1.0, tuple(test for each in selectors for test in _tests(grid, *each)))
        places[line].append(place)
    features = [draft.features[own[0]] for own in places.values()]
    points = np.array([draft.points[own].sum() for own in places.values()])
    heights = [
        draft.heights[own[0]] if line.slope else matches(line.condition, grid.dataset) for line, own in places.items()
    ]
    return list(places), Draft(features, points, np.array(heights, dtype=np.float64), draft.score)


def _tests(grid: Grid, test: CodeTest, selector: Selector) -> Condition:
    attribute, term, or_null = grid.dataset.attributes[test[0]], selector.term, selector.missing
    if (groups := grid.ees.bins[test[0]].category_bins) is not None:
        negated = grid.is_negated(test)
        listed = np.flatnonzero((selector.allowed != negated) & (groups >= 0))
        return membership(term, tuple(attribute.values[each] for each in listed), negated=negated, or_null=or_null)
    if selector.low == np.inf:
        return (Test(term, "IS NULL"),)
    bounds = (">", selector.low), ("<=", selector.high)
    tests = [Test(term, operator, (attribute.value_at(at),), or_null) for operator, at in bounds if at is not None]
    return tuple(tests) or (Test(term, "IS NOT NULL"),)


def _reading_order(grid: Grid, features: list[Feature], effects: Floats) -> list[tuple[int, str]]:
    """Each line after START with its weightiest column: by the weight of those, lone tests first, by threshold."""
    places = [_places(grid, feature) for feature in features]
    weights: dict[int, float] = defaultdict(float)
    for own, effect in zip(places, effects, strict=True):
        for attribute in own:
            weights[attribute] += effect / len(own)
    leads = {line: max(places[line], key=lambda each: (weights[each], -each)) for line in range(1, len(features))}

    def key(line: int) -> tuple[float, ...]:
        return -weights[leads[line]], leads[line], len(places[line]) > 1, places[line][leads[line]], -effects[line]

    return [(line, grid.dataset.attributes[leads[line]].name) for line in sorted(leads, key=key)]


def _places(grid: Grid, feature: Feature) -> dict[int, int]:
    """For each attribute of a line, the code at which it first changes; 0 for a nominal one."""
    if isinstance(feature, Ramp):
        return {feature.attribute: feature.low}
    ranges = {test[0]: grid.code_range(test) for test in feature}
    return {each: 0 if grid.columns.nominal[each] else low or high for each, (low, high) in ranges.items()}


def _finished(line: Line, points: float, lead: str) -> Line:
    condition = tuple(sorted(line.condition, key=lambda test: test.term.column != lead))
    return replace(line, points=points, condition=condition)
