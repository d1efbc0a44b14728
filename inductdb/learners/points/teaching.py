"""What the search aims at: the real amounts, or those smoothed by teachers that average chance away."""

import math
from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Floats
from inductdb.learners.common.teacher import Opinion, opinion_of
from inductdb.learners.points import tuning
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Objective
from inductdb.work import Work


def consensus(grid: Grid, amounts: Floats, seed: int, work: Work, *, is_chance: bool) -> Opinion:
    opinions = [opinion_of(grid.ees, amounts, seed, work, is_chance=is_chance, depth=depth) for depth in tuning.DEPTHS]
    best = max(opinions, key=lambda each: each.evidence)
    weights = np.array(
        [math.exp((each.evidence - best.evidence) / (tuning.BLEND * max(best.evidence, 1))) for each in opinions]
    )
    return best._replace(expected=np.average([each.expected for each in opinions], axis=0, weights=weights))


def honest(amounts: Floats, opinion: Opinion, *, is_chance: bool) -> Objective:
    noise, explained = (opinion.unexplained, opinion.evidence) if opinion.is_skilled else (1.0, 0.0)
    if not is_chance and opinion.is_skilled:
        explained = len(amounts) * (1 - noise) / (2 * noise)
    price = tuning.HONEST_PRICE * min(len(amounts) / tuning.HONEST_ROWS, 1.0)
    return Objective(amounts, is_chance, noise, price, explained)


def taught(real: Objective, opinion: Opinion, share: float = 1.0) -> Objective:
    trust = share * opinion.trust(*(tuning.RISK_TRUST if real.is_chance else tuning.QUANTITY_TRUST))
    # What chance can gain falls with the square of the part that the real amounts keep.
    price = max(tuning.TAUGHT_PRICE, tuning.CHANCE_PRICE * real.nat_price * (1 - trust) ** 2)
    return real._replace(amounts=opinion.smoothed(real.amounts, trust), nat_price=price)
