"""points: a scorecard, chosen as a whole from pools of lines that are priced exactly."""

import math

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.options import PointsOptions
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.rounding import start_for
from inductdb.learners.points.teaching import best_draft
from inductdb.learners.points.writing import written
from inductdb.models import Scorecard
from inductdb.models.lines import Line
from inductdb.models.tasks.quantity import Quantity
from inductdb.models.tasks.risk import POINTS_TO_DOUBLE
from inductdb.work import Work


def fit(dataset: Dataset, options: PointsOptions, work: Work) -> Scorecard:
    """A sample of a risk is searched unweighted: taking more than its share of cases shifts only START."""
    target = dataset.target
    is_chance = not isinstance(target, Quantity)
    amounts, centre, unit = _as_chances(dataset) if is_chance else _standardised(dataset)
    grid = Grid(dataset, amounts, allowed_cuts(options, dataset, work), options)
    grid, draft, objective = best_draft(grid, amounts, options, work, is_chance=is_chance)
    lines, margins = written(grid, draft, objective, unit, work)
    start = centre + unit * start_for(objective._replace(amounts=amounts), margins, grid.stands_for)
    start = target.shortened(start) if isinstance(target, Quantity) else float(round(start))
    return Scorecard.of(dataset.attributes, target, [Line(start), *lines])


def _as_chances(dataset: Dataset) -> tuple[Floats, float, float]:
    """The amounts, and the points of a margin of 0 and for each further 1."""
    return dataset.labels.astype(np.float64), 0.0, POINTS_TO_DOUBLE / math.log(2)


def _standardised(dataset: Dataset) -> tuple[Floats, float, float]:
    """The amounts with a mean of 0 and a variance of 1, and the mean and the deviation that they had."""
    centre = float(dataset.y.mean())
    largest = float(np.abs(dataset.y - centre).max())  # scaled by it first, no square overflows
    scaled = (dataset.y - centre) / largest
    return scaled / scaled.std(), centre, largest * float(scaled.std())
