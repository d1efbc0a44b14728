"""The response: a data set's target as a loss sees it, with weights under which that loss measures the evidence.

Each task comes down to a target and a weight for each row.

- A rate is fitted as the amount for one unit, and weighs its exposure. Under the Poisson loss, that is the same as
  fitting the amount with the logarithm of the exposure as an offset.
- A duration is a rate too. Its amount is the event, 0 or 1, and its exposure is the baseline's cumulative hazard up to
  the row's duration. Fitting that, and estimating the baseline again in turns, gives Cox's proportional hazards model.
- Weights and amounts have arbitrary units, which must not look like more or less data. So the weights are scaled until
  the variance of the loss's gradient equals its hessian, as it does for a true likelihood. For sampling weights that
  gives Kish's effective number of rows, and for amounts it gives a quasi-Poisson model.
- Rows that share a KEY and have much the same target count for less.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.models import Duration, Rate
from inductdb.models.tasks.survival import cumulative_hazards
from inductdb.search import tuning
from inductdb.search.linear import WeightedLoss
from inductdb.search.losses import Loss, Scaling, loss_named

_MIN_HAZARD = 1e-9  # of a row that left before the first event, which says nothing


class Response(NamedTuple):
    """
    y, weights : shape (n_rows,)
        The scaled target, and the weight with which each row is fitted.
    label_weights : shape (n_labels,)
        What those weights are multiplied by to represent the whole source. They are 1, except under a loss for which
        the share of each label matters only to the intercept. The rows are then fitted as if they all counted alike,
        which makes the best use of a rare label.
    """

    loss: Loss
    y: Floats
    weights: Floats
    label_weights: Floats
    scaling: Scaling

    def of_source(self, dataset: Dataset) -> WeightedLoss:
        """Return the loss with the weights that represent the whole source."""
        return WeightedLoss(self.loss, self.y, self.weights * self.label_weights[dataset.labels])

    def smoothed_of_source(self, y: Floats) -> tuple[Floats, Floats]:
        """Return a target that a teacher has smoothed, and its weights, as they are in the whole source."""
        if not self.loss.fits_labels_alike:
            return y, self.weights
        # A smoothed row belongs partly to each label, and each part has the weight of that label.
        negative, positive = self.label_weights[0] * (1 - y), self.label_weights[1] * y
        return positive / (negative + positive), self.weights * (negative + positive)


def list_loss(dataset: Dataset) -> Loss:
    """Return the loss that the estimates of a rule list are fitted by."""
    task = dataset.target
    if isinstance(task, Rate) and dataset.is_never_negative:
        return loss_named("poisson")
    return loss_named(dataset.estimate.card_forms[0].loss)


def response_of(dataset: Dataset, loss: Loss, raw: Floats | None = None) -> Response:
    """Return a data set's response. For a duration, the baseline is that of a model with these `raw` predictions."""
    y, weights = dataset.y, dataset.sample_weight
    if isinstance(dataset.target, Duration):
        exposures = _baseline_hazards(dataset, dataset.target.horizon, raw)
        y, weights = y / exposures, weights * exposures
    scaling = loss.scaling(y, weights)
    y = scaling.apply(y)
    if dataset.row_weights is not None or not loss.has_own_unit:
        weights = weights / _excess_variance(WeightedLoss(loss, y, weights))
    repetition = _design_effect(WeightedLoss(loss, y, weights), dataset.groups)
    if not loss.fits_labels_alike:
        return Response(loss, y, weights / repetition, np.ones(len(dataset.class_counts)), scaling)
    totals, squares = (np.bincount(dataset.labels, weights**power, len(dataset.class_counts)) for power in (1, 2))
    label_weights = np.divide(squares, totals, out=np.ones(len(totals)), where=totals > 0)
    if dataset.row_weights is None:
        return Response(loss, y, np.ones(len(y)) / repetition, dataset.class_weights, scaling)
    return Response(loss, y, weights / repetition / label_weights[dataset.labels], label_weights, scaling)


def _baseline_hazards(dataset: Dataset, horizon: float, raw: Floats | None) -> Floats:
    """Return the baseline's cumulative hazard at each row's duration, scaled so that the horizon has an even chance."""
    weights = dataset.sample_weight
    relative_hazards = 1.0 if raw is None else np.exp(np.clip(raw - raw.mean(), -30, 30))
    events, durations = weights * dataset.y, dataset.observations.durations
    at_durations, at_horizon = cumulative_hazards(durations, events, weights * relative_hazards, horizon)
    # A fold may have no event before the horizon. The first event then stands in, so that the scale stays finite.
    at_horizon = at_horizon or float(at_durations[at_durations > 0].min(initial=1.0))
    hazards: Floats = np.maximum(at_durations * (math.log(2) / at_horizon), _MIN_HAZARD)
    return hazards


def _excess_variance(loss: WeightedLoss) -> float:
    """Return how many times the variance of the gradient exceeds the hessian, at the best constant."""
    residuals, hessians = loss.derivatives(np.full(len(loss.y), loss.loss.best_constant(loss.y, loss.weights)))
    return float((residuals**2).sum() / hessians.sum()) or 1.0


def _design_effect(loss: WeightedLoss, groups: Ints | None) -> float:
    """Return how many rows count as one, because the rows of one KEY repeat each other.

    Kish's design effect is the variance of the groups' totals over that of the rows. It holds in full for a target that
    never changes within a group. Otherwise it overstates the loss of evidence, since a model also learns from the
    changes within each group. So it is raised to the power of the correlation between a group's rows.
    """
    if groups is None:
        return 1.0
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    residuals, _ = loss.derivatives(np.full(len(loss.y), loss.loss.best_constant(loss.y, loss.weights)))
    usual_size = float((sizes**2).sum() / len(groups))
    effect = float((np.bincount(group_of_row, residuals) ** 2).sum() / ((residuals**2).sum() or 1.0))
    if effect <= 1 or usual_size == 1:
        return 1.0
    return float(effect ** min((effect - 1) / (usual_size - 1), 1.0))


def with_extreme_row_capped(dataset: Dataset) -> Dataset:
    """Return a data set of amounts in which no single row makes up much of the total, unless another does too.

    A card's mean is that of its rows. But one vast amount would then raise every prediction, so it is cut down to the
    next largest. On skewed data such a once-winsorized mean is nearer the true mean than the plain one (Rivest, 1994).
    """
    if dataset.target.nominal or len(dataset) < tuning.MIN_ROWS_TO_CAP:
        return dataset
    amounts = np.abs(dataset.sample_weight * dataset.y)
    extreme = int(amounts.argmax())
    others = np.delete(amounts, extreme)
    cap = max(others.max(), tuning.MAX_SHARE_OF_ONE_ROW * others.sum())
    if not 0 < tuning.CAPPING_RATIO * cap < amounts[extreme]:
        return dataset
    y = dataset.y.copy()
    y[extreme] *= cap / amounts[extreme]
    return replace(dataset, y=y)


def winsorized(response: Response, raw: Floats | float) -> Floats:
    """Return a robustly scaled target with its few largest residuals cut down, so that those rows cannot sway a fit.

    A residual is cut only if it is among the largest few, and also far beyond the usual ones. So an effect that more
    than a handful of rows share is kept, and a target without a heavy tail is not changed at all. It is never cut below
    the target's own spread, or a nearly exact model could not be corrected by the few rows that it misses.
    """
    if not response.loss.has_outliers:
        return response.y
    spread = math.sqrt(response.weights.mean())  # the scaling makes this the usual residual of the best constant
    return _cut_residuals(response, raw, spread)


def _cut_residuals(response: Response, raw: Floats | float, min_limit: float) -> Floats:
    means = response.loss.inverse_link(raw)
    residuals = response.weights * (response.y - means)
    sizes = np.abs(residuals)
    by_size = int(tuning.MIN_WINSORIZED + tuning.WINSORIZED_PER_ROOT * math.sqrt(len(sizes)))
    n_cut = min(by_size, tuning.MAX_WINSORIZED, len(sizes) // 20)
    largest_kept = float(np.partition(sizes, -n_cut - 1)[-n_cut - 1])
    usual = math.sqrt(float((np.minimum(sizes, largest_kept) ** 2).mean()))
    limit = max(largest_kept, tuning.WINSORIZING_DEVIATIONS * usual, min_limit)
    return np.where(sizes > limit, means + np.sign(residuals) * limit / response.weights, response.y)


def robustly_scaled(response: Response) -> Response:
    """Return the response in the scale of its winsorized target, so that no outlier makes all else look small."""
    if not response.loss.has_outliers:
        return response
    loss, y = response.loss, response.y
    for _ in range(tuning.WINSORIZING_ROUNDS):  # an outlier has also moved the mean that it is measured from
        y = _cut_residuals(response, loss.best_constant(y, response.weights), 0.0)
    if y.min() == y.max():  # all but a handful of rows are equal, so those are all that there is to measure by
        return response
    rescaling, weights = loss.scaling(y, response.weights), response.weights
    if not loss.has_own_unit:
        weights = weights / _excess_variance(WeightedLoss(loss, rescaling.apply(y), weights))
    return response._replace(y=rescaling.apply(response.y), weights=weights, scaling=response.scaling.then(rescaling))
