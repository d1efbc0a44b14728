"""Builds a scorecard from lines that a user wrote, and gives notices of likely mistakes."""

from typing import cast

from inductdb.binding.context import Context
from inductdb.binding.literals import number
from inductdb.binding.rule_binder import RuleBinder
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import CardForm, Estimate, Line, Scorecard
from inductdb.models.card_forms import Product, Sum
from inductdb.models.cells import cells_of
from inductdb.sql_text import literal

_MAX_MEAN_ERROR = 0.1  # the share by which the mean prediction may differ from the target's mean


def form_for_verbs(binder: RuleBinder, *, floor: nodes.Literal | None = None) -> CardForm:
    """Return the form of a card whose first line the binder has read: it multiplies if that line says TIMES."""
    task = cast(Estimate, binder.target)
    multiplies = bool(binder.verbs) and binder.verbs[0].text == Product.verb
    if multiplies and Product not in task.card_forms:
        raise Error(f"the lines of a {task.noun} ADD points; TIMES is for a quantity", binder.verbs[0].at)
    if floor and (multiplies or Sum not in task.card_forms):
        raise Error("AT LEAST is a floor on a sum of amounts, so it goes with QUANTITY and ADD", floor.at)
    if floor:
        with errors_at(floor.at):
            return Sum(number(floor))
    return Product() if multiplies else task.card_forms[0]()


def build_card(binder: RuleBinder, lines: list[Line], form: CardForm, context: Context) -> Scorecard:
    for verb in binder.verbs:
        if verb.text != form.verb:
            raise Error(f"a card either adds or multiplies, and the lines of this one say {form.verb}", verb.at)
    card = Scorecard.of(binder.attributes, binder.target, lines, form).with_ranks_as_lists()
    for line_number, line in enumerate(card.lines):
        if not all(cells.mask(line.condition) for cells in cells_of([line.condition], card.attributes).values()):
            context.notice(f"line {line_number} never applies: its tests contradict each other")
    return card


def notice_card_problems(card: Scorecard, labelled: str, context: Context) -> None:
    """Tell the user of lines that never apply or are repeated, and of a mean prediction that is off.

    The card must have been counted on the `labelled` rows.
    """
    if not any(card.target.rows):
        return
    subjects = [line.subject for line in card.lines]
    for line_number, line in enumerate(card.lines):
        if line.counts and not card.target.total(line.counts):
            context.notice(f"line {line_number} applies to no row")
        elif (first_number := subjects.index(line.subject)) < line_number and line.tests:
            context.notice(f"line {line_number} has the same condition as line {first_number}, and both count")
    all_rows = card.target.pool_outcomes(f"({card.outcome_query(labelled)})", "rule")
    [(predicted,)] = context.engine.run(f"SELECT prediction FROM ({all_rows})")
    if abs(predicted - card.target.mean) > _MAX_MEAN_ERROR * abs(card.target.mean):
        card_mean, actual_mean = (literal(card.target.round_estimate(mean)) for mean in (predicted, card.target.mean))
        context.notice(
            f"the card's mean {card.target.answer_noun} on these rows is {card_mean}, not {actual_mean}; "
            "SET START shifts it"
        )
