"""An individual as tests in the user's units. Its bounds are rounded, but neither centred nor dropped."""

import math
from collections.abc import Iterator

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.errors import Error
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.individuals import BEST, Population
from inductdb.learners.evolutionary.published.space import Space
from inductdb.models import Attribute, Condition, Domain, Term, Test, Value
from inductdb.models.conditions import membership


def best_condition(space: Space, rules: Population, dataset: Dataset, selected: Mask) -> Condition:
    """The best individual's condition, with the fewest digits that select the rows that it selected."""
    sets = tuple(_set_tests(space, rules.bits[BEST], dataset.attributes))
    for digits in range(tuning.MIN_DIGITS, tuning.MAX_DIGITS + 1):
        condition = (*_bound_tests(space, rules, dataset.attributes, digits), *sets)
        if len(condition) > limits.RULE_TESTS:
            raise Error(
                f"variant = published found a rule of {len(condition):,} tests, and the most is "
                f"{limits.RULE_TESTS:,}; name fewer ATTRIBUTES, or use variant = tuned"
            )
        if (matches(condition, dataset) == selected).all():
            break
    return condition


def _set_tests(space: Space, bits: Mask, attributes: tuple[Attribute, ...]) -> Iterator[Test]:
    for index, accepted in zip(space.nominal, np.split(bits, space.first_bit[1:]), strict=False):
        if not accepted.all():
            attribute, negated = attributes[index], bool(accepted.mean() > 0.5)
            values = tuple(attribute.values[value] for value in np.flatnonzero(accepted != negated))
            or_null = bool(space.has_missing[index])
            yield from membership(Term.of(attribute.name), values, negated=negated, or_null=or_null)


def _bound_tests(space: Space, rules: Population, attributes: tuple[Attribute, ...], digits: int) -> Iterator[Test]:
    axes, lows, highs = space.axes, rules.low[BEST], rules.high[BEST]
    centre = (lows + highs) / 2
    for axis, direction in enumerate(_directions(rules.angle[BEST], len(centre))):
        terms, leading = np.flatnonzero(direction), np.abs(direction).argmax()
        columns = [attributes[index] for index in axes.attributes[terms]]
        names, or_null = tuple(each.name for each in columns), bool(space.has_missing[axes.attributes[terms]].any())
        # The term is in the unit of its leading column, and its bounds lie about its value at the box's centre.
        unit = axes.scales[leading] / abs(direction[leading])
        exact = direction[terms] / abs(direction[leading]) * (axes.scales[leading] / axes.scales[terms])
        weights = tuple(float(f"{weight:.{digits}g}") for weight in exact)
        middle = math.fsum(weights * (axes.origins + centre * axes.scales)[terms])
        term = Term(names, () if weights == (1,) else weights)
        for operator, bound, is_inside in ((">", lows[axis], lows[axis] > 0), ("<=", highs[axis], highs[axis] < 1)):
            if is_inside:
                position = float(middle + (bound - centre[axis]) * unit)
                if term.weights or columns[0].domain is Domain.REAL:
                    threshold: Value = round(position, digits - math.ceil(math.log10(unit))) + 0.0
                    threshold = threshold if term.weights else columns[0].coerce(threshold)
                else:
                    threshold = columns[0].value_at(math.floor(position))
                yield Test(term, operator, (threshold,), or_null)


def _directions(angles: Floats, axes: int) -> Floats:
    """The direction of each of the box's axes. The planes are turned from the last to the first."""
    directions = np.eye(axes)
    for plane in reversed(range(len(angles))):
        cosine, sine = math.cos(angles[plane]), math.sin(angles[plane])
        one, other = directions[plane], directions[plane + 1]
        directions[plane], directions[plane + 1] = cosine * one + sine * other, cosine * other - sine * one
    return directions
