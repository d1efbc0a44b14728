"""Writing an individual as tests in the user's units. Its bounds are rounded, but neither centred nor dropped."""

import math
from collections.abc import Iterator

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.errors import Error
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.population import BEST, PublishedPopulation
from inductdb.learners.evolutionary.published.space import GeneSpace
from inductdb.models import Attribute, Condition, Domain, Term, Test
from inductdb.models.conditions import membership
from inductdb.sql_text import Value


def best_condition(space: GeneSpace, population: PublishedPopulation, dataset: Dataset, in_box: Mask) -> Condition:
    """Return the best individual's condition, with the fewest digits that still select exactly the rows `in_box`."""
    set_tests = tuple(_set_tests(space, population.bits[BEST], dataset.attributes))
    for digits in range(tuning.MIN_DIGITS, tuning.MAX_DIGITS + 1):
        condition = (*_bound_tests(space, population, dataset.attributes, digits), *set_tests)
        if len(condition) > limits.RULE_TESTS:
            raise Error(
                f"variant = published found a rule of {len(condition):,} tests, and the most is "
                f"{limits.RULE_TESTS:,}; name fewer ATTRIBUTES, or use variant = tuned"
            )
        if (matches(condition, dataset) == in_box).all():
            break
    return condition


def _set_tests(space: GeneSpace, bits: Mask, attributes: tuple[Attribute, ...]) -> Iterator[Test]:
    """Yield the tests on nominal attributes, each with IN or NOT IN, whichever lists fewer values."""
    for index, accepted in zip(space.nominal_attributes, np.split(bits, space.first_bit[1:]), strict=False):
        if not accepted.all():
            attribute, negated = attributes[index], bool(accepted.mean() > 0.5)
            values = tuple(attribute.values[value] for value in np.flatnonzero(accepted != negated))
            or_null = bool(space.has_missing[index])
            yield from membership(Term.of(attribute.name), values, negated=negated, or_null=or_null)


def _bound_tests(
    space: GeneSpace, population: PublishedPopulation, attributes: tuple[Attribute, ...], digits: int
) -> Iterator[Test]:
    """Yield a test for each bound of the best individual that lies inside its range."""
    axes, lows, highs = space.axes, population.low[BEST], population.high[BEST]
    centre = (lows + highs) / 2
    for axis, direction in enumerate(_box_directions(population.angle[BEST], len(centre))):
        used_axes, leading_axis = np.flatnonzero(direction), np.abs(direction).argmax()
        columns = [attributes[index] for index in axes.attributes[used_axes]]
        or_null = bool(space.has_missing[axes.attributes[used_axes]].any())
        # The sum is in the unit of its leading column, whose weight is therefore 1 or -1.
        leading_scale, leading_weight = axes.scales[leading_axis], abs(direction[leading_axis])
        exact_weights = direction[used_axes] / leading_weight * (leading_scale / axes.scales[used_axes])
        weights = tuple(float(f"{weight:.{digits}g}") for weight in exact_weights)
        term = Term(tuple(column.name for column in columns), () if weights == (1,) else weights)
        # The bounds are measured from the sum's value at the box's centre, where rounding the weights does least harm.
        value_at_centre = math.fsum(weights * (axes.origins + centre * axes.scales)[used_axes])
        unit = leading_scale / leading_weight
        decimals = digits - math.ceil(math.log10(unit))
        for operator, bound, is_inside in ((">", lows[axis], lows[axis] > 0), ("<=", highs[axis], highs[axis] < 1)):
            if is_inside:
                position = float(value_at_centre + (bound - centre[axis]) * unit)
                yield Test(term, operator, (_threshold(position, decimals, term, columns[0]),), or_null)


def _threshold(position: float, decimals: int, term: Term, first_column: Attribute) -> Value:
    """Return a bound as a rounded value of the term's type."""
    if not term.weights and first_column.domain is not Domain.REAL:
        return first_column.value_at(math.floor(position))
    rounded = round(position, decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return rounded if term.weights else first_column.coerce(rounded)


def _box_directions(angles: Floats, n_axes: int) -> Floats:
    """Return the unit vector of each axis of a rotated box. The planes are rotated from the last to the first."""
    directions = np.eye(n_axes)
    for plane in reversed(range(len(angles))):
        cosine, sine = math.cos(angles[plane]), math.sin(angles[plane])
        x, y = directions[plane], directions[plane + 1]
        directions[plane], directions[plane + 1] = cosine * x + sine * y, cosine * y - sine * x
    return directions
