"""points: learns a scorecard, which is a sparse generalised linear model whose features are short conditions.

A card is a START value and lines. Each line has a feature: a conjunction of up to three tests, or a ramp, which rises
linearly between two values of one attribute. The learner minimises

    loss on the rows  +  ridge penalty on the coefficients  +  a penalty for each line

within a budget of conditions. A line's penalty grows with its description length, as in the MDL principle, so a line
enters only if it gains more than the best of so many candidates would gain by luck.

There are far too many features to list, so the search uses *column generation*. Each round:

1. approximates the loss near the current card by least squares, as Newton's method does (`gram`);
2. proposes a pool of a few hundred features, by splitting on the residuals as a tree would and by varying the card's
   own lines (`candidates`, `probing`);
3. chooses the best subset of the pool by simulated annealing, with the coefficients refitted exactly (`subsets`);
4. refits the chosen lines on the true loss (`column_generation`).

`stages` arranges these rounds. A pilot search on the real target measures the noise, and is repeated with other bins if
the data has a sharp step inside one. If the table is noisy, a cross-validated teacher (boosted trees blended with an
`elastic_net`) smooths the target, and the main search fits that.

Last, `writing` moves thresholds to round numbers (`thresholds`), rounds the points, and orders the lines.

`binning` and `space` say which features exist, and `objective` how a card is scored.

The method is our own. It combines Rissanen's minimum description length, Friedman's gradient boosting, Zou and Hastie's
elastic net, and stepwise regression with the sweep operator.
"""

from typing import cast

from inductdb.ees.dataset import Dataset
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.options import PointsOptions
from inductdb.learners.points.stages import search_card
from inductdb.learners.points.writing import write_lines
from inductdb.models import Estimate, Line, Scorecard
from inductdb.search.linear import WeightedLoss, fit_intercept
from inductdb.search.losses import loss_of
from inductdb.search.rounding import start_points
from inductdb.work import Work


def fit(dataset: Dataset, options: PointsOptions, work: Work) -> Scorecard:
    task, loss = cast(Estimate, dataset.target), loss_of(dataset.target)
    scaling = loss.scaling(dataset.y)
    y = scaling.apply(dataset.y)
    space, card, objective = search_card(dataset, loss, y, allowed_cuts(options, dataset, work), options, work)
    lines, raw = write_lines(space, card, objective, task, scaling.scale, work)

    # A sample holds more than its share of a rare class. In a logistic model that shifts only the intercept, so the
    # lines were fitted without weights, and START alone is fitted to the real target of the whole source.
    intercept = fit_intercept(WeightedLoss(loss, y, dataset.source_rows), raw)
    return Scorecard.of(dataset.attributes, task, [Line(start_points(intercept, task, scaling)), *lines])
