"""What the search aims at: the real amounts, or those smoothed by teachers that average chance away."""

import math
from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Floats
from inductdb.learners.common.opinions import Course, Opinion
from inductdb.learners.common.teacher import boosted
from inductdb.learners.points.smoothing import smooth_margins
from inductdb.learners.points import tuning
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Objective, weighed
from inductdb.learners.points.search import Search, start_alone
from inductdb.learners.points.proposing import Draft
from inductdb.learners.options import PointsOptions
from inductdb.work import Work


def consensus(grid: Grid, amounts: Floats, seed: int, work: Work, *, is_chance: bool) -> Opinion:
    course = Course.of(grid.examples, amounts, seed, is_chance=is_chance)
    smooth = smooth_margins(grid, course, work)
    if tuning.MODE == 'smooth':
        return course.opinion(smooth)
    trees = boosted(grid.ees, course, {'stack': smooth, 'blend': course.no_opinion(), 'half': (smooth+course.no_opinion())/2}[tuning.MODE], seed, work)
    blends = (smooth + share * (trees - smooth) for share in (0.2, 0.4, 0.6, 0.8, 1.0))
    return course.opinion(min(blends, key=course.loss))


def honest(amounts: Floats, *, is_chance: bool) -> Objective:
    """The real amounts, with a line's price what it takes to state. A few rows pay a part of that."""
    return Objective(amounts, is_chance, 1.0, tuning.HONEST_PRICE * min(len(amounts) / tuning.HONEST_ROWS, 1.0), 0.0)


def calibrated(objective: Objective, unexplained: float) -> Objective:
    """With the noise and the stakes of a model that leaves this share of the loss."""
    if not objective.is_chance:
        objective = objective._replace(noise=max(unexplained, tuning.LEAST_NOISE))
    return objective._replace(explained=start_alone(objective).score * max(1 - unexplained, 0.0))


def unexplained_by(draft: Draft, objective: Objective) -> float:
    return float(objective.losses(weighed(draft.points, draft.heights)).sum()) / start_alone(objective).score


def taught(real: Objective, opinion: Opinion) -> Objective:
    trust = opinion.trust(*(tuning.RISK_TRUST if real.is_chance else tuning.QUANTITY_TRUST))
    # What chance can gain falls with the square of the part that the real amounts keep.
    price = max(tuning.TAUGHT_PRICE, tuning.CHANCE_PRICE * real.nat_price * (1 - trust) ** 2)
    smoothed = real._replace(amounts=opinion.smoothed(real.amounts, trust), nat_price=price)
    return calibrated(real, opinion.unexplained)._replace(amounts=smoothed.amounts, nat_price=price)


def best_draft(search: Search, amounts: Floats, options: PointsOptions, *, is_chance: bool) -> tuple[Draft, Objective]:
    """A card, and what it was fitted to."""
    objective = honest(amounts, is_chance=is_chance)
    draft = start_alone(objective)
    for _ in range(tuning.RIVAL_ROUNDS):
        draft = search.improved(draft, objective, 1)
        objective = calibrated(objective, unexplained_by(draft, objective))
    traits = [search.appraiser.traits(feature) for feature in draft.features]
    if sum(each.conditions for each in traits) < tuning.AMPLE * options.budget:
        opinion = consensus(search.grid, amounts, options.seed, search.work, is_chance=is_chance)
        unexplained = max(unexplained_by(draft, objective), 1e-12)
        saved = objective.explained if is_chance else -len(amounts) * math.log(unexplained) / 2
        if opinion.is_skilled and opinion.evidence > saved - objective.nat_price * sum(each.nats for each in traits):
            objective = taught(objective, opinion)
    rounds = math.ceil((tuning.ROUNDS if is_chance else tuning.QUANTITY_ROUNDS) * options.effort) or 1
    return search.improved(draft, objective, rounds), objective
