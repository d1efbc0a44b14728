"""Dropping the lines of a finished card that do not earn their place."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Complexity, Ramp, is_conjunction
from inductdb.learners.points.objective import Card, Objective
from inductdb.learners.points.space import FeatureSpace
from inductdb.search.linear import Posterior, combine, fit_coefficients
from inductdb.search.tuning import MAX_NEWTON_STEPS
from inductdb.work import Work


def without_unsupported_lines(space: FeatureSpace, card: Card, real: Objective, work: Work) -> Card:
    """Return the card without the conjunctions and the further lines of a column that the real target does not support.

    A teacher's smooth target lets a weak attribute in, which is its purpose. But it also blurs a plain step into a
    staircase, and invents interactions. And a ridge makes it pay to split a large effect over several similar lines. So
    those lines are judged again, on the real target and with almost no ridge.
    """
    unshrunk = replace(real, ridge=tuning.PRUNING_RIDGE * real.ridge)
    design = unshrunk.design(card.features, card.design_matrix)
    posterior, _ = fit_coefficients(real.weighted_loss, design, card.coefficients, MAX_NEWTON_STEPS, work)
    penalties = np.array([real.penalty(complexity) for complexity in _complexities(space, card)])
    if real.loss.has_outliers:
        penalties *= np.maximum(_variance_ratios(posterior, card, real) - tuning.USUAL_EXCESS_VARIANCE, 1.0)
    lines_by_attribute, min_worths = defaultdict(list), {}
    for line, feature in enumerate(card.features[1:], 1):
        if not is_conjunction(feature):
            lines_by_attribute[feature.attribute if isinstance(feature, Ramp) else feature[0].attribute].append(line)
        else:
            min_worths[line] = tuning.CONJUNCTION_EVIDENCE * penalties[line]
    for attribute, lines in lines_by_attribute.items():
        worths = {line: _worth_alone(posterior, line, lines) for line in lines}
        best = max(lines, key=lambda line: worths[line] - penalties[line])
        # Along a smooth trend, the further lines are worth a fair share of the best, however weak the trend is.
        fair_share = tuning.FURTHER_LINE_SHARE * worths[best]
        for line in set(lines) - {best}:
            min_worths[line] = min(tuning.FURTHER_LINE_EVIDENCE * penalties[line], fair_share)
            if space.ees.nominal[attribute]:  # a list of values follows no trend, and luck has many to choose from
                min_worths[line] = max(min_worths[line], tuning.FURTHER_LIST_EVIDENCE * penalties[line])
    posterior, dropped = drop_lines(posterior, card, unshrunk, min_worths)
    if not dropped:
        return card
    kept = [line for line in range(len(card.features)) if line not in dropped]
    return Card([card.features[line] for line in kept], posterior.coefficients[kept], card.design_matrix[kept], np.inf)


def _variance_ratios(posterior: Posterior, card: Card, real: Objective) -> Floats:
    """Return how many times the variance of each coefficient exceeds what the loss assumes.

    The loss takes all rows to be about equally noisy. Where a few rows are far noisier, such as the large customers
    among many small ones, a line within them gains that many times more by luck. White's sandwich estimator takes
    each row's own residual for its noise.
    """
    residuals, _ = real.weighted_loss.derivatives(combine(posterior.coefficients, card.design_matrix))
    sandwich = [((combine(row, card.design_matrix) * residuals) ** 2).sum() for row in posterior.covariance]
    ratios: Floats = np.array(sandwich) / posterior.covariance.diagonal()
    return ratios


def _worth_alone(posterior: Posterior, line: int, group: list[int]) -> float:
    """Return what a line would be worth if the card had no other line of its group."""
    for other in group:
        if other != line:
            posterior = posterior.given(other, 0.0)
    return posterior.cost_of_moving(line, 0.0)


def drop_weak_lines(
    posterior: Posterior, space: FeatureSpace, card: Card, objective: Objective
) -> tuple[Posterior, set[int]]:
    """Drop the lines that no longer earn their penalty, or now go against a trend.

    A line may only have made up for a threshold that has since been refined.
    """
    complexities = dict(enumerate(_complexities(space, card)[1:], 1))
    penalties = {line: objective.penalty(complexity) for line, complexity in complexities.items()}
    signs = {line: complexity.required_sign for line, complexity in complexities.items()}
    return drop_lines(posterior, card, objective, penalties, signs)


def drop_lines(
    posterior: Posterior,
    card: Card,
    objective: Objective,
    min_worths: Mapping[int, float],
    required_signs: Mapping[int, int] | None = None,
) -> tuple[Posterior, set[int]]:
    """Drop, worst first, those of some lines that are worth too little or have a forbidden sign.

    A line's worth is the rise in the loss if it is dropped and the others are refitted. Return the posterior that is
    left, and the dropped lines.
    """
    design = objective.design(card.features, card.design_matrix)

    def has_forbidden_sign(line: int) -> bool:
        return bool(required_signs and posterior.coefficients[line] * required_signs[line] < 0)

    def estimated_surplus(line: int) -> float:
        return -np.inf if has_forbidden_sign(line) else posterior.cost_of_moving(line, 0.0) - min_worths[line]

    dropped: set[int] = set()
    unchecked = list(min_worths)
    while unchecked and estimated_surplus(weakest := min(unchecked, key=estimated_surplus)) < 0:
        unchecked.remove(weakest)
        without = posterior.given(weakest, 0.0)
        # The quadratic estimate is far too low for a line that separates the classes, so the true loss decides.
        rise = design.objective(objective.weighted_loss, without.coefficients)
        rise -= design.objective(objective.weighted_loss, posterior.coefficients)
        if has_forbidden_sign(weakest) or rise < min_worths[weakest]:
            dropped.add(weakest)
            posterior, unchecked = without, [line for line in min_worths if line not in dropped]
    return posterior, dropped


def _complexities(space: FeatureSpace, card: Card) -> list[Complexity]:
    return list(filter(None, map(space.complexity, card.features)))
