"""Column generation: each round proposes a pool of features around the card, and chooses the whole card anew."""

from collections.abc import Iterable
from random import Random

import numpy as np

from inductdb.ees.examples import Floats, random_keys
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Appraiser, Feature, Ramp, heights
from inductdb.learners.points.gram import Quadratic, products_of, quadratic_at
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Objective, newton, weighed
from inductdb.learners.points.proposing import Draft, Proposer
from inductdb.learners.points.subsets import Pool, best_subset
from inductdb.work import Work


def start_alone(objective: Objective) -> Draft:
    mean, rows = float(objective.amounts.mean()), len(objective.amounts)
    points = np.array([np.log(mean / (1 - mean)) if objective.is_chance else mean])
    return Draft([()], points, np.ones((1, rows)), float(objective.losses(points.repeat(rows)).sum()))


class Search:
    def __init__(self, grid: Grid, options: PointsOptions, work: Work) -> None:
        self.grid, self.budget, self.work = grid, options.budget, work
        self.appraiser = Appraiser(grid, min(options.max_conditions, options.budget))
        self.random, self.random_state = Random(options.seed), random_keys(1, options.seed)
        self.runners_up: list[Feature] = []

    def improved(self, draft: Draft, objective: Objective, rounds: int) -> Draft:
        """The best card of some rounds. Each goes on from the last, since a round only approximates the loss."""
        proposer = Proposer(self.grid, objective, self.appraiser.most_conditions, self.random)
        best, quadratic = start_alone(objective), None
        for done in range(rounds):
            self.work.advance(done / rounds)
            margins = weighed(draft.points, draft.heights)
            quadratic = quadratic_at(self.grid, margins, *objective.derivatives(margins))
            offered = [*draft.features, *self.runners_up, *proposer.proposals(draft, quadratic)]
            draft = self._chosen(draft, offered, objective, quadratic)
            best = min(best, draft, key=lambda each: each.score)
        return best

    def _chosen(self, draft: Draft, offered: list[Feature], objective: Objective, quadratic: Quadratic) -> Draft:
        features, pool, ridges = self._pool(offered, objective, quadratic)
        self.work.check()
        start = np.array([features.index(feature) for feature in draft.features])
        choice = best_subset(pool, start, tuning.MOVES, self.random_state)
        often = (-choice.entries).argsort(kind="stable")[: tuning.KEPT]
        self.runners_up = [features[place] for place in often if choice.entries[place]]
        chosen, known = (
            [features[place] for place in choice.features],
            dict(zip(draft.features, draft.heights, strict=True)),
        )
        table = np.array([known[each] if each in known else heights(self.grid, each) for each in chosen])
        # The quadratic may promise too much, so the new lines start as near as they can to the old margins.
        old = np.einsum("ij,j->i", table, quadratic.curvatures * weighed(draft.points, draft.heights))
        points, loss = newton(objective, table, ridges[choice.features], choice.inverse, weighed(old, choice.inverse))
        return Draft(chosen, points, table, loss + float(pool.prices[choice.features].sum()))

    def _pool(
        self, offered: Iterable[Feature], objective: Objective, quadratic: Quadratic
    ) -> tuple[list[Feature], Pool, Floats]:
        valid = {each: traits for each in dict.fromkeys(offered) if (traits := self.appraiser.traits(each))}
        conjunctions = [each for each in valid if not isinstance(each, Ramp)]
        ramps = [each for each in valid if isinstance(each, Ramp)]
        features: list[Feature] = [*conjunctions, *ramps]
        gram, pulls, rows = products_of(self.grid, quadratic, conjunctions, ramps)
        variances = (gram.diagonal() - gram[0] ** 2 / gram[0, 0]).clip(0)
        ridges = np.full(len(features), objective.ridge)
        ridges[0] = 0.0
        ridges[len(rows) :] *= tuning.SLOPE_RIDGE
        gram[np.diag_indices(len(gram))] += ridges
        traits = [valid[each] for each in features]
        prices = np.array(list(map(objective.price, traits)))
        prices[1 : len(rows)][rows[1:] < self.grid.least_rows] = np.inf
        # The ridge alone leaves a copy of a chosen feature up to twice its size.
        floors = (
            tuning.LEAST_NOVELTY * variances
            + 2 * ridges * variances / (variances + 2 * ridges + 1e-300)
            + 1e-9 * gram[0, 0]
        )
        conditions, signs = (
            np.array(each) for each in zip(*((each.conditions, each.sign) for each in traits), strict=True)
        )
        spans = np.array([(0, 0)] * len(rows) + [(64 * each + low, 64 * each + high) for each, low, high in ramps])
        return features, Pool(gram, pulls.copy(), conditions, prices, signs, floors, spans, self.budget), ridges
