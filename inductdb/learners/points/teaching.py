"""What the search aims at: the real amounts, or those smoothed by teachers that average chance away."""

import math

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.bounds import missed_thresholds
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Draft, Objective, ridge_shares
from inductdb.learners.points.search import Search
from inductdb.learners.points.smoothing import smooth_margins
from inductdb.search.opinions import Course, Opinion
from inductdb.search.teacher import boosted
from inductdb.work import Work


def best_draft(
    grid: Grid, amounts: Floats, options: PointsOptions, work: Work, *, is_chance: bool
) -> tuple[Grid, Draft, Objective]:
    """A card, and what it was fitted to. A pilot on the real amounts, at honest prices, shows if a teacher can help."""
    honesty = min(len(amounts) / tuning.HONEST_ROWS, 1.0)
    ridge = tuning.RISK_RIDGE if is_chance else tuning.QUANTITY_RIDGE
    honest = Objective(amounts, is_chance, honesty * tuning.HONEST_PRICE, honesty * ridge)
    search = Search(grid, options, work)
    draft, objective = _pilot(search, honest)
    if missed := missed_thresholds(grid, draft, objective):
        grid = Grid(grid.dataset, amounts, grid.cuts, options, missed)
        search = Search(grid, options, work)
        draft, objective = _pilot(search, objective)
    if opinion := _better_opinion(grid, draft, objective, options, work):
        objective = _taught(objective, opinion)
    rounds = (tuning.RISK_ROUNDS if is_chance else tuning.QUANTITY_ROUNDS) * options.effort
    return grid, search.improved(draft, objective, max(math.ceil(rounds), 1)), objective


def _pilot(search: Search, first: Objective) -> tuple[Draft, Objective]:
    """Each round tells more of the noise, and of how large points are."""
    draft, objective = first.start_alone(), first
    for _ in range(tuning.PILOT_ROUNDS):
        draft = search.improved(draft, objective, 1)
        objective = objective.calibrated(objective.unexplained(draft))._replace(ridge=_loosened(first.ridge, draft))
    return draft, objective


def _better_opinion(
    grid: Grid, pilot: Draft, objective: Objective, options: PointsOptions, work: Work
) -> Opinion | None:
    """The teachers', if they explain more than the pilot does. They would only blur a crisp card."""
    stated = [traits for traits in map(grid.traits, pilot.features) if traits]
    room = options.budget - sum(each.conditions for each in stated)
    if room <= (tuning.AMPLE_ROOM * options.budget if len(objective.amounts) > tuning.AMPLE_ROWS else 0):
        return None  # the rows bear out about as much as the card can hold
    course = Course.of(grid.dataset, objective.amounts, options.seed, is_chance=objective.is_chance)
    margins = _consensus(grid, course, options.seed, work)
    opinion = course.opinion(margins)
    surplus = _saved(objective) - objective.nat_price * sum(each.nats for each in stated)
    return opinion if opinion.evidence > max(tuning.SKILL_NATS, surplus) and _adds_to(pilot, margins, course) else None


def _loosened(ridge: float, draft: Draft) -> float:
    """Where lines have many points, a firm ridge would pay a second line just to share them."""
    squares = float((ridge_shares(draft.features) * draft.points**2).sum())
    return min(ridge, tuning.MAX_SHRINKAGE * (len(draft.features) - 1) / squares) if squares else ridge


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
    """Whether a little of the teachers' opinion improves the pilot. If not, they know nothing that it does not."""
    own = np.broadcast_to(pilot.margins, margins.shape)
    return course.loss(own + tuning.ADDED_SHARE * (margins - own)) < course.loss(own)


def _taught(real: Objective, opinion: Opinion) -> Objective:
    trust = opinion.trust(*(tuning.RISK_TRUST if real.is_chance else tuning.QUANTITY_TRUST))
    # What chance can gain falls with the square of the part that the real amounts keep.
    price = tuning.CHANCE_PRICE * real.nat_price * (1 - trust) ** 2
    return real.calibrated(opinion.unexplained)._replace(amounts=opinion.smoothed(real.amounts, trust), nat_price=price)
