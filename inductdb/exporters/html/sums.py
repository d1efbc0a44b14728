"""Chooses the sums of points for which a scorecard's page shows the risk."""

from collections.abc import Sequence

from inductdb.models import Scorecard
from inductdb.models.card_forms import Functions, LogHazard, Scale


def example_sums(card: Scorecard) -> Sequence[float]:
    """Return some round sums in ascending order, which span the risks that are commonly met."""
    form = card.form
    if isinstance(form, LogHazard):
        return range(-80, 41, 20)
    if not isinstance(form, Scale):
        return range(-120, 81, 40)
    # A lender may put the scale's own score at any odds, so the sums are centred on the training rows' risk.
    step = 2 * form.pdo
    middle = round((form.start_for(form.raw_for(card.target.baseline_answer)) - form.score) / step)
    return [round(form.score + step * (middle + offset), 6) for offset in range(-2, 4)]


def formula_of_sum(card: Scorecard) -> str:
    return card.form.formula("sum", Functions("power", "least", "greatest"))
