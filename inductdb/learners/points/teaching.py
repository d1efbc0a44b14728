"""What the search aims at: the real amounts, or those smoothed by teachers that average chance away."""

import math

import numpy as np

from inductdb.ees.examples import Floats
from inductdb.learners.common.opinions import Course, Opinion
from inductdb.learners.common.teacher import boosted
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Draft, Objective, ridge_shares
from inductdb.learners.points.search import Search
from inductdb.learners.points.smoothing import smooth_margins
from inductdb.work import Work


def best_draft(
    grid: Grid, amounts: Floats, options: PointsOptions, work: Work, *, is_chance: bool
) -> tuple[Draft, Objective]:
    """A card, and what it was fitted to. A pilot on the real amounts, at honest prices, shows if a teacher can help."""
    price = tuning.HONEST_PRICE * min(len(amounts) / tuning.HONEST_ROWS, 1.0)
    ridge = tuning.RISK_RIDGE if is_chance else tuning.QUANTITY_RIDGE
    objective, search = Objective(amounts, is_chance, price, ridge), Search(grid, options, work)
    draft = objective.start_alone()
    for _ in range(tuning.PILOT_ROUNDS):
        draft = search.improved(draft, objective, 1)
        objective = objective.calibrated(objective.unexplained(draft))._replace(ridge=_loosened(ridge, draft))
    stated = [traits for traits in map(grid.traits, draft.features) if traits]
    if sum(each.conditions for each in stated) < options.budget:  # else there is more evidence than room
        course = Course.of(grid.examples, amounts, options.seed, is_chance=is_chance)
        margins = _consensus(grid, course, options.seed, work)
        opinion = course.opinion(margins)
        surplus = _saved(objective) - price * sum(each.nats for each in stated)
        if opinion.evidence > max(tuning.SKILL_NATS, surplus) and _adds_to(draft, margins, course):
            objective = _taught(objective, opinion)
    rounds = (tuning.RISK_ROUNDS if is_chance else tuning.QUANTITY_ROUNDS) * options.effort
    return search.improved(draft, objective, max(math.ceil(rounds), 1)), objective


def _loosened(ridge: float, draft: Draft) -> float:
    """Where lines have many points, a firm ridge would pay a second line just to share them."""
    squares = float((ridge_shares(draft.features) * draft.points**2).sum())
    return min(ridge, tuning.MOST_SHRINKAGE * (len(draft.features) - 1) / squares) if squares else ridge


def _saved(objective: Objective) -> float:
    """The nats that the card which calibrated an objective saves."""
    return objective.explained if objective.is_chance else -len(objective.amounts) * math.log(objective.noise) / 2


def _consensus(grid: Grid, course: Course, seed: int, work: Work) -> Floats:
    """The margins of the blend of smooth curves and of trees that does best on the rows not seen."""
    smooth = smooth_margins(grid, course, work)
    trees = boosted(grid.ees, course, seed, work, tuning.RISK_PACE if course.is_chance else 1.0)
    blends = (smooth + share * (trees - smooth) for share in tuning.TREE_SHARES)
    return min(blends, key=course.loss)


def _adds_to(pilot: Draft, margins: Floats, course: Course) -> bool:
    """Whether the teachers know something that the pilot does not, rather than only blur what it does."""
    own = np.broadcast_to(pilot.margins, margins.shape)
    blended = course.opinion(own + tuning.ADDED_SHARE * (margins - own))
    return blended.evidence - course.opinion(own).evidence > tuning.ADDED_NATS


def _taught(real: Objective, opinion: Opinion) -> Objective:
    trust = opinion.trust(*(tuning.RISK_TRUST if real.is_chance else tuning.QUANTITY_TRUST))
    # What chance can gain falls with the square of the part that the real amounts keep.
    price = tuning.CHANCE_PRICE * real.nat_price * (1 - trust) ** 2
    return real.calibrated(opinion.unexplained)._replace(amounts=opinion.smoothed(real.amounts, trust), nat_price=price)
