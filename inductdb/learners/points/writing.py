"""From the card that the search found to the lines that people read: plain tests, short points, and a helpful order."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.evaluate import matches
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Feature, Ramp
from inductdb.learners.points.objective import Card, Objective
from inductdb.learners.points.pruning import drop_weak_lines
from inductdb.learners.points.space import FeatureSpace
from inductdb.learners.points.thresholds import ThresholdRefiner
from inductdb.models import Line, Test
from inductdb.search.binned_tests import BinnedTest, bin_range, passes_missing, to_condition, value_bins
from inductdb.search.linear import combine, fit_coefficients
from inductdb.search.rounding import PointUnits, round_points
from inductdb.search.tuning import MAX_NEWTON_STEPS
from inductdb.work import Work


def write_lines(
    space: FeatureSpace, card: Card, objective: Objective, units: PointUnits, work: Work
) -> tuple[list[Line], Floats]:
    """Return the lines after START, and the raw predictions that they give."""
    card = _with_better_sides(space, card, objective, units)
    lines, card = _with_refined_thresholds(space, card, objective, work)
    design = objective.design(card.features, card.design_matrix)
    posterior, _ = fit_coefficients(objective.weighted_loss, design, card.coefficients, MAX_NEWTON_STEPS, work)
    posterior, dropped = drop_weak_lines(posterior, space, card, objective)
    kept = [index for index in range(1, len(lines)) if index not in dropped]
    max_digit_loss = tuning.DIGIT_TOLERANCE * objective.tolerance
    points, coefficients = round_points(posterior, {index: lines[index] for index in kept}, units, max_digit_loss)

    written = []
    effects = np.abs(coefficients) * card.design_matrix.std(axis=1)
    for index, main_attribute in _reading_order(space, card.features, effects):
        if coefficients[index]:
            name = space.dataset.attributes[main_attribute].name
            condition = tuple(sorted(lines[index].condition, key=lambda test: test.term.column != name))
            written.append(replace(lines[index], points=points[index], condition=condition))
    return written, combine(coefficients, card.design_matrix)


def _with_better_sides(space: FeatureSpace, card: Card, objective: Objective, units: PointUnits) -> Card:
    """Replace a line of one test with its complement where that reads better. The intercept makes up the difference.

    Points are easiest to add up if they are positive. So a line should add points, unless it would then add them for
    nearly every row, and so hide the few rows that it is about.
    """
    features, coefficients, matrix = list(card.features), card.coefficients.copy(), card.design_matrix.copy()
    source_rows = space.dataset.source_rows
    for line, feature in enumerate(card.features):
        if isinstance(feature, Ramp) or len(feature) != 1:
            continue
        if space.dataset.attributes[feature[0].attribute].name in space.dataset.missing_fails_all_tests:
            continue  # the rows with a special code pass neither side
        coefficient = float(coefficients[line])
        flipped = _flip(space, feature[0], coefficient, combine(coefficients, matrix), objective)
        flipped_values = space.values((flipped,))
        if not space.complexity((flipped,)) or (flipped_values * source_rows).sum() < space.min_rows:
            continue

        subtracts = units.form.points_for(coefficient) < units.form.points_for(0.0)
        share_that_would_add = np.average(flipped_values if subtracts else matrix[line], weights=source_rows)
        should_add = share_that_would_add <= tuning.MAX_ADDING_SHARE
        should_subtract = not should_add
        has_wrong_sign = should_add if subtracts else should_subtract
        extra_length = _printed_length(space, flipped) - _printed_length(space, feature[0])
        if objective.settings.favours_adding:
            # Positive points are worth one OR IS NULL.
            should_flip = has_wrong_sign and extra_length <= (1 if subtracts else 0)
        else:
            should_flip = extra_length < 0 or (has_wrong_sign and extra_length == 0)
        if should_flip:
            coefficients[0] += coefficient
            features[line], coefficients[line], matrix[line] = (flipped,), -coefficient, flipped_values
    return Card(features, coefficients, matrix, card.score)


def _flip(space: FeatureSpace, test: BinnedTest, coefficient: float, raw: Floats, objective: Objective) -> BinnedTest:
    """Return a test's complement, but without OR IS NULL if it hardly matters on which side missing values are."""
    flipped = space.complement(test)
    without_missing = BinnedTest(test.attribute, value_bins(space.ees, flipped))
    if passes_missing(space.ees, flipped) and without_missing.bins:
        missing_rows = np.flatnonzero(space.ees.binned[test.attribute] == space.n_bins[test.attribute])
        if objective.weighted_loss.rise(raw, coefficient, missing_rows).sum() < 2 * objective.tolerance:
            return without_missing
    return flipped


def _printed_length(space: FeatureSpace, test: BinnedTest) -> int:
    """Count what a test can have more of than its complement: an OR IS NULL, and the values of an ordered ENUM."""
    missing_bit = 1 << space.n_bins[test.attribute]
    if test.bins in (missing_bit, missing_bit - 1):  # IS NULL, and IS NOT NULL
        return 0
    return passes_missing(space.ees, test) + space.n_enum_values(test.attribute, *bin_range(space.ees, test))


def _with_refined_thresholds(
    space: FeatureSpace, card: Card, objective: Objective, work: Work
) -> tuple[list[Line], Card]:
    """Return the lines without their points, and the card that has exactly those. Equal lines are merged."""
    refiner = ThresholdRefiner(space, card, objective)
    merged: dict[Line, list[int]] = defaultdict(list)
    for index, feature in enumerate(card.features):
        work.check()
        if isinstance(feature, Ramp):
            merged[Line(0.0, slope=space.slope(feature))].append(index)
            continue
        tests: list[Test] = []
        for test, selector in zip(feature, refiner.refine(index, feature), strict=True):
            attribute = space.dataset.attributes[test.attribute]
            tests += to_condition(space.ees, test) if attribute.nominal else selector.as_range(attribute)
        merged[Line(0.0, tuple(tests))].append(index)

    features = [card.features[indexes[0]] for indexes in merged.values()]
    coefficients = np.array([card.coefficients[indexes].sum() for indexes in merged.values()])
    matrix = [
        card.design_matrix[indexes[0]] if line.slope else matches(line.condition, space.dataset)
        for line, indexes in merged.items()
    ]
    return list(merged), Card(features, coefficients, np.array(matrix, dtype=np.float64), card.score)


def _reading_order(space: FeatureSpace, features: list[Feature], effects: Floats) -> list[tuple[int, int]]:
    """Return the index of each line after START, with its most important attribute, in the order of printing.

    Lines are grouped by that attribute, and the most important attribute comes first. Within a group, single tests
    come before conjunctions, and then thresholds rise. A line's effect is the standard deviation of what it adds.
    """
    first_bins = [_first_bins(space, feature) for feature in features]
    importance: dict[int, float] = defaultdict(float)
    for attributes, effect in zip(first_bins, effects, strict=True):
        for attribute in attributes:
            importance[attribute] += effect / len(attributes)
    main_attributes = {
        line: max(first_bins[line], key=lambda attribute: (importance[attribute], -attribute))
        for line in range(1, len(features))
    }

    def position(line: int) -> tuple[float, ...]:
        main, is_conjunction = main_attributes[line], len(first_bins[line]) > 1
        return -importance[main], main, is_conjunction, first_bins[line][main], -effects[line]

    return [(line, main_attributes[line]) for line in sorted(main_attributes, key=position)]


def _first_bins(space: FeatureSpace, feature: Feature) -> dict[int, int]:
    """Return for each attribute of a feature the bin at which the feature first changes, or 0 if it is nominal."""
    if isinstance(feature, Ramp):
        return {feature.attribute: feature.low}
    first_bins = {}
    for test in feature:
        start, stop = bin_range(space.ees, test)
        first_bins[test.attribute] = 0 if space.ees.nominal[test.attribute] else start or stop
    return first_bins
