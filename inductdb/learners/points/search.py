"""Column generation: each round proposes a pool of features around the card, and chooses the whole card anew."""

from random import Random

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.sampling import random_keys
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.coding import MAX_CODES
from inductdb.learners.points.features import Feature, Ramp, Traits
from inductdb.learners.points.gram import Quadratic, products_of, quadratic_at
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Draft, Objective, newton, weighed
from inductdb.learners.points.proposing import Proposer
from inductdb.learners.points.subsets import Pool, best_subset
from inductdb.work import Work


class Search:
    def __init__(self, grid: Grid, options: PointsOptions, work: Work) -> None:
        self.grid, self.budget, self.work = grid, options.budget, work
        self.random, self.random_state = Random(options.seed), random_keys(1, options.seed)
        self.runners_up: list[Feature] = []

    def improved(self, draft: Draft, objective: Objective, rounds: int) -> Draft:
        """The best card of some rounds. Each goes on from the last, since a round only approximates the loss."""
        proposer = Proposer(self.grid, objective, self.random)
        prices = sum(objective.price(traits) for traits in map(self.grid.traits, draft.features) if traits)
        best = draft._replace(
            score=objective.loss(draft.margins, draft.points, objective.ridges(draft.features)) + prices
        )
        for done in range(rounds):
            self.work.advance(done / rounds)
            margins = draft.margins
            quadratic = quadratic_at(self.grid, margins, *objective.derivatives(margins))
            offered = [*draft.features, *self.runners_up, *proposer.proposals(draft, quadratic)]
            draft = self._chosen(draft, offered, objective, quadratic)
            best = min(best, draft, key=lambda each: each.score)
        return best

    def _chosen(self, draft: Draft, offered: list[Feature], objective: Objective, quadratic: Quadratic) -> Draft:
        valid = {each: traits for each in dict.fromkeys(offered) if (traits := self.grid.traits(each))}
        features = sorted(valid, key=lambda each: isinstance(each, Ramp))
        self.work.check()
        pool = self._pool(features, [valid[each] for each in features], objective, quadratic)
        self.work.check()
        moves = tuning.RISK_MOVES if objective.is_chance else tuning.QUANTITY_MOVES
        choice = best_subset(pool, np.array(list(map(features.index, draft.features))), moves, self.random_state)
        often = (-choice.entries).argsort(kind="stable")[: tuning.RUNNERS_UP]
        self.runners_up = [features[place] for place in often if choice.entries[place]]
        chosen = [features[place] for place in choice.features]
        known = dict(zip(draft.features, draft.heights, strict=True))
        heights = np.array([known[each] if each in known else self.grid.heights(each) for each in chosen])
        # The quadratic may promise too much, so the new lines start as near as they can to the old margins.
        near = weighed(np.einsum("ij,j->i", heights, quadratic.curvatures * draft.margins), choice.inverse)
        points, loss = newton(objective, heights, objective.ridges(chosen), choice.inverse, near)
        return Draft(chosen, points, heights, loss + float(pool.prices[choice.features].sum()))

    def _pool(self, features: list[Feature], traits: list[Traits], objective: Objective, quadratic: Quadratic) -> Pool:
        conjunctions = [each for each in features if not isinstance(each, Ramp)]
        ramps = [each for each in features if isinstance(each, Ramp)]
        gram, pulls, rows = products_of(self.grid, quadratic, conjunctions, ramps)
        ridges, prices = objective.ridges(features), np.array(list(map(objective.price, traits)))
        prices[1 : len(rows)][rows[1:] < self.grid.min_rows_needed] = np.inf
        floors = _floors(gram, ridges)
        gram[np.diag_indices(len(gram))] += ridges
        conditions, signs = np.array([each.conditions for each in traits]), np.array([each.sign for each in traits])
        return Pool(gram, pulls.copy(), conditions, prices, signs, floors, self._spans(features), self.budget)

    def _spans(self, features: list[Feature]) -> Ints:
        """Features clash if they are slopes that overlap, or tests that differ only by one fine code.

        Such twins would straddle a threshold that the grid lacks, which one line finds as its bounds are settled.
        """
        grid, spans = self.grid, []
        family: object
        families: dict[object, int] = {}
        for feature in features:
            if isinstance(feature, Ramp):
                family, low, high = feature.attribute, feature.low, feature.high
            else:
                family = tuple((each, codes & 1 if grid.is_fine[each] else codes) for each, codes in feature)
                low = sum(codes.bit_count() for each, codes in feature if grid.is_fine[each])
                high = low + 2
            first = families.setdefault(family, len(families)) * (MAX_CODES + 3) * grid.max_conditions
            spans.append((first + low, first + high))
        return np.array(spans)


def _floors(gram: Floats, ridges: Floats) -> Floats:
    """The variance that each feature must keep beside the others. Ridges alone leave a mere copy twice its own."""
    variances = (gram.diagonal() - gram[0] ** 2 / gram[0, 0]).clip(0) + 1e-9 * gram[0, 0]
    floors: Floats = tuning.MIN_NOVELTY * variances + 2 * ridges * variances / (variances + 2 * ridges)
    return floors
