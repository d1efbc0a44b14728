"""The rounds of the search. Each proposes a pool of features around the card, and chooses the whole card from it."""

from random import Random

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.sampling import random_keys
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.candidates import CandidateGenerator
from inductdb.learners.points.features import Complexity, Feature, Ramp, is_conjunction
from inductdb.learners.points.gram import LeastSquares, least_squares_at, normal_equations
from inductdb.learners.points.objective import Card, Objective, relative_ridges
from inductdb.learners.points.space import FeatureSpace
from inductdb.learners.points.subsets import Pool, best_subset
from inductdb.search.linear import fit_coefficients, project
from inductdb.work import Work


class ColumnGeneration:
    def __init__(self, space: FeatureSpace, options: PointsOptions, work: Work) -> None:
        self.space, self._budget, self._work = space, options.budget, work
        self._random = Random(options.seed)
        self._generator = CandidateGenerator(space, self._random)
        self._kernel_random = random_keys(1, options.seed)
        self._runners_up: list[Feature] = []  # features that were often tried in the last round, and stay in the pool
        self._is_finely_binned: list[bool] = (~space.ees.nominal & (space.ees.n_bins >= tuning.FINE_BINS)).tolist()

    def improve(self, card: Card, objective: Objective, n_rounds: int, *, adds_conjunctions: bool = True) -> Card:
        """Return the best card of some rounds.

        A round works on an approximation of the loss, so it can make the card worse. The next one still goes on from
        it.
        """
        best = card._replace(score=self._score(card, objective))
        for n_done in range(n_rounds):
            self._work.advance(n_done / n_rounds)
            raw = card.predict()
            problem = least_squares_at(self.space, raw, *objective.weighted_loss.derivatives(raw))
            candidates = [*card.features, *self._runners_up, *self._generator.candidates(card, problem, objective)]
            if not adds_conjunctions:
                candidates = [
                    feature for feature in candidates if not is_conjunction(feature) or feature in card.features
                ]
            card = self._choose(card, raw, self._within_ramp_limit(candidates, card), objective, problem)
            if card.score < best.score:
                best = card
        return best

    def _within_ramp_limit(self, candidates: list[Feature], card: Card) -> list[Feature]:
        """Return the candidates with a random part of their new ramps, if there are too many for so many rows.

        A ramp has no bitmap, so it takes most of the time of the normal equations.
        """
        new_ramps = [ramp for ramp in dict.fromkeys(candidates) if isinstance(ramp, Ramp) and ramp not in card.features]
        max_ramps = max(tuning.MIN_NEW_RAMPS, tuning.RAMP_VALUES // len(self.space.dataset))
        if len(new_ramps) <= max_ramps:
            return candidates
        left_out = set(self._random.sample(new_ramps, len(new_ramps) - max_ramps))
        return [feature for feature in candidates if not (isinstance(feature, Ramp) and feature in left_out)]

    def _score(self, card: Card, objective: Objective) -> float:
        loss = objective.design(card.features, card.design_matrix).objective(objective.weighted_loss, card.coefficients)
        return loss + sum(map(objective.penalty, filter(None, map(self.space.complexity, card.features))))

    def _choose(
        self, card: Card, raw: Floats, candidates: list[Feature], objective: Objective, problem: LeastSquares
    ) -> Card:
        """Return the best card that can be made of the candidates, fitted to the true loss."""
        complexities = {
            feature: complexity
            for feature in dict.fromkeys(candidates)
            if (complexity := self.space.complexity(feature))
        }
        features = sorted(complexities, key=lambda feature: isinstance(feature, Ramp))
        self._work.check()
        pool = self._pool(features, [complexities[feature] for feature in features], objective, problem)
        self._work.check()
        start = np.array([features.index(feature) for feature in card.features])
        selection = best_subset(pool, start, objective.settings.n_moves, self._kernel_random)
        most_tried = (-selection.times_added).argsort(kind="stable")[: tuning.RUNNERS_UP]
        self._runners_up = [features[index] for index in most_tried if selection.times_added[index]]

        chosen = [features[index] for index in selection.features]
        known = dict(zip(card.features, card.design_matrix, strict=True))
        matrix = np.array([known[feature] if feature in known else self.space.values(feature) for feature in chosen])
        # The least-squares solution may overshoot, so Newton's method starts from the best match of the old
        # predictions.
        nearest_to_old = project(selection.inverse_gram, project(matrix, problem.hessians * raw))
        posterior, loss = fit_coefficients(
            objective.weighted_loss,
            objective.design(chosen, matrix),
            nearest_to_old,
            tuning.NEWTON_STEPS,
            self._work,
            covariance=selection.inverse_gram,
        )
        return Card(chosen, posterior.coefficients, matrix, loss + float(pool.penalties[selection.features].sum()))

    def _pool(
        self, features: list[Feature], complexities: list[Complexity], objective: Objective, problem: LeastSquares
    ) -> Pool:
        conjunctions = [feature for feature in features if not isinstance(feature, Ramp)]
        ramps = [feature for feature in features if isinstance(feature, Ramp)]
        gram, Xty, source_rows = normal_equations(self.space, problem, conjunctions, ramps)
        penalties = np.array([objective.penalty(complexity) for complexity in complexities])
        covers_too_few = 1 + np.flatnonzero(source_rows[1 : len(conjunctions)] < self.space.min_rows)
        penalties[covers_too_few] = np.inf
        ridges = objective.ridge * relative_ridges(features)
        min_variances = _min_variances(gram, ridges, self.space.handful / np.maximum(source_rows, 1e-9))
        gram[np.diag_indices(len(gram))] += ridges
        return Pool(
            gram=gram,
            Xty=Xty,
            n_conditions=np.array([complexity.n_conditions for complexity in complexities]),
            penalties=penalties,
            required_signs=np.array([complexity.required_sign for complexity in complexities]),
            min_variances=min_variances,
            intervals=self._exclusion_intervals(features),
            budget=self._budget,
        )

    def _exclusion_intervals(self, features: list[Feature]) -> Ints:
        """Return an interval for each feature, such that those of two features overlap if a card may not have both.

        That holds for overlapping ramps of one attribute, and for two conjunctions that differ by a single narrow bin.
        Such a pair would only imitate a threshold inside that bin, which one line gets when its threshold is refined.

        Each feature gets a triple (family, low, high), and only features of one family can exclude each other. A ramp
        from knot 2 to knot 7 of attribute 0 gets (0, 2, 7). The kernel compares plain intervals, so the k-th family's
        are shifted by k times a number that no `high` reaches.
        """
        family_width = (tuning.MAX_BINS + 3) * self.space.max_conditions
        families: dict[object, int] = {}
        family: object
        intervals = []
        for feature in features:
            if isinstance(feature, Ramp):
                family, low, high = feature.attribute, feature.low, feature.high
            else:
                # Of a test on narrow bins, only its direction counts for the family: whether the lowest bin passes.
                is_fine = self._is_finely_binned
                family = tuple((attribute, bins & 1 if is_fine[attribute] else bins) for attribute, bins in feature)
                low = sum(bins.bit_count() for attribute, bins in feature if is_fine[attribute])
                high = low + 2
            origin = families.setdefault(family, len(families)) * family_width
            intervals.append((origin + low, origin + high))
        return np.array(intervals)


def _min_variances(gram: Floats, ridges: Floats, handful_shares: Floats) -> Floats:
    """Return the variance that each feature must have left, after regression on the chosen ones, to be added.

    Lines that nearly cancel each other single out the rows in which they differ, and what is left of the last one's
    variance is the weight of those rows. So it must be that of a handful of rows. `handful_shares` says what share of
    each feature's own rows that is.

    With a ridge, even an exact copy of a chosen feature has up to twice the ridge left, so that much is added.
    """
    total_weight, feature_sums = gram[0, 0], gram[0]  # feature 0 is the intercept
    variances = (gram.diagonal() - feature_sums**2 / total_weight).clip(0) + 1e-9 * total_weight
    left_to_a_copy = 2 * ridges * variances / (variances + 2 * ridges)
    of_a_handful = tuning.HANDFUL_VARIANCE * handful_shares * feature_sums
    min_variances: Floats = np.maximum(tuning.MIN_NEW_VARIANCE * variances, of_a_handful) + left_to_a_copy
    return min_variances
