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

`stages` arranges these rounds. A pilot search on the real target measures the noise, and cuts down the few residuals
that could sway the fit. For an amount there is a pilot that adds and one that multiplies, and the better goes on
(`fits`). The pilot is repeated with other bins if the data has a sharp step inside one. If the table is noisy, a
cross-validated teacher (boosted trees blended with an `elastic_net`) smooths the target, and the main search fits that.
`pruning` then drops the conjunctions and the staircases that the real target does not support, and `steps` turns
steep ramps into thresholds.

Last, `writing` moves thresholds to round numbers (`thresholds`), rounds the points, and orders the lines.

`binning` and `space` say which features exist, and `objective` how a card is scored.

The method is our own. It combines Rissanen's minimum description length, Friedman's gradient boosting, Zou and Hastie's
elastic net, and stepwise regression with the sweep operator.
"""

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.errors import Error
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.special_codes import fit_with_codes_apart
from inductdb.learners.options import PointsOptions
from inductdb.learners.points.stages import search_card
from inductdb.learners.points.writing import write_lines
from inductdb.models import CardForm, Line, Scorecard
from inductdb.models.card_forms import Product, Scale, Sum
from inductdb.search.linear import WeightedLoss, fit_intercept, fit_intercept_above
from inductdb.search.response import response_of, with_extreme_row_capped
from inductdb.search.rounding import PointUnits
from inductdb.sql_text import identifier
from inductdb.work import Work


def fit(dataset: Dataset, options: PointsOptions, work: Work) -> Scorecard:
    card = fit_with_codes_apart(_fit_card, with_extreme_row_capped(dataset), options, work)
    return card.with_floor_if_needed() if dataset.is_never_negative else card


def _fit_card(dataset: Dataset, options: PointsOptions, work: Work) -> Scorecard:
    forms, cuts = _allowed_forms(dataset, options), allowed_cuts(options, dataset, work)
    form, search, response, card, objective = search_card(dataset, forms, cuts, options, work)
    lines, raw = write_lines(search.space, card, objective, PointUnits.of(form, response.loss, response.scaling), work)

    # The lines were fitted to a target that may be winsorized, smoothed, or rich in a rare class. START alone is fitted
    # to the real target of the whole source, so that the mean prediction is right.
    if dataset.durations is not None:
        response = response_of(dataset, response.loss, raw)
    real, units = response.of_source(dataset), PointUnits.of(form, response.loss, response.scaling)
    real = _with_mean_of_source(real, dataset, multiplies=form.multiplies)
    gets_floor = isinstance(form, Sum) and dataset.is_never_negative
    intercept = fit_intercept_above(real, raw, units.intercept(0.0)) if gets_floor else fit_intercept(real, raw)
    start = units.start(intercept, dataset.estimate)
    return Scorecard.of(dataset.attributes, dataset.target, [Line(start), *lines], form)


def _with_mean_of_source(real: WeightedLoss, dataset: Dataset, *, multiplies: bool) -> WeightedLoss:
    """Move a sample's amounts to the mean of the source. With a heavy tail, their own mean can be far from it."""
    is_sample = len(dataset) < sum(dataset.target.rows)
    if dataset.target.nominal or not is_sample or dataset.source_has_vast_row or not np.ptp(dataset.y):
        return real
    sample_mean, source_mean = dataset.estimate.mean_of(dataset.observations), dataset.estimate.average
    if multiplies:
        return real._replace(y=real.y * (source_mean / sample_mean))
    return real._replace(y=real.y + (source_mean - sample_mean) * (np.ptp(real.y) / np.ptp(dataset.y)))


def _allowed_forms(dataset: Dataset, options: PointsOptions) -> list[CardForm]:
    """Return the forms that the task, the options and the rows leave to choose from."""
    scale = {name: value for name in ("score", "odds", "pdo") if (value := getattr(options, name)) is not None}
    if scale:
        return [Scale(**scale)]
    if Product not in dataset.estimate.card_forms:
        return [dataset.estimate.card_forms[0]()]
    can_multiply = dataset.is_never_negative
    is_a_flag = np.isin(dataset.y, (0, dataset.y.max())).all()  # it looks skewed, but has no tail
    if options.form == Product.name and not can_multiply:
        raise Error(
            f"a card that multiplies cannot give a negative amount, and {identifier(dataset.target.name)} has some"
        )
    if options.form == Sum.name or not can_multiply:
        return [Sum()]
    if options.form == Product.name or dataset.exposures is not None:
        return [Product()]
    return [Sum()] if is_a_flag else [Sum(), Product()]
