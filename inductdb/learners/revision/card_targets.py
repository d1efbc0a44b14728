"""The target that a card's lines are fitted to, and the raw predictions of the stored and the fresh card for it."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches, term_values
from inductdb.models import CardForm, Scorecard, Term
from inductdb.search.linear import WeightedLoss, fit_intercept
from inductdb.search.losses import loss_named
from inductdb.search.response import Response, response_of, robustly_scaled, winsorized
from inductdb.search.rounding import PointUnits
from inductdb.search.tuning import WINSORIZING_ROUNDS


class CardTarget(NamedTuple):
    """
    response
        It is winsorized, so that no few rows can sway a line.
    real
        The loss on the target as it is. START is fitted to that, so that the mean prediction is right.
    stored, fresh : shape (n_rows,)
        The raw predictions of those two cards, in the scale of the response.
    """

    response: Response
    real: WeightedLoss
    units: PointUnits
    stored: Floats
    fresh: Floats

    def without_outliers(self, raw: Floats) -> Floats:
        """Return raw predictions with START moved from the mean of the real target to that of the winsorized one."""
        if np.array_equal(self.response.y, self.real.y):
            return raw
        return raw + fit_intercept(self.real._replace(y=self.response.y), raw) - fit_intercept(self.real, raw)


def card_target(card: Scorecard, fresh: Scorecard, dataset: Dataset) -> CardTarget:
    """Return the target for revising a card. A duration gets the baseline hazard that the fresh card implies."""
    loss = loss_named(card.form.loss)
    stored_raw, fresh_raw = (raw_predictions(model, card.form, dataset) for model in (card, fresh))
    real = robustly_scaled(response_of(dataset, loss, fresh_raw))
    units = PointUnits.of(card.form, loss, real.scaling)
    stored_raw, fresh_raw = units.raw_scaling.apply(stored_raw), units.raw_scaling.apply(fresh_raw)
    target = CardTarget(real, real.of_source(dataset), units, stored_raw, fresh_raw)
    for _ in range(WINSORIZING_ROUNDS):  # an outlier has also moved the START that it is measured from
        # A row that either card foresees is no outlier. So a stored line is not blamed for having few rows here.
        stored_error, fresh_error = (np.abs(real.y - loss.inverse_link(raw)) for raw in (stored_raw, target.fresh))
        nearer = np.where(stored_error < fresh_error, stored_raw, target.fresh)
        target = target._replace(response=real._replace(y=winsorized(real, nearer)))
        target = target._replace(fresh=target.without_outliers(fresh_raw))
    return target


def raw_predictions(card: Scorecard, form: CardForm, dataset: Dataset) -> Floats:
    """Return a card's raw predictions under a form, before any floor. Only START alone may have another form."""
    start, *others = card.lines
    is_same_form = type(card.form) is type(form)
    intercept = form.intercept_of(start.points) if is_same_form else form.raw_for(card.form.estimate_of(start.points))
    raw = np.full(len(dataset), intercept)
    for line in others:
        if line.slope:
            raw += form.effect_of(line.points) * line.slope.distance(term_values(Term.of(line.slope.column), dataset))
        else:
            raw += form.effect_of(line.points) * matches(line.condition, dataset)
    return raw
