"""Decides the form and the floor with which a card of an amount is revised."""

from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.problems import Problem
from inductdb.errors import Error
from inductdb.models import Predictor, Scorecard, Stored
from inductdb.models.card_forms import Product, Sum
from inductdb.sql_text import identifier
from inductdb.wording import how_many


def with_form_for_rows(stored: Stored[Predictor], problem: Problem, context: Context) -> Stored[Predictor]:
    """Return a card of an amount with the form to revise it in, and any other model as it is.

    Negative amounts end a floor that was only there because there were none, and a card that multiplies refuses them.
    """
    if not stored.is_kind(Scorecard):
        return stored
    card, spec, source = stored.as_kind(Scorecard).model, stored.spec, problem.source
    if Product not in card.target.card_forms:
        return stored
    [(n_negative,)] = context.engine.run(
        f"SELECT count(*) FROM {problem.labelled} WHERE {card.target.predicted_value()} < 0"
    )
    if not n_negative:
        return replace(stored, model=replace(card, form=Product())) if _would_multiply(card, stored) else stored
    negative = f"{identifier(card.target.name)} is negative in {how_many(n_negative, 'row')} of {source.title}"
    if card.form.multiplies:
        raise Error(
            f"{stored} multiplies, so it cannot give a negative amount, and {negative}; leave those rows out in a "
            "query, or learn a new card with points(form = add)",
            source.at,
        )
    if not spec.never_negative:
        return stored
    context.notice(f"{negative}, so the card is no longer kept from falling below 0")
    return replace(stored, model=replace(card, form=Sum()), spec=replace(spec, never_negative=False))


def _would_multiply(card: Scorecard, stored: Stored[Predictor]) -> bool:
    """START alone is stored as a card that adds, even if it was learned as one that multiplies."""
    learner = stored.spec.learner
    if learner is None or card.size > 1 or card.lines[0].points <= 0:
        return False
    form = learner.options.get("form")
    return form == Product.name or (form != Sum.name and "exposure" in card.target.role_columns)
