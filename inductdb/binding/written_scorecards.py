"""Builds a scorecard from lines that a user wrote, and gives notices of likely mistakes."""

from inductdb.binding.context import Context
from inductdb.binding.rule_binder import RuleBinder
from inductdb.models import Line, Scorecard, literal
from inductdb.models.cells import cells_of

_MAX_MEAN_ERROR = 0.1  # the share by which the mean prediction may differ from the target's mean


def build_card(binder: RuleBinder, lines: list[Line], context: Context) -> Scorecard:
    card = Scorecard.of(binder.attributes, binder.target, lines).with_ranks_as_lists()
    for number, line in enumerate(card.lines):
        if not all(cells.mask(line.condition) for cells in cells_of([line.condition], card.attributes).values()):
            context.notice(f"line {number} never adds: its tests contradict each other")
    return card


def notice_card_problems(card: Scorecard, labelled: str, context: Context) -> None:
    """Tell the user of lines that never apply or are repeated, and of a mean prediction that is off.

    The card must have been counted on the `labelled` rows.
    """
    if not any(card.target.rows):
        return
    subjects = [line.subject for line in card.lines]
    for number, line in enumerate(card.lines):
        if line.counts and not card.target.total(line.counts):
            context.notice(f"line {number} applies to no row")
        elif (first_number := subjects.index(line.subject)) < number and line.tests:
            context.notice(f"line {number} has the same condition as line {first_number}, and both add")
    outcomes = card.outcome_query(labelled)
    [(predicted,)] = context.engine.run(f"SELECT sum(n * prediction) / sum(n) FROM ({outcomes})")
    if abs(predicted - card.target.mean) > _MAX_MEAN_ERROR * abs(card.target.mean):
        card_mean, actual_mean = (literal(card.target.round_estimate(mean)) for mean in (predicted, card.target.mean))
        context.notice(
            f"the card's mean {card.target.noun} on these rows is {card_mean}, not {actual_mean}; SET START shifts it"
        )
